openapi: "3.1.0"
info:
  title: Docusign
  version: "2.1"
  description: Send envelopes for signature from files or templates; follow, remind and void them; download what was signed.
  x-publisher: Connectory
  x-brand-color: "#4c00ff"
  x-category: Payments and agreements
  x-register:
    url: https://apps.docusign.com/admin/apps-and-keys
    steps: Add an app with a secret key. Its integration key is the client id.
servers:
  - url: https://{host}/restapi/v2.1/accounts/{account_id}
    variables:
      host: {description: "The account's base URI without `https://`, such as na3.docusign.net. A user's consent gives it instead."}
      account_id: {description: "The API account id, from Apps and Keys. A user's consent gives it instead."}
      login_host:
        x-oauth: true
        default: account.docusign.com
        enum: [account.docusign.com, account-d.docusign.com]
        description: account-d.docusign.com for a developer account.
security: [{oauth: []}, {token: []}]
x-probe: ListTemplates
x-throttled-when: [APIINVOCATION_LIMIT_EXCEEDED, Polling_Limit_Exceeded]

paths:
  /envelopes:
    get:
      operationId: ListEnvelopes
      summary: List or search envelopes
      tags: [envelopes]
      parameters:
        - {name: from_date, in: query, required: true, description: Only those that changed after this time., schema: {type: string, format: date-time}}
        - {name: status, in: query, explode: false, schema: {type: array, items: {type: string, enum: [created, sent, delivered, completed, declined, voided]}}}
        - {name: search_text, in: query, description: "Words in the subject, or a name or address.", schema: {type: string}}
        - &count {name: count, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &start-position {name: start_position, in: query, description: How many to skip., schema: {type: integer, minimum: 0}}
      x-query: {count: 25, order: desc, order_by: last_modified}
      x-reply: >-
        totalSetSize, endPosition, envelopes(envelopeId, status, emailSubject, sender(userName, email), sentDateTime,
        completedDateTime, statusChangedDateTime, expireDateTime, voidedReason)
    post:
      operationId: SendEnvelope
      summary: Send files for signature
      tags: [envelopes]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [emailSubject, documents, signers, status]
              additionalProperties: false
              properties:
                emailSubject: {type: string}
                emailBlurb: {type: string, description: The message.}
                documents:
                  type: array
                  items:
                    type: object
                    required: [documentId, name, fileExtension, file]
                    additionalProperties: false
                    properties:
                      documentId: {type: string, description: "A number that you choose: 1, 2, and so on."}
                      name: {type: string}
                      fileExtension: {type: string, description: "Such as pdf, docx or html."}
                      file: {type: string, format: binary}
                signers:
                  type: array
                  items:
                    type: object
                    required: [recipientId, name, email]
                    additionalProperties: false
                    properties:
                      recipientId: &recipient-id {type: string, description: "A number that you choose, different for each recipient."}
                      name: {type: string}
                      email: {type: string}
                      routingOrder: {type: string, description: Lower numbers receive it first.}
                      anchor: {type: string, description: "Text in the documents, such as `/sign1/`, at which they sign. Without it they choose the place."}
                carbonCopies:
                  type: array
                  items:
                    type: object
                    required: [recipientId, name, email]
                    additionalProperties: false
                    properties:
                      recipientId: *recipient-id
                      name: {type: string}
                      email: {type: string}
                      routingOrder: {type: string, description: Lower numbers receive it first.}
                status: &status {type: string, enum: [sent, created], description: "`sent` sends it now, and `created` keeps it as a draft."}
      x-send:
        $merge: $rest
        documents:
          $each: $documents
          documentId: $documentId
          name: $name
          fileExtension: $fileExtension
          documentBase64: $file | base64
        recipients:
          carbonCopies: $carbonCopies
          signers:
            $each: $signers
            recipientId: $recipientId
            name: $name
            email: $email
            routingOrder: $routingOrder
            tabs: {signHereTabs: [{anchorString: $anchor}]}
      x-failure-when: &envelope-failure {pointer: /errorDetails/errorCode, message: /errorDetails/message}

  "/envelopes#template":
    post:
      operationId: SendFromTemplate
      summary: Send a template for signature
      tags: [envelopes]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [templateId, roles, status]
              additionalProperties: false
              properties:
                templateId: {type: string}
                roles:
                  type: array
                  items:
                    type: object
                    required: [roleName, name, email]
                    additionalProperties: false
                    properties:
                      roleName: {type: string, description: From GetTemplate.}
                      name: {type: string}
                      email: {type: string}
                      text:
                        type: array
                        items:
                          type: object
                          required: [tabLabel, value]
                          additionalProperties: false
                          properties: {tabLabel: {type: string}, value: {type: string}}
                        description: Values for its text fields.
                emailSubject: {type: string}
                emailBlurb: {type: string, description: The message.}
                status: *status
      x-send:
        $merge: $rest
        templateRoles: {$each: $roles, roleName: $roleName, name: $name, email: $email, tabs: {textTabs: $text}}
      x-failure-when: *envelope-failure

  /envelopes/{envelopeId}:
    get:
      operationId: GetEnvelope
      summary: Get an envelope's status, and who has signed
      description: Docusign allows this once in 15 minutes for each envelope.
      tags: [envelopes]
      parameters:
        - &envelope-id {name: envelopeId, in: path, required: true, description: The envelope's id., schema: {type: string}}
      x-query: {include: recipients}
      x-reply: >-
        envelopeId, status, emailSubject, sender(userName, email), sentDateTime, completedDateTime,
        statusChangedDateTime, expireDateTime, voidedReason, emailBlurb, recipients(signers(recipientId, name, email,
        roleName, routingOrder, status, deliveredDateTime, signedDateTime, declinedReason), carbonCopies(recipientId,
        name, email, roleName, routingOrder, status, deliveredDateTime, signedDateTime, declinedReason))

  "/envelopes/{envelopeId}#send":
    put:
      operationId: SendDraft
      summary: Send a draft envelope
      tags: [envelopes]
      parameters: [*envelope-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: &draft-fields {status: {type: string, default: sent, x-ms-visibility: internal}}
      x-failure-when: *envelope-failure
      x-reply: &draft-reply envelopeId, recipientUpdateResults(recipientId, errorDetails)

  "/envelopes/{envelopeId}#remind":
    put:
      operationId: RemindSigners
      summary: Email again everyone whose turn it is to sign
      tags: [envelopes]
      parameters: [*envelope-id]
      x-query: {resend_envelope: true}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: *draft-fields
      x-failure-when: *envelope-failure
      x-reply: *draft-reply

  "/envelopes/{envelopeId}#void":
    put:
      operationId: VoidEnvelope
      summary: Void an envelope
      description: Its recipients are told, and it cannot be undone.
      tags: [envelopes]
      x-effect: destructive
      parameters: [*envelope-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [voidedReason]
              additionalProperties: false
              properties: {voidedReason: {type: string}}
      x-send: {$merge: $rest, status: voided}
      x-failure-when: *envelope-failure
      x-reply: *draft-reply

  /envelopes/{envelopeId}/recipients:
    get:
      operationId: ListRecipients
      summary: List an envelope's recipients
      tags: [envelopes]
      parameters: [*envelope-id]
      x-reply: >-
        currentRoutingOrder, signers(recipientId, name, email, roleName, routingOrder, status, deliveredDateTime,
        signedDateTime, declinedReason), carbonCopies(recipientId, name, email, roleName, routingOrder, status,
        deliveredDateTime, signedDateTime, declinedReason)
    put:
      operationId: CorrectSigner
      summary: Correct a signer's name or address, and send it again
      tags: [envelopes]
      parameters: [*envelope-id]
      x-query: {resend_envelope: true}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [recipientId, name, email]
              additionalProperties: false
              properties: {recipientId: {type: string}, name: {type: string}, email: {type: string}}
      x-send: {signers: [$]}
      x-reply: recipientUpdateResults(recipientId, errorDetails)

  /envelopes/{envelopeId}/form_data:
    get:
      operationId: GetFormData
      summary: Get what the signers filled in
      tags: [envelopes]
      parameters: [*envelope-id]
      x-reply: status, formData(name, value), recipientFormData(name, email, formData(name, value))

  /envelopes/{envelopeId}/audit_events:
    get:
      operationId: ListAuditEvents
      summary: Read an envelope's history
      tags: [envelopes]
      parameters: [*envelope-id]
      x-reply: auditEvents.eventFields(name, value)

  /envelopes/{envelopeId}/documents:
    get:
      operationId: ListDocuments
      summary: List an envelope's documents
      tags: [documents]
      parameters: [*envelope-id]
      x-reply: envelopeDocuments(documentId, name, type, order)

  /envelopes/{envelopeId}/documents/{documentId}:
    get:
      operationId: DownloadDocument
      summary: Download a signed document as a PDF
      tags: [documents]
      parameters:
        - *envelope-id
        - {name: documentId, in: path, required: true, description: An id from ListDocuments; `combined` for all in one PDF; `certificate` for the certificate of completion., schema: {type: string}}

  /templates:
    get:
      operationId: ListTemplates
      summary: List or search templates
      tags: [templates]
      parameters:
        - {name: search_text, in: query, schema: {type: string}}
        - *count
        - *start-position
      x-query: {count: 25}
      x-reply: totalSetSize, endPosition, envelopeTemplates(templateId, name, description, lastModified)

  /templates/{templateId}:
    get:
      operationId: GetTemplate
      summary: Get a template's roles and text fields
      tags: [templates]
      parameters:
        - {name: templateId, in: path, required: true, description: The template's id., schema: {type: string}}
      x-query: {include: tabs}
      x-reply: >-
        templateId, name, description, emailSubject, documents(documentId, name), recipients(signers(roleName,
        routingOrder, tabs.textTabs(tabLabel, required)), carbonCopies(roleName, routingOrder))

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [signature, extended]
      x-client-auth: basic
      x-grant-address:
        hosts: ["*.docusign.net"]
        lookup: /oauth/userinfo
        select: $.accounts[?@.is_default == true]
        url: "{base_uri}/restapi/v2.1/accounts/{account_id}"
      flows:
        authorizationCode:
          authorizationUrl: https://{login_host}/oauth/auth
          tokenUrl: https://{login_host}/oauth/token
          scopes: {signature: Read and send envelopes., extended: Stay connected for more than 30 days.}
    token: {type: http, scheme: bearer, description: An access token. It lasts eight hours.}
