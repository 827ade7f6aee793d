# Page through unread email, and send a file.
scopes: [offline_access, Mail.Read, Mail.Send]
steps:
  - call: GetEmailsV2
    with: {folderPath: Inbox, fetchOnlyUnread: true}
    sends: GET /me/mailFolders/Inbox/messages?$orderby=receivedDateTime desc&$filter=receivedDateTime ge 1900-01-01T00:00:00Z and isRead eq false
    answer: {value: [{"@odata.etag": W/"1", id: m1}], "@odata.nextLink": "https://graph.microsoft.com/v1.0/me/mailFolders/Inbox/messages?%24top=10&%24skip=10"}
    gives: {next_page: {skip: 10}, value: [{id: m1}]}
  - {call: GetEmailsV2, with: {folderPath: Inbox, skip: 10}, sends: "GET /me/mailFolders/Inbox/messages?$skip=10", answer: {value: []}}
  - call: SendEmail
    with: {body: {message: {subject: Notes, toRecipients: [{emailAddress: {address: ana@example.com}}]}, attachments: [{filename: a.txt, text: a}]}}
    sends: POST /me/sendMail
    body: {message: {subject: Notes, attachments: [{"@odata.type": "#microsoft.graph.fileAttachment", name: a.txt, contentBytes: YQ==}]}}
    status: 202
