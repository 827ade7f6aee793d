# Send a file for signature, chase it, and void it.
scopes: [signature, extended]
steps:
  - call: SendEnvelope
    with:
      body:
        emailSubject: Lease
        documents: [{documentId: "1", name: Lease, fileExtension: txt, file: {filename: lease.txt, text: /s1/}}]
        signers: [{recipientId: "1", name: Ana, email: ana@example.com, anchor: /s1/}]
        status: sent
    sends: POST /envelopes
    body: {status: sent, documents: [{documentBase64: L3MxLw==}], recipients: {signers: [{email: ana@example.com, tabs: {signHereTabs: [{anchorString: /s1/}]}}]}}
    answer: {envelopeId: e1, status: sent}
  - {call: GetEnvelope, with: {envelopeId: e1}, sends: "GET /envelopes/e1?include=recipients", answer: {status: sent, recipients: {signers: [{name: Ana, status: delivered}]}}}
  - {call: GetEnvelope, with: {envelopeId: e1}, sends: GET /envelopes/e1, status: 400, answer: {errorCode: HOURLY_APIINVOCATION_LIMIT_EXCEEDED}, fails: throttled}
  - {call: RemindSigners, with: {envelopeId: e1}, sends: "PUT /envelopes/e1?resend_envelope=true", answer: {envelopeId: e1}}
  - {call: DownloadDocument, with: {envelopeId: e1, documentId: combined}, sends: GET /envelopes/e1/documents/combined, answer: "%PDF-1.5"}
  - call: VoidEnvelope
    with: {envelopeId: e1, body: {voidedReason: Late}}
    sends: PUT /envelopes/e1
    body: {status: voided, voidedReason: Late}
    answer: {envelopeId: e1, errorDetails: {errorCode: ENVELOPE_CANNOT_VOID_INVALID_STATE, message: It is completed.}}
    fails: upstream_error
