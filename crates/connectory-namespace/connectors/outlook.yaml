openapi: 3.0.3
info:
  title: Outlook
  version: "1.0"
  description: Read and send email, and manage the calendar and contacts of a Microsoft 365 or Outlook.com account.
  x-publisher: Connectory
  x-brand-color: "#0078d4"
  x-category: Mail and calendar
  x-register:
    url: https://entra.microsoft.com/#view/Microsoft_AAD_RegisteredApps/ApplicationsListBlade
    steps: Add a registration with a redirect URI of the platform Web, a client secret, and the scopes as delegated permissions of Microsoft Graph.
servers:
  - url: https://graph.microsoft.com/v1.0
    variables:
      tenant: {x-oauth: true, default: common, description: Your Microsoft Entra tenant's id. A single-tenant app needs it.}
security: [{oauth: []}, {token: []}]
x-probe: GetProfile

paths:
  /me:
    get:
      operationId: GetProfile
      summary: Get the signed-in user
      tags: [users]
      security: [{oauth: [User.Read]}, {token: []}]
      responses: {"200": {$ref: "#/components/responses/User"}}

  /me/mailFolders:
    get:
      operationId: ListMailFolders
      summary: List the top mail folders, with their unread counts
      tags: [mail]
      security: &may-mail-read [{oauth: [Mail.Read]}, {token: []}]
      x-reply: value(*, @odata.etag:omit)
      parameters:
        - &top {name: $top, x-name: top, in: query, description: How many to return; 10 unless given., schema: {type: integer, minimum: 1, maximum: 1000}}
        - &skip {name: $skip, x-name: skip, in: query, x-from-link: /@odata.nextLink, description: How many to skip., schema: {type: integer, minimum: 0}}
      responses: {"200": {$ref: "#/components/responses/Folders"}}

  /me/mailFolders/{folderPath}/childFolders:
    parameters:
      - name: folderPath
        in: path
        required: true
        schema: &folder
          type: string
          description: Inbox, Drafts, SentItems, Archive, DeletedItems, JunkEmail, or any other folder's id.
    get:
      operationId: ListSubfolders
      summary: List the folders inside a mail folder
      tags: [mail]
      security: *may-mail-read
      x-reply: value(*, @odata.etag:omit)
      parameters: [*top, *skip]
      responses: {"200": {$ref: "#/components/responses/Folders"}}

  /me/mailFolders/{folderPath}/messages:
    parameters:
      - {name: folderPath, in: path, required: true, schema: *folder}
    get:
      operationId: GetEmailsV2
      summary: Get the emails in a folder
      description: Newest first, each with the start of its text.
      tags: [mail]
      security: *may-mail-read
      x-reply: value(*, @odata.etag:omit)
      x-query: {$orderby: receivedDateTime desc}
      parameters:
        - *top
        - *skip
        - name: $filter
          x-name: fetchOnlyUnread
          # Graph sorts a filtered list only by a property that the filter starts with.
          x-value-map: {"true": "receivedDateTime ge 1900-01-01T00:00:00Z and isRead eq false", "false": null}
          in: query
          description: Leave out the emails that have been read.
          schema: {type: boolean}
        # A few whole emails would fill a reply.
        - &email-fields
          name: $select
          in: query
          required: true
          x-ms-visibility: internal
          schema:
            type: string
            default: id,subject,from,toRecipients,ccRecipients,receivedDateTime,bodyPreview,isRead,importance,hasAttachments,conversationId,webLink
      responses: {"200": {$ref: "#/components/responses/Emails"}}

  /me/messages:
    get:
      operationId: SearchEmails
      summary: Search emails in all folders
      tags: [mail]
      security: *may-mail-read
      x-reply: value(*, @odata.etag:omit)
      parameters:
        - name: $search
          x-name: search
          in: query
          required: true
          description: 'Words and fields, all inside double quotes: `"invoice from:contoso.com"`.'
          schema: {type: string}
        - *top
        - *skip
        - {name: $skiptoken, x-name: skiptoken, in: query, x-from-link: /@odata.nextLink, description: From the previous page's `next_page`., schema: {type: string}}
        - *email-fields
      responses: {"200": {$ref: "#/components/responses/Emails"}}
    post:
      operationId: CreateDraft
      summary: Save an email as a draft
      tags: [mail]
      security: &may-mail-readwrite [{oauth: [Mail.ReadWrite]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/NewEmail"
                - properties:
                    attachments: &files {type: array, description: Files of under 3 MB in all., items: {type: string, format: binary}}
      x-send:
        $merge: $rest
        attachments: &attached
          $each: $attachments
          "@odata.type": "#microsoft.graph.fileAttachment"
          name: $filename
          contentType: $content_type
          contentBytes: $ | base64
      responses: {"201": {$ref: "#/components/responses/Email"}}

  /me/sendMail:
    post:
      operationId: SendEmail
      summary: Send an email
      tags: [mail]
      security: &may-mail-send [{oauth: [Mail.Send]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [message]
              properties:
                message: {$ref: "#/components/schemas/NewEmail"}
                attachments: *files
                saveToSentItems: {type: boolean, description: True unless given.}
      x-send: {$merge: $rest, message: {$merge: $message, attachments: *attached}}
      responses: &accepted {"202": {description: The email is on its way.}}

  /me/messages/{messageId}:
    parameters:
      - &message {name: messageId, in: path, required: true, description: The email's id., schema: {type: string}}
    get:
      operationId: GetEmail
      summary: Read a whole email
      tags: [mail]
      security: *may-mail-read
      parameters:
        - &as-text {name: Prefer, in: header, required: true, x-ms-visibility: internal, schema: {type: string, default: 'outlook.body-content-type="text"'}}
      responses: {"200": {$ref: "#/components/responses/Email"}}
    patch:
      operationId: UpdateEmail
      summary: Mark an email as read or unread, flag it or categorize it
      tags: [mail]
      security: *may-mail-readwrite
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                isRead: {type: boolean}
                flag:
                  type: object
                  required: [flagStatus]
                  properties:
                    flagStatus: {type: string, enum: [notFlagged, flagged, complete]}
                categories: {type: array, description: These replace the present categories., items: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Email"}}
    delete:
      operationId: DeleteEmail
      summary: Delete an email
      tags: [mail]
      security: *may-mail-readwrite
      responses: {"204": {description: The email is deleted.}}

  /me/messages/{messageId}/send:
    parameters: [*message]
    post:
      operationId: SendDraft
      summary: Send a saved draft
      tags: [mail]
      security: *may-mail-send
      responses: *accepted

  /me/messages/{messageId}/reply:
    parameters: [*message]
    post:
      operationId: ReplyToEmail
      summary: Reply to an email's sender
      tags: [mail]
      security: *may-mail-send
      requestBody: &reply
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [comment]
              properties:
                comment: &comment {type: string, description: The text to put above the original.}
      responses: *accepted

  /me/messages/{messageId}/replyAll:
    parameters: [*message]
    post:
      operationId: ReplyToAll
      summary: Reply to an email's sender and all its recipients
      tags: [mail]
      security: *may-mail-send
      requestBody: *reply
      responses: *accepted

  /me/messages/{messageId}/forward:
    parameters: [*message]
    post:
      operationId: ForwardEmail
      summary: Forward an email
      tags: [mail]
      security: *may-mail-send
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [toRecipients]
              properties:
                toRecipients: &recipients {type: array, items: {$ref: "#/components/schemas/Recipient"}}
                comment: *comment
      responses: *accepted

  /me/messages/{messageId}/move:
    parameters: [*message]
    post:
      operationId: MoveEmail
      summary: Move an email to another folder
      description: The email gets a new id.
      tags: [mail]
      security: *may-mail-readwrite
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [destinationId]
              properties: {destinationId: *folder}
      responses: {"201": {$ref: "#/components/responses/Email"}}

  /me/messages/{messageId}/attachments:
    parameters: [*message]
    get:
      operationId: ListAttachments
      summary: List an email's attachments
      tags: [mail]
      security: *may-mail-read
      parameters:
        - {name: $select, in: query, required: true, x-ms-visibility: internal, schema: {type: string, default: "id,name,contentType,size,isInline"}}
      responses: {"200": {$ref: "#/components/responses/Attachments"}}
    post:
      operationId: AttachFile
      summary: Attach a file of under 3 MB to a draft
      tags: [mail]
      security: *may-mail-readwrite
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [filename, file], properties: {filename: {type: string}, file: {type: string, format: binary}}}}}
      x-send: {"@odata.type": "#microsoft.graph.fileAttachment", name: $filename, contentBytes: $file | base64}
      x-reply: id, name, contentType, size
      responses: {"201": {description: The attachment.}}

  /me/messages/{messageId}/attachments/{attachmentId}/$value:
    parameters:
      - *message
      - {name: attachmentId, in: path, required: true, schema: {type: string}}
    get:
      operationId: GetAttachment
      summary: Download an attachment
      tags: [mail]
      security: *may-mail-read
      responses:
        "200":
          description: The attachment's bytes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}

  /me/calendarView:
    get:
      operationId: ListEvents
      summary: List the calendar's events between two times
      description: Earliest first, with each occurrence of a recurring event. Times come back in UTC.
      tags: [calendar]
      security: &may-calendars-read [{oauth: [Calendars.Read]}, {token: []}]
      x-reply: value(*, @odata.etag:omit)
      parameters:
        - {name: startDateTime, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: endDateTime, in: query, required: true, schema: {type: string, format: date-time}}
        - *top
        - *skip
        - {name: $orderby, in: query, required: true, x-ms-visibility: internal, schema: {type: string, default: start/dateTime}}
        - name: $select
          in: query
          required: true
          x-ms-visibility: internal
          schema:
            type: string
            default: id,subject,start,end,location,organizer,attendees,bodyPreview,isAllDay,isCancelled,onlineMeeting,webLink
      responses: {"200": {$ref: "#/components/responses/Events"}}

  /me/events:
    post:
      operationId: CreateEvent
      summary: Create a calendar event or meeting
      description: Its attendees are sent invitations.
      tags: [calendar]
      security: &may-calendars-readwrite [{oauth: [Calendars.ReadWrite]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject, start, end]
              properties: &event
                subject: {type: string}
                start: {$ref: "#/components/schemas/Time"}
                end: {$ref: "#/components/schemas/Time"}
                body: {$ref: "#/components/schemas/Text"}
                location: {type: object, properties: {displayName: {type: string}}}
                attendees:
                  type: array
                  items:
                    type: object
                    required: [emailAddress]
                    properties:
                      emailAddress: {$ref: "#/components/schemas/Address"}
                      type: {type: string, enum: [required, optional, resource]}
                isAllDay: {type: boolean, description: Start and end must then be at midnight.}
                isOnlineMeeting: {type: boolean, description: Add a link to an online meeting.}
      responses: {"201": {$ref: "#/components/responses/Event"}}

  /me/events/{eventId}:
    parameters:
      - {name: eventId, in: path, required: true, schema: {type: string}}
    get:
      operationId: GetEvent
      summary: Get a calendar event
      tags: [calendar]
      security: *may-calendars-read
      parameters: [*as-text]
      responses: {"200": {$ref: "#/components/responses/Event"}}
    patch:
      operationId: UpdateEvent
      summary: Change or reschedule a calendar event
      description: Changes only the fields that are given. Attendees replace the present ones.
      tags: [calendar]
      security: *may-calendars-readwrite
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: *event}}}
      responses: {"200": {$ref: "#/components/responses/Event"}}
    delete:
      operationId: DeleteEvent
      summary: Delete a calendar event
      description: If the user organized it, its attendees are sent a cancellation.
      tags: [calendar]
      security: *may-calendars-readwrite
      responses: {"204": {description: The event is deleted.}}

  /me/contacts:
    get:
      operationId: ListContacts
      summary: List contacts
      tags: [contacts]
      security: [{oauth: [Contacts.Read]}, {token: []}]
      x-reply: value(*, @odata.etag:omit)
      parameters: [*top, *skip]
      responses: {"200": {$ref: "#/components/responses/Contacts"}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, User.Read, Mail.ReadWrite, Mail.Send, Calendars.ReadWrite, Contacts.Read]
      x-always-scopes: [offline_access]
      flows:
        authorizationCode:
          authorizationUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes:
            offline_access: Stay connected after the first hour.
            User.Read: See who the user is.
            Mail.Read: Read email.
            Mail.ReadWrite: Also draft, move and delete email.
            Mail.Send: Send email.
            Calendars.Read: Read the calendar.
            Calendars.ReadWrite: Also change it.
            Contacts.Read: Read contacts.
    token:
      type: http
      scheme: bearer
      description: A user's access token for Microsoft Graph. It lasts about an hour.

  responses:
    User:
      description: The user.
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    Folders:
      description: The folders.
      content: {application/json: {schema: {type: object, properties: {value: {type: array, items: {$ref: "#/components/schemas/Folder"}}}}}}
    Email:
      description: The email.
      content: {application/json: {schema: {$ref: "#/components/schemas/Email"}}}
    Emails:
      description: The emails.
      content: {application/json: {schema: {type: object, properties: {value: {type: array, items: {$ref: "#/components/schemas/Email"}}}}}}
    Attachments:
      description: The attachments.
      content: {application/json: {schema: {type: object, properties: {value: {type: array, items: {$ref: "#/components/schemas/Attachment"}}}}}}
    Event:
      description: The event.
      content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
    Events:
      description: The events.
      content: {application/json: {schema: {type: object, properties: {value: {type: array, items: {$ref: "#/components/schemas/Event"}}}}}}
    Contacts:
      description: The contacts.
      content: {application/json: {schema: {type: object, properties: {value: {type: array, items: {$ref: "#/components/schemas/Contact"}}}}}}

  schemas:
    Address:
      type: object
      required: [address]
      properties:
        address: {type: string}
        name: {type: string}
    Recipient:
      type: object
      required: [emailAddress]
      properties:
        emailAddress: {$ref: "#/components/schemas/Address"}
    Text:
      type: object
      required: [content]
      properties:
        contentType: {type: string, enum: [Text, HTML]}
        content: {type: string}
    Time:
      type: object
      required: [dateTime, timeZone]
      properties:
        dateTime: {type: string, description: "Without an offset: 2025-03-01T09:30:00."}
        timeZone: {type: string, description: Such as UTC or Europe/Berlin.}
    NewEmail:
      type: object
      required: [subject, toRecipients]
      properties:
        subject: {type: string}
        body: {$ref: "#/components/schemas/Text"}
        toRecipients: *recipients
        ccRecipients: *recipients
        bccRecipients: *recipients
        importance: {type: string, enum: [low, normal, high]}
    User:
      type: object
      properties:
        id: {type: string}
        displayName: {type: string}
        mail: {type: string}
        userPrincipalName: {type: string}
    Folder:
      type: object
      properties:
        id: {type: string}
        displayName: {type: string}
        unreadItemCount: {type: integer}
        totalItemCount: {type: integer}
        childFolderCount: {type: integer}
    Email:
      type: object
      properties:
        id: {type: string}
        subject: {type: string}
        from: {$ref: "#/components/schemas/Recipient"}
        toRecipients: {type: array, items: {$ref: "#/components/schemas/Recipient"}}
        receivedDateTime: {type: string}
        bodyPreview: {type: string}
        body: {$ref: "#/components/schemas/Text"}
        isRead: {type: boolean}
        hasAttachments: {type: boolean}
        webLink: {type: string}
    Attachment:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        contentType: {type: string}
        size: {type: integer}
    Event:
      type: object
      properties:
        id: {type: string}
        subject: {type: string}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        location: {type: object, properties: {displayName: {type: string}}}
        organizer: {$ref: "#/components/schemas/Recipient"}
        attendees: {type: array, items: {$ref: "#/components/schemas/Recipient"}}
        webLink: {type: string}
    Contact:
      type: object
      properties:
        id: {type: string}
        displayName: {type: string}
        emailAddresses: {type: array, items: {$ref: "#/components/schemas/Address"}}
        mobilePhone: {type: string}
        companyName: {type: string}
