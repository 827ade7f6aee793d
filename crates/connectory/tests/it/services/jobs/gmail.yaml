# Answer the newest unread email, and archive it.
scopes: [gmail.readonly, gmail.send, gmail.modify]
steps:
  - call: SearchThreads
    with: {q: "is:unread"}
    sends: GET /threads?q=is:unread&maxResults=25
    answer: {threads: [{id: t1, snippet: "It&#39;s due", historyId: "9"}], nextPageToken: p2}
    gives: {threads: [{id: t1, snippet: It's due}], nextPageToken: p2}
  - call: GetEmail
    with: {messageId: m1}
    sends: GET /messages/m1
    answer:
      id: m1
      threadId: t1
      sizeEstimate: 900
      payload:
        mimeType: multipart/mixed
        headers: [{name: From, value: ana@example.com}, {name: Message-ID, value: <a@example.com>}, {name: Received, value: by mx}]
        parts:
          - mimeType: multipart/alternative
            parts: [{mimeType: text/plain, filename: "", body: {data: Q2Fmw6k_}}, {mimeType: text/html, body: {data: PGI-eDwvYj4=}}]
          - {mimeType: text/csv, filename: due.csv, body: {attachmentId: a1, size: 3}}
    gives:
      id: m1
      threadId: t1
      payload: {from: ana@example.com, message_id: <a@example.com>, text: "Café?", attachments: [{attachmentId: a1, filename: due.csv, mimeType: text/csv, size: 3}]}
  - {call: GetAttachment, with: {messageId: m1, attachmentId: a1}, sends: GET /messages/m1/attachments/a1, answer: {size: 3, data: YSxi}, gives: {size: 3, data: "a,b"}}
  - call: SendEmail
    with: {body: {to: [ana@example.com], subject: Due, text: "Yes.", threadId: t1, in_reply_to: <a@example.com>}}
    sends: POST /messages/send
    body: {threadId: t1}
    answer: {id: m2, threadId: t1, labelIds: [SENT]}
  - call: LabelEmails
    with: {body: {ids: [m1], removeLabelIds: [INBOX]}}
    sends: POST /messages/batchModify
    status: 403
    answer: {error: {code: 403, errors: [{domain: usageLimits, reason: userRateLimitExceeded}]}}
    fails: throttled
  - {call: LabelEmails, with: {body: {ids: [m1], removeLabelIds: [INBOX]}}, sends: POST /messages/batchModify, body: {ids: [m1], removeLabelIds: [INBOX]}}
