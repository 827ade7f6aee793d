openapi: "3.1.0"
info:
  title: SharePoint and OneDrive
  version: "1.0"
  description: Find sites; search, read, upload and share files in SharePoint and OneDrive; read and edit list items.
  x-publisher: Connectory
  x-brand-color: "#038387"
  x-category: Files and documents
  x-register:
    url: "https://entra.microsoft.com/#view/Microsoft_AAD_RegisteredApps/ApplicationsListBlade"
    steps: Add a registration with a redirect URI of the platform Web, a client secret, and the scopes as delegated permissions of Microsoft Graph.
servers:
  - url: https://graph.microsoft.com/v1.0
    variables:
      tenant: {x-oauth: true, default: organizations, description: Your Microsoft Entra tenant's id. A single-tenant app needs it.}
security: [{oauth: []}, {token: []}, {application: []}]
x-probe: GetRootSite

paths:
  /sites/root:
    get:
      operationId: GetRootSite
      summary: Get the organization's top site
      tags: [sites]
      security: &may-sites-read-all [{oauth: [Sites.Read.All]}, {token: []}, {application: []}]
      x-reply: id, displayName, description, webUrl

  /sites:
    get:
      operationId: SearchSites
      summary: Find sites
      tags: [sites]
      security: *may-sites-read-all
      parameters:
        - {name: search, in: query, required: true, description: "Words in the site's name, or `*` for all.", schema: {type: string}}
        - &top {name: $top, x-name: top, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 200}}
        - &skiptoken {name: $skiptoken, x-name: skiptoken, in: query, x-from-link: /@odata.nextLink, description: From the previous page's `next_page`., schema: {type: string}}
      x-query: {$top: 25}
      x-reply: value(id, displayName, description, webUrl)

  /sites/{hostname}:/{sitePath}:
    get:
      operationId: GetSiteByUrl
      summary: Get a site from its address
      tags: [sites]
      security: *may-sites-read-all
      parameters:
        - {name: hostname, in: path, required: true, description: Such as acme.sharepoint.com., schema: {type: string}}
        - {name: sitePath, in: path, required: true, x-multi-segment: true, description: Such as sites/marketing., schema: {type: string}}
      x-reply: id, displayName, description, webUrl

  /sites/{siteId}/drives:
    get:
      operationId: ListLibraries
      summary: List a site's document libraries
      tags: [sites]
      security: *may-sites-read-all
      parameters:
        - &site-id {name: siteId, in: path, required: true, description: "A site's id, or `root`.", schema: {type: string}}
        - *top
        - *skiptoken
      x-query: {$top: 25}
      x-reply: value(id, name, driveType, webUrl)

  /me/drive:
    get:
      operationId: GetMyDrive
      summary: Get the user's OneDrive
      tags: [files]
      security: &may-files-read-all [{oauth: [Files.Read.All]}, {token: []}, {application: []}]
      x-reply: id, name, driveType, webUrl, quota

  /search/query:
    post:
      operationId: SearchFiles
      summary: Search files in all of SharePoint and OneDrive
      tags: [files]
      x-effect: read
      security: [{oauth: [Files.Read.All, Sites.Read.All]}, {token: []}, {application: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              additionalProperties: false
              properties:
                query: {type: string, description: "Words and KQL, such as `budget filetype:xlsx`."}
                from: {type: integer, minimum: 0, description: How many results to skip.}
                size: {type: integer, minimum: 1, maximum: 25, description: Results per page; 25 unless given.}
      x-send: {requests: [{entityTypes: [driveItem], query: {queryString: $query}, from: $from, size: $size}]}
      x-reply: >-
        value.hitsContainers(total, moreResultsAvailable, hits(summary:html, resource(id, name, size, webUrl,
        lastModifiedDateTime, lastModifiedBy.user.displayName, file.mimeType, folder.childCount,
        parentReference(driveId, id, path))))

  /drives/{driveId}/items/{itemId}/children:
    get:
      operationId: ListFolder
      summary: List a folder
      tags: [files]
      security: *may-files-read-all
      parameters:
        - &drive-id {name: driveId, in: path, required: true, description: "A library's or OneDrive's id, which a file has as `parentReference.driveId`.", schema: {type: string}}
        - &item-id {name: itemId, in: path, required: true, description: A file's or folder's id. `root` is the top folder., schema: {type: string}}
        - {name: $orderby, x-name: orderby, in: query, description: Such as `lastModifiedDateTime desc`., schema: {type: string}}
        - *top
        - *skiptoken
      x-query: {$top: 25}
      x-reply: >-
        value(id, name, size, webUrl, lastModifiedDateTime, lastModifiedBy.user.displayName, file.mimeType,
        folder.childCount, parentReference(driveId, id, path))
    post:
      operationId: CreateFolder
      summary: Create a folder inside another
      tags: [files]
      security: &may-files-read-write-all [{oauth: [Files.ReadWrite.All]}, {token: []}, {application: []}]
      parameters: [*drive-id, *item-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], additionalProperties: false, properties: {name: {type: string}}}
      x-send: {name: $name, folder: {}, "@microsoft.graph.conflictBehavior": fail}
      x-reply: &folder-reply >-
        id, name, size, webUrl, lastModifiedDateTime, lastModifiedBy.user.displayName, file.mimeType, folder.childCount,
        parentReference(driveId, id, path)

  /drives/{driveId}/items/{itemId}:
    get:
      operationId: GetFile
      summary: Get a file's or folder's details
      tags: [files]
      security: *may-files-read-all
      parameters: [*drive-id, *item-id]
      x-reply: *folder-reply
    patch:
      operationId: MoveFile
      summary: Rename or move a file or folder
      tags: [files]
      security: *may-files-read-write-all
      parameters: [*drive-id, *item-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {name: {type: string}, folderId: {type: string, description: "The new folder's id, in the same drive."}}
      x-send: {name: $name, parentReference: {id: $folderId}}
      x-reply: *folder-reply
    delete:
      operationId: DeleteFile
      summary: Move a file or folder to the recycle bin
      tags: [files]
      security: *may-files-read-write-all
      parameters: [*drive-id, *item-id]

  /drives/{driveId}/root:/{path}:
    get:
      operationId: GetFileByPath
      summary: Find a file or folder by its path
      tags: [files]
      security: *may-files-read-all
      parameters:
        - *drive-id
        - {name: path, in: path, required: true, x-multi-segment: true, description: "From the top folder, such as Reports/Q3.xlsx.", schema: {type: string}}
      x-reply: *folder-reply

  /drives/{driveId}/items/{itemId}/content:
    get:
      operationId: DownloadFile
      summary: Read or download a file
      tags: [files]
      security: *may-files-read-all
      parameters:
        - *drive-id
        - *item-id
        - {name: format, in: query, description: Converts an Office file., schema: {type: string, enum: [pdf]}}

  /drives/{driveId}/items/{itemId}:/{name}:/content:
    put:
      operationId: UploadFile
      summary: Upload a file into a folder
      tags: [files]
      security: *may-files-read-write-all
      parameters:
        - *drive-id
        - {name: itemId, in: path, required: true, description: The folder's id. `root` is the top folder., schema: {type: string}}
        - {name: name, in: path, required: true, description: "The file's name, with its extension.", schema: {type: string}}
        - {name: "@microsoft.graph.conflictBehavior", x-name: ifExists, in: query, description: "`fail` unless given.", schema: {type: string, enum: [fail, replace, rename]}}
      x-query: {"@microsoft.graph.conflictBehavior": fail}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      x-reply: *folder-reply

  /drives/{driveId}/items/{itemId}/createLink:
    post:
      operationId: CreateSharingLink
      summary: Make a link that shares a file or folder
      tags: [sharing]
      security: *may-files-read-write-all
      parameters: [*drive-id, *item-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, scope]
              additionalProperties: false
              properties:
                type: {type: string, enum: [view, edit]}
                scope: {type: string, enum: [organization, anonymous], description: "`anonymous` opens it to everyone who has the link."}
                expirationDateTime: {type: string, format: date-time}
      x-reply: id, roles, link(type, scope, webUrl), grantedToV2, invitation.email, expirationDateTime

  /drives/{driveId}/items/{itemId}/invite:
    post:
      operationId: ShareFile
      summary: Share a file or folder with people
      description: They are sent an invitation.
      tags: [sharing]
      security: *may-files-read-write-all
      parameters: [*drive-id, *item-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [recipients, role]
              additionalProperties: false
              properties:
                recipients: {type: array, items: {type: string}, description: Email addresses.}
                role: {type: string, enum: [read, write]}
                message: {type: string}
      x-send:
        recipients: {$each: $recipients, email: $}
        roles: [$role]
        message: $message
        requireSignIn: true
        sendInvitation: true

  /drives/{driveId}/items/{itemId}/permissions:
    get:
      operationId: ListPermissions
      summary: List who has access to a file or folder
      tags: [sharing]
      security: *may-files-read-all
      parameters: [*drive-id, *item-id, *skiptoken]
      x-reply: value(id, roles, link(type, scope, webUrl), grantedToV2, invitation.email, expirationDateTime)

  /drives/{driveId}/items/{itemId}/permissions/{permissionId}:
    delete:
      operationId: DeletePermission
      summary: Stop sharing a file or folder
      tags: [sharing]
      security: *may-files-read-write-all
      parameters:
        - *drive-id
        - *item-id
        - {name: permissionId, in: path, required: true, description: From ListPermissions., schema: {type: string}}

  /sites/{siteId}/lists:
    get:
      operationId: ListLists
      summary: List a site's lists
      tags: [lists]
      security: *may-sites-read-all
      parameters: [*site-id, *top, *skiptoken]
      x-query: {$top: 25}
      x-reply: value(id, displayName, description, webUrl, list(template, hidden))

  /sites/{siteId}/lists/{listId}/columns:
    get:
      operationId: ListColumns
      summary: List a list's columns
      tags: [lists]
      security: *may-sites-read-all
      parameters:
        - *site-id
        - &list-id {name: listId, in: path, required: true, description: A list's id or title., schema: {type: string}}
        - *skiptoken
      x-reply: >-
        value(name, displayName, required, readOnly, indexed, text.maxLength, choice.choices, number, boolean,
        dateTime.format, lookup.listId, personOrGroup.chooseFromType)

  /sites/{siteId}/lists/{listId}/items:
    get:
      operationId: ListItems
      summary: List or filter a list's items
      tags: [lists]
      security: *may-sites-read-all
      parameters:
        - *site-id
        - *list-id
        - {name: $filter, x-name: filter, in: query, description: "Such as `fields/Status eq 'Open'`. In a long list, use a column that is indexed.", schema: {type: string}}
        - *top
        - *skiptoken
      x-query: {$top: 25, $expand: fields}
      x-headers: {Prefer: HonorNonIndexedQueriesWarningMayFailRandomly}
      x-reply: value(id, webUrl, lastModifiedDateTime, fields(*, @odata.etag:omit))
    post:
      operationId: CreateItem
      summary: Add an item to a list
      tags: [lists]
      security: &may-sites-read-write-all [{oauth: [Sites.ReadWrite.All]}, {token: []}, {application: []}]
      parameters: [*site-id, *list-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by the `name` that ListColumns gives, such as {"Title": "Renew the lease"}.'}
      x-send: {fields: $}
      x-reply: &item-reply id, webUrl, lastModifiedDateTime, fields(*, @odata.etag:omit)

  /sites/{siteId}/lists/{listId}/items/{listItemId}:
    get:
      operationId: GetItem
      summary: Get a list's item
      tags: [lists]
      security: *may-sites-read-all
      parameters:
        - *site-id
        - *list-id
        - &list-item-id {name: listItemId, in: path, required: true, description: The item's id., schema: {type: string}}
      x-query: {$expand: fields}
      x-reply: *item-reply
    delete:
      operationId: DeleteItem
      summary: Delete a list's item
      tags: [lists]
      security: *may-sites-read-write-all
      parameters: [*site-id, *list-id, *list-item-id]

  /sites/{siteId}/lists/{listId}/items/{listItemId}/fields:
    patch:
      operationId: UpdateItem
      summary: Change a list's item
      description: Changes only the columns that are given.
      tags: [lists]
      security: *may-sites-read-write-all
      parameters: [*site-id, *list-id, *list-item-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by the `name` that ListColumns gives, such as {"Title": "Renew the lease"}.'}
      x-reply: "*, @odata.etag:omit, @odata.context:omit"

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, User.Read, Sites.Read.All, Files.Read.All, Files.ReadWrite.All, Sites.ReadWrite.All]
      x-always-scopes: [offline_access, User.Read]
      flows:
        authorizationCode:
          authorizationUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes:
            offline_access: Stay connected after the first hour.
            User.Read: See who the user is.
            Sites.Read.All: Read sites and lists.
            Sites.ReadWrite.All: Also change list items.
            Files.Read.All: Read the files that the user can.
            Files.ReadWrite.All: Also change and share them.
    token: {type: http, scheme: bearer, description: An access token for Microsoft Graph. It lasts about an hour.}
    application:
      type: oauth2
      x-default-scopes: [https://graph.microsoft.com/.default]
      flows:
        clientCredentials:
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes: {https://graph.microsoft.com/.default: The app's own permissions.}
