openapi: "3.1.0"
info:
  title: Google Drive
  version: v3
  description: Search, read, export, upload and share the files of Google Drive and its shared drives.
  x-publisher: Connectory
  x-brand-color: "#1fa463"
  x-category: Files and documents
  x-register:
    url: https://console.cloud.google.com/auth/clients
    steps: Enable the Google Drive API in the project, then create a client of the type Web application. An internal app needs no review by Google.
servers: [{url: https://www.googleapis.com}]
security: [{oauth: []}, {token: []}]
x-probe: GetAccount
x-throttled-when: [rateLimitExceeded, RateLimitExceeded, dailyLimitExceeded]

paths:
  /drive/v3/about:
    get:
      operationId: GetAccount
      summary: Get the signed-in user and their storage
      tags: [files]
      security: &may-drive-readonly [{oauth: [https://www.googleapis.com/auth/drive.readonly]}, {token: []}]
      x-query: {fields: "user(displayName,emailAddress),storageQuota"}

  /drive/v3/drives:
    get:
      operationId: ListSharedDrives
      summary: List shared drives
      tags: [files]
      security: *may-drive-readonly
      parameters:
        - &page-size {name: pageSize, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &page-token {name: pageToken, in: query, description: The previous page's `nextPageToken`., schema: {type: string}}
      x-query: {pageSize: 25, fields: "nextPageToken,drives(id,name)"}

  /drive/v3/files:
    get:
      operationId: SearchFiles
      summary: Search files, or list a folder
      tags: [files]
      security: *may-drive-readonly
      parameters:
        - {name: q, in: query, description: "Such as `fullText contains 'budget' and trashed = false`, `name contains 'Q3'` or `'FOLDER_ID' in parents`.", schema: {type: string}}
        - {name: orderBy, in: query, description: Such as `modifiedTime desc`. Not with `fullText`., schema: {type: string}}
        - *page-size
        - *page-token
      x-query:
        pageSize: 25
        supportsAllDrives: true
        includeItemsFromAllDrives: true
        corpora: allDrives
        fields: nextPageToken,incompleteSearch,files(id,name,mimeType,size,modifiedTime,parents,driveId,webViewLink,trashed,owners(emailAddress))
    post:
      operationId: CreateFolder
      summary: Create a folder
      tags: [files]
      security: &may-drive [{oauth: [https://www.googleapis.com/auth/drive]}, {token: []}]
      x-query: &folder-query
        supportsAllDrives: true
        fields: id,name,mimeType,size,modifiedTime,parents,driveId,webViewLink,trashed,owners(emailAddress)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties: &folder-fields
                name: {type: string}
                parents: &parents {type: array, items: {type: string}, description: The id of its one folder. My Drive unless given.}
      x-send: {$merge: $rest, mimeType: application/vnd.google-apps.folder}

  /drive/v3/files/{fileId}:
    get:
      operationId: GetFile
      summary: Get a file's name, type, size and folder
      tags: [files]
      security: *may-drive-readonly
      parameters:
        - &file-id {name: fileId, in: path, required: true, description: A file's or folder's id., schema: {type: string}}
      x-query: *folder-query
    patch:
      operationId: UpdateFile
      summary: Rename, move or restore a file
      tags: [files]
      security: *may-drive
      parameters:
        - *file-id
        - {name: addParents, in: query, description: "To move it, the new folder's id.", schema: {type: string}}
        - {name: removeParents, in: query, description: "To move it, the present folder's id.", schema: {type: string}}
      x-query: *folder-query
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {type: string}
                description: {type: string}
                starred: {type: boolean}
                trashed: {type: boolean, enum: [false], description: False takes it out of the trash.}

  "/drive/v3/files/{fileId}#trash":
    patch:
      operationId: TrashFile
      summary: Move a file or folder to the trash
      description: Drive deletes it for good after 30 days.
      tags: [files]
      x-effect: destructive
      security: *may-drive
      parameters: [*file-id]
      x-query: *folder-query
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {trashed: {type: boolean, default: true, x-ms-visibility: internal}}}

  "/drive/v3/files/{fileId}#content":
    get:
      operationId: DownloadFile
      summary: Download a file
      description: For Google Docs, Sheets and Slides, use ExportFile.
      tags: [files]
      security: *may-drive-readonly
      parameters: [*file-id]
      x-query: {supportsAllDrives: true, alt: media}

  /drive/v3/files/{fileId}/export:
    get:
      operationId: ExportFile
      summary: Read or export a Google Doc, Sheet or Slides file
      tags: [files]
      security: *may-drive-readonly
      parameters:
        - *file-id
        - name: mimeType
          in: query
          required: true
          description: "`text/markdown` for a Doc, `text/csv` for the first sheet of a Sheet, `text/plain` for Slides, or `application/pdf`."
          schema: {type: string}

  /drive/v3/files/{fileId}/copy:
    post:
      operationId: CopyFile
      summary: Copy a file
      tags: [files]
      security: *may-drive
      parameters: [*file-id]
      x-query: *folder-query
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties: *folder-fields

  /upload/drive/v3/files:
    post:
      operationId: UploadFile
      summary: Upload a new file of up to 5 MB
      tags: [files]
      security: *may-drive
      x-query:
        supportsAllDrives: true
        fields: id,name,mimeType,size,modifiedTime,parents,driveId,webViewLink,trashed,owners(emailAddress)
        uploadType: multipart
      requestBody:
        required: true
        content:
          multipart/related:
            schema:
              type: object
              required: [metadata, file]
              additionalProperties: false
              properties:
                metadata:
                  type: object
                  required: [name]
                  additionalProperties: false
                  properties:
                    name: {type: string}
                    parents: *parents
                    mimeType: {type: string, description: "`application/vnd.google-apps.document` or `application/vnd.google-apps.spreadsheet` converts it to a Doc or a Sheet."}
                file: {type: string, format: binary}

  /upload/drive/v3/files/{fileId}:
    patch:
      operationId: ReplaceFileContent
      summary: Replace a file's content, with up to 5 MB
      tags: [files]
      security: *may-drive
      parameters: [*file-id]
      x-query:
        supportsAllDrives: true
        fields: id,name,mimeType,size,modifiedTime,parents,driveId,webViewLink,trashed,owners(emailAddress)
        uploadType: media
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}

  /drive/v3/files/{fileId}/permissions:
    get:
      operationId: ListPermissions
      summary: List who has access to a file
      tags: [sharing]
      security: *may-drive-readonly
      parameters: [*file-id, *page-size, *page-token]
      x-query:
        pageSize: 25
        supportsAllDrives: true
        fields: nextPageToken,permissions(id,type,role,emailAddress,domain,displayName)
    post:
      operationId: ShareFile
      summary: Share a file or folder
      tags: [sharing]
      security: *may-drive
      parameters:
        - *file-id
        - {name: sendNotificationEmail, in: query, description: For a user or group; true unless given., schema: {type: boolean}}
        - {name: emailMessage, in: query, description: A note in that email., schema: {type: string}}
      x-query: {supportsAllDrives: true, fields: "id,type,role,emailAddress,domain,displayName"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, role]
              additionalProperties: false
              properties:
                type: {type: string, enum: [user, group, domain, anyone], description: "`anyone` opens it to everyone who has the link."}
                role: {type: string, enum: [reader, commenter, writer]}
                emailAddress: {type: string, description: For a user or group.}
                domain: {type: string, description: For a domain.}

  /drive/v3/files/{fileId}/permissions/{permissionId}:
    delete:
      operationId: DeletePermission
      summary: Stop sharing a file with someone
      tags: [sharing]
      security: *may-drive
      parameters:
        - *file-id
        - {name: permissionId, in: path, required: true, description: From ListPermissions., schema: {type: string}}
      x-query: {supportsAllDrives: true}

  /drive/v3/files/{fileId}/comments:
    get:
      operationId: ListComments
      summary: List a file's comments
      tags: [comments]
      security: *may-drive-readonly
      parameters: [*file-id, *page-size, *page-token]
      x-query:
        pageSize: 25
        fields: >-
          nextPageToken,comments(id,content,author(displayName),createdTime,resolved,quotedFileContent(value),replies(content,author(displayName),createdTime))
    post:
      operationId: CreateComment
      summary: Comment on a file
      tags: [comments]
      security: *may-drive
      parameters: [*file-id]
      x-query: {fields: "id,content,createdTime"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [content]
              additionalProperties: false
              properties: {content: {type: string, description: Plain text.}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [https://www.googleapis.com/auth/drive.readonly, https://www.googleapis.com/auth/drive]
      x-revocation-url: https://oauth2.googleapis.com/revoke
      flows:
        authorizationCode:
          authorizationUrl: https://accounts.google.com/o/oauth2/v2/auth
          tokenUrl: https://oauth2.googleapis.com/token
          scopes:
            https://www.googleapis.com/auth/drive.readonly: Read all files.
            https://www.googleapis.com/auth/drive: Also upload, change, share and trash them.
    token: {type: http, scheme: bearer, description: A user's access token. It lasts about an hour.}
