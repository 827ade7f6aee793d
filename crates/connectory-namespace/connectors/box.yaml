openapi: 3.0.3
info:
  title: Box
  version: "2.0"
  description: Find, read, upload, organize and share the files and folders in a Box account.
  x-publisher: Connectory
  x-brand-color: "#0061d5"
  x-category: Files and documents
  x-register:
    url: https://app.box.com/developers/console
    steps: Create an app with user authentication (OAuth 2.0).
servers: [{url: "https://api.box.com/2.0"}]
security: [{oauth: []}, {token: []}]
x-probe: GetUser

paths:
  /users/me:
    get:
      operationId: GetUser
      summary: Get the signed-in user
      tags: [users]
      responses: {"200": {$ref: "#/components/responses/User"}}

  /search:
    get:
      operationId: Search
      summary: Search files and folders
      tags: [files, folders]
      parameters:
        - {name: query, in: query, required: true, description: "Words in names, descriptions or contents. Quote a phrase.", schema: {type: string}}
        - {name: type, in: query, schema: {type: string, enum: [file, folder, web_link]}}
        - {name: file_extensions, in: query, explode: false, description: Without dots., schema: {type: array, items: {type: string}}}
        - {name: ancestor_folder_ids, in: query, explode: false, description: Only inside these folders., schema: {type: array, items: {type: string}}}
        - {name: sort, in: query, schema: {type: string, enum: [relevance, modified_at]}}
        - {name: limit, in: query, description: Results per page., schema: {type: integer, minimum: 1, maximum: 200}}
        - &offset {name: offset, in: query, description: How many results to skip., schema: {type: integer, minimum: 0}}
      responses: {"200": {$ref: "#/components/responses/Items"}}

  /files/{id}:
    parameters:
      - &file {name: id, in: path, required: true, description: The file's id., schema: {type: string}}
    get:
      operationId: GetFileMetadata
      summary: Get a file's metadata by its id
      description: Gives its name, size, owner, folder and dates, without its content.
      tags: [files]
      responses: {"200": {$ref: "#/components/responses/Item"}}
    put:
      operationId: UpdateFileMetadata
      summary: Rename, move or describe a file
      tags: [files]
      requestBody: &changes
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                description: {type: string}
                parent: &parent
                  type: object
                  description: The folder to put it in.
                  required: [id]
                  properties:
                    id: {type: string, description: "A folder's id; 0 is the top folder."}
                tags: {type: array, description: These replace the present tags., items: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Item"}}
    delete:
      operationId: DeleteFile
      summary: Delete a file
      description: It goes to the trash, unless the account has none.
      tags: [files]
      responses: {"204": {description: The file is deleted.}}

  # A path has one PUT, so this one is told apart by a fragment, which is not sent.
  /files/{id}#shared_link:
    parameters: [*file]
    put:
      operationId: CreateSharedLink
      summary: Share a file by a link
      tags: [sharing]
      parameters:
        - {name: fields, in: query, required: true, x-ms-visibility: internal, schema: {type: string, default: shared_link}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [shared_link]
              properties:
                shared_link:
                  type: object
                  required: [access]
                  properties:
                    access: {type: string, description: Who can use the link; `open` is anyone., enum: [open, company, collaborators]}
                    unshared_at: {type: string, format: date-time, description: When the link expires.}
      responses: {"200": {$ref: "#/components/responses/Item"}}

  /files/content:
    post:
      operationId: CreateFile
      summary: Upload a new file
      tags: [files]
      servers: &uploads [{url: "https://upload.box.com/api/2.0"}]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [attributes, file]
              # Box refuses an upload whose file comes before its attributes.
              properties:
                attributes:
                  type: object
                  required: [name, parent]
                  properties:
                    name: {type: string}
                    parent: *parent
                file: {type: string, format: binary}
      responses: {"201": {$ref: "#/components/responses/Items"}}

  /files/{id}/content:
    parameters: [*file]
    get:
      operationId: GetFileContent
      summary: Download a file
      tags: [files]
      responses:
        "200":
          description: The file's bytes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
    post:
      operationId: UpdateFile
      summary: Upload a new version of a file
      tags: [files]
      servers: *uploads
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [attributes, file]
              properties:
                attributes:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, description: Another name than the present one renames the file.}
                file: {type: string, format: binary}
      responses: {"200": {$ref: "#/components/responses/Items"}}

  /files/{id}/copy:
    parameters: [*file]
    post:
      operationId: CopyFile
      summary: Copy a file
      tags: [files]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [parent]
              properties:
                parent: *parent
                name: {type: string, description: The original's name unless given.}
      responses: {"201": {$ref: "#/components/responses/Item"}}

  /files/{id}/comments:
    parameters: [*file]
    get:
      operationId: ListComments
      summary: List the comments on a file
      tags: [comments]
      parameters:
        - &limit {name: limit, in: query, description: Results per page., schema: {type: integer, minimum: 1, maximum: 1000}}
        - *offset
      responses: {"200": {$ref: "#/components/responses/Comments"}}

  /comments:
    post:
      operationId: CreateComment
      summary: Comment on a file, or reply to a comment
      tags: [comments]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [item, message]
              properties:
                item:
                  type: object
                  required: [type, id]
                  properties:
                    type: {type: string, enum: [file, comment]}
                    id: {type: string}
                message: {type: string}
      responses: {"201": {$ref: "#/components/responses/Comment"}}

  /folders:
    post:
      operationId: CreateFolder
      summary: Create a folder
      tags: [folders]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, parent]
              properties:
                name: {type: string}
                parent: *parent
      responses: {"201": {$ref: "#/components/responses/Item"}}

  /folders/{id}:
    parameters:
      - &folder {name: id, in: path, required: true, description: "The folder's id; 0 is the top folder.", schema: {type: string}}
    get:
      operationId: GetFolderMetadata
      summary: Get a folder's metadata by its id
      tags: [folders]
      responses: {"200": {$ref: "#/components/responses/Item"}}
    put:
      operationId: UpdateFolderMetadata
      summary: Rename, move or describe a folder
      tags: [folders]
      requestBody: *changes
      responses: {"200": {$ref: "#/components/responses/Item"}}
    delete:
      operationId: DeleteFolder
      summary: Delete a folder
      tags: [folders]
      parameters:
        - {name: recursive, in: query, description: "Delete all that it holds too. Otherwise, it must be empty.", schema: {type: boolean}}
      responses: {"204": {description: The folder is deleted.}}

  /folders/{id}/items:
    parameters: [*folder]
    get:
      operationId: ListFolder
      summary: List the files and folders in a folder
      tags: [folders]
      parameters:
        - {name: sort, in: query, schema: {type: string, enum: [id, name, date, size]}}
        - {name: direction, in: query, schema: {type: string, enum: [ASC, DESC]}}
        - *limit
        - *offset
      responses: {"200": {$ref: "#/components/responses/Items"}}

  /collaborations:
    post:
      operationId: InviteCollaborator
      summary: Give a person or group access to a file or folder
      tags: [sharing]
      parameters:
        - {name: notify, in: query, description: Tell them by email., schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [item, accessible_by, role]
              properties:
                item:
                  type: object
                  required: [type, id]
                  properties:
                    type: {type: string, enum: [file, folder]}
                    id: {type: string}
                accessible_by:
                  type: object
                  description: Give either `id` or `login`.
                  required: [type]
                  properties:
                    type: {type: string, enum: [user, group]}
                    id: {type: string}
                    login: {type: string, description: A person's email address.}
                role: {type: string, enum: [viewer, previewer, uploader, editor, co-owner]}
      responses: {"201": {$ref: "#/components/responses/Collaboration"}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [root_readwrite]
      flows:
        authorizationCode:
          authorizationUrl: https://account.box.com/api/oauth2/authorize
          tokenUrl: https://api.box.com/oauth2/token
          scopes:
            root_readonly: See files and folders.
            root_readwrite: Also download and change them.
    token:
      type: http
      scheme: bearer
      description: A developer token, from the app's page in the Box Developer Console. It lasts an hour.

  responses:
    User:
      description: The user.
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    Item:
      description: The file or folder.
      content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}
    Items:
      description: The files and folders.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, entries: {type: array, items: {$ref: "#/components/schemas/Item"}}}}}}
    Comment:
      description: The comment.
      content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
    Comments:
      description: The comments.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, entries: {type: array, items: {$ref: "#/components/schemas/Comment"}}}}}}
    Collaboration:
      description: The access that was given.
      content: {application/json: {schema: {type: object, properties: {id: {type: string}, role: {type: string}, status: {type: string}}}}}

  schemas:
    User:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        login: {type: string}
    Item:
      type: object
      properties:
        id: {type: string}
        type: {type: string}
        name: {type: string}
        description: {type: string}
        size: {type: integer}
        parent: {type: object, properties: {id: {type: string}, name: {type: string}}}
        owned_by: {$ref: "#/components/schemas/User"}
        shared_link: {type: object, properties: {url: {type: string}, access: {type: string}}}
        created_at: {type: string}
        modified_at: {type: string}
    Comment:
      type: object
      properties:
        id: {type: string}
        message: {type: string}
        created_by: {$ref: "#/components/schemas/User"}
        created_at: {type: string}
