openapi: "3.1.0"
info:
  title: Gmail
  version: v1
  description: Search, read, draft, send and label the email of a Google account.
  x-publisher: Connectory
  x-brand-color: "#ea4335"
  x-category: Mail and calendar
  x-register:
    url: https://console.cloud.google.com/auth/clients
    steps: Enable the Gmail API in the project, then create a client of the type Web application. An internal app needs no review by Google.
servers: [{url: https://gmail.googleapis.com/gmail/v1/users/me}]
security: [{oauth: []}, {token: []}]
x-probe: GetProfile
x-throttled-when: [rateLimitExceeded, RateLimitExceeded, dailyLimitExceeded]

paths:
  /profile:
    get:
      operationId: GetProfile
      summary: Get the mailbox's address and size
      tags: [mail]
      security: &may-gmail-readonly [{oauth: [https://www.googleapis.com/auth/gmail.readonly]}, {token: []}]

  /threads:
    get:
      operationId: SearchThreads
      summary: Search email conversations
      description: Newest first, each with the start of its text. GetThread reads one.
      tags: [mail]
      security: *may-gmail-readonly
      parameters:
        - &q {name: q, in: query, description: "Gmail's search syntax, such as `from:ana@example.com is:unread newer_than:7d has:attachment`.", schema: {type: string}}
        - &label-ids {name: labelIds, in: query, description: "Only with all of these labels, such as INBOX.", schema: {type: array, items: {type: string}}}
        - &max-results {name: maxResults, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 500}}
        - &page-token {name: pageToken, in: query, description: The previous page's `nextPageToken`., schema: {type: string}}
      x-query: {maxResults: 25}
      x-reply: nextPageToken, resultSizeEstimate, threads(id, snippet:html)

  /threads/{threadId}:
    get:
      operationId: GetThread
      summary: Read every email of a conversation
      tags: [mail]
      security: *may-gmail-readonly
      parameters:
        - &thread-id {name: threadId, in: path, required: true, description: The thread's id., schema: {type: string}}
      x-reply: id, messages(id, threadId, labelIds, payload:email)

  /messages:
    get:
      operationId: SearchEmails
      summary: Search single emails
      description: "Newest first, and only their ids: GetEmail reads one. SearchThreads also gives a preview."
      tags: [mail]
      security: *may-gmail-readonly
      parameters: [*q, *label-ids, *max-results, *page-token]
      x-query: {maxResults: 25}

  /messages/{messageId}:
    get:
      operationId: GetEmail
      summary: Read an email
      description: Gives its sender, recipients, subject, text and the list of its attachments.
      tags: [mail]
      security: *may-gmail-readonly
      parameters:
        - &message-id {name: messageId, in: path, required: true, description: The email's id., schema: {type: string}}
      x-reply: id, threadId, labelIds, payload:email

  /messages/{messageId}/attachments/{attachmentId}:
    get:
      operationId: GetAttachment
      summary: Download an attachment
      tags: [mail]
      security: *may-gmail-readonly
      parameters:
        - *message-id
        - {name: attachmentId, in: path, required: true, description: From `attachments` of GetEmail., schema: {type: string}}
      x-reply: size, data:base64

  /messages/send:
    post:
      operationId: SendEmail
      summary: Send an email or a reply
      tags: [mail]
      security: [{oauth: [https://www.googleapis.com/auth/gmail.send]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to, subject, text]
              additionalProperties: false
              properties: &email-fields
                to: {type: array, items: {type: string}, description: "Bare addresses, without names."}
                cc: {type: array, items: {type: string}}
                bcc: {type: array, items: {type: string}}
                subject: {type: string, description: "For a reply, the original's subject."}
                text: {type: string, description: Plain text.}
                attachments: {type: array, items: {type: string, format: binary}}
                threadId: {type: string, description: "For a reply, the original's `threadId`."}
                in_reply_to: {type: string, description: "For a reply, the original's `message_id`."}
      x-send: {raw: $ | email, threadId: $threadId}

  /messages/{messageId}/trash:
    post:
      operationId: TrashEmail
      summary: Move an email to the trash
      description: Gmail deletes it for good after 30 days.
      tags: [mail]
      x-effect: destructive
      security: &may-gmail-modify [{oauth: [https://www.googleapis.com/auth/gmail.modify]}, {token: []}]
      parameters: [*message-id]

  /messages/{messageId}/untrash:
    post:
      operationId: RestoreEmail
      summary: Take an email out of the trash
      tags: [mail]
      security: *may-gmail-modify
      parameters: [*message-id]

  /drafts:
    get:
      operationId: ListDrafts
      summary: List drafts
      tags: [drafts]
      security: *may-gmail-readonly
      parameters:
        - {name: q, in: query, description: Gmail's search syntax., schema: {type: string}}
        - *max-results
        - *page-token
      x-query: {maxResults: 25}
    post:
      operationId: CreateDraft
      summary: Save an email or a reply as a draft
      tags: [drafts]
      security: &may-gmail-compose [{oauth: [https://www.googleapis.com/auth/gmail.compose]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to, subject, text]
              additionalProperties: false
              properties: *email-fields
      x-send: &draft-body {message: {raw: $ | email, threadId: $threadId}}

  /drafts/{draftId}:
    get:
      operationId: GetDraft
      summary: Read a draft
      tags: [drafts]
      security: *may-gmail-readonly
      parameters:
        - &draft-id {name: draftId, in: path, required: true, description: "The draft's id, not its message's.", schema: {type: string}}
      x-reply: id, message(id, threadId, labelIds, payload:email)
    put:
      operationId: UpdateDraft
      summary: Replace a draft
      description: Give the whole email again, with its attachments.
      tags: [drafts]
      security: *may-gmail-compose
      parameters: [*draft-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to, subject, text]
              additionalProperties: false
              properties: *email-fields
      x-send: *draft-body
    delete:
      operationId: DeleteDraft
      summary: Delete a draft
      tags: [drafts]
      security: *may-gmail-compose
      parameters: [*draft-id]

  /drafts/send:
    post:
      operationId: SendDraft
      summary: Send a draft
      tags: [drafts]
      security: *may-gmail-compose
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              additionalProperties: false
              properties: {id: {type: string, description: The draft's id.}}

  /labels:
    get:
      operationId: ListLabels
      summary: List all labels
      tags: [labels]
      security: *may-gmail-readonly
      x-reply: labels(id, name, type)
    post:
      operationId: CreateLabel
      summary: Create a label
      tags: [labels]
      security: [{oauth: [https://www.googleapis.com/auth/gmail.labels]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties: {name: {type: string, description: "`Parent/Child` nests it."}}

  /messages/batchModify:
    post:
      operationId: LabelEmails
      summary: Label, archive, star or mark emails as read
      tags: [labels]
      security: *may-gmail-modify
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              additionalProperties: false
              properties:
                ids: {type: array, items: {type: string}, description: "The emails' ids, at most 1,000."}
                addLabelIds: &add-label-ids {type: array, items: {type: string}, description: "Ids from ListLabels, or STARRED, IMPORTANT, UNREAD or INBOX."}
                removeLabelIds: &remove-label-ids {type: array, items: {type: string}, description: "Remove UNREAD to mark as read, and INBOX to archive."}

  /threads/{threadId}/modify:
    post:
      operationId: LabelThread
      summary: Label, archive, star or mark a conversation as read
      tags: [labels]
      security: *may-gmail-modify
      parameters: [*thread-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                addLabelIds: *add-label-ids
                removeLabelIds: *remove-label-ids
      x-reply: id, messages(id, labelIds)

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [https://www.googleapis.com/auth/gmail.readonly, https://www.googleapis.com/auth/gmail.send, https://www.googleapis.com/auth/gmail.modify, https://www.googleapis.com/auth/gmail.compose, https://www.googleapis.com/auth/gmail.labels]
      x-revocation-url: https://oauth2.googleapis.com/revoke
      flows:
        authorizationCode:
          authorizationUrl: https://accounts.google.com/o/oauth2/v2/auth
          tokenUrl: https://oauth2.googleapis.com/token
          scopes:
            https://www.googleapis.com/auth/gmail.readonly: Read email.
            https://www.googleapis.com/auth/gmail.send: Send email.
            https://www.googleapis.com/auth/gmail.compose: Write and send drafts.
            https://www.googleapis.com/auth/gmail.modify: Label, archive and trash email.
            https://www.googleapis.com/auth/gmail.labels: Create labels.
    token: {type: http, scheme: bearer, description: A user's access token. It lasts about an hour.}
