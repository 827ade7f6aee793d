openapi: "3.1.0"
info:
  title: Confluence
  version: "2"
  description: Search Confluence Cloud, and read, create and update its pages as Markdown.
  x-publisher: Connectory
  x-brand-color: "#0052cc"
  x-category: Files and documents
  x-register:
    url: https://developer.atlassian.com/console/myapps/
    steps: >-
      Create an OAuth 2.0 integration, add the scopes of the Confluence API, both classic and granular, under
      Permissions, and turn on sharing under Distribution so that others can consent.
servers: [{url: "https://{site}.atlassian.net/wiki", variables: {site: {description: The first part of the site's host name. A user's consent gives it instead.}}}]
security: [{oauth: []}, {api_token: []}]
x-probe: ListSpaces

paths:
  /rest/api/search:
    get:
      operationId: Search
      summary: Search pages with CQL
      tags: [pages]
      security: [{oauth: [search:confluence]}, {api_token: []}]
      parameters:
        - {name: cql, in: query, required: true, description: 'Such as `type = page AND space = OPS AND text ~ "on call" ORDER BY lastmodified DESC`.', schema: {type: string}}
        - &limit {name: limit, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &cursor {name: cursor, in: query, x-from-link: /_links/next, description: From the previous page's `next_page`., schema: {type: string}}
      x-query: {excerpt: indexed}
      x-reply: totalSize, results(content(id, type), title, excerpt:html, url, lastModified, resultGlobalContainer.title)

  /api/v2/spaces:
    get:
      operationId: ListSpaces
      summary: List spaces
      tags: [pages]
      security: [{oauth: [read:space:confluence]}, {api_token: []}]
      parameters:
        - {name: keys, in: query, explode: false, description: Only the spaces with these keys., schema: {type: array, items: {type: string}}}
        - *limit
        - *cursor
      x-reply: results(id, key, name, type, homepageId)

  /api/v2/spaces/{spaceId}/pages:
    get:
      operationId: ListPages
      summary: List a space's pages
      tags: [pages]
      security: &may-read-page-confluence [{oauth: [read:page:confluence]}, {api_token: []}]
      parameters:
        - {name: spaceId, in: path, required: true, description: "The space's id, not its key.", schema: {type: string}}
        - {name: title, in: query, description: Only the page with exactly this title., schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [title, "-modified-date", "-created-date"]}}
        - *limit
        - *cursor
      x-reply: results(id, title, status, spaceId, parentId, version(number, createdAt, authorId), _links(base, webui))

  /api/v2/pages:
    post:
      operationId: CreatePage
      summary: Create a page
      tags: [pages]
      security: &may-write-page-confluence [{oauth: [write:page:confluence]}, {api_token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [spaceId, title, markdown]
              additionalProperties: false
              properties:
                spaceId: {type: string, description: From ListSpaces.}
                title: {type: string}
                markdown: {type: string}
                parentId: {type: string, description: The space's home page unless given.}
      x-send: {$merge: $rest, status: current, body: {representation: atlas_doc_format, value: $markdown | adf | json}}
      x-reply: &page-reply id, title, status, spaceId, parentId, version(number, createdAt, authorId), _links(base, webui)

  /api/v2/pages/{id}:
    get:
      operationId: GetPage
      summary: Read a page as Markdown
      description: Macros and pictures are only named, in brackets.
      tags: [pages]
      security: *may-read-page-confluence
      parameters:
        - &id {name: id, in: path, required: true, description: "The page's id, which its URL has after `/pages/`.", schema: {type: string}}
        - {name: version, in: query, description: An earlier version., schema: {type: integer, minimum: 1}}
      x-query: {body-format: atlas_doc_format}
      x-reply: id, title, status, spaceId, parentId, version(number, createdAt, authorId), _links(base, webui), body.atlas_doc_format.value:adf
    put:
      operationId: UpdatePage
      summary: Replace a page's content
      description: Macros, pictures and layouts that Markdown cannot say are lost, though the earlier version stays in its history.
      tags: [pages]
      security: *may-write-page-confluence
      parameters: [*id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, title, markdown, version]
              additionalProperties: false
              properties:
                id: {type: string, description: The page's id again.}
                title: {type: string}
                markdown: {type: string, description: The whole page.}
                version: {type: integer, minimum: 2, description: The present `version.number` plus one.}
                message: {type: string, description: What changed.}
      x-send:
        $merge: $rest
        status: current
        body: {representation: atlas_doc_format, value: $markdown | adf | json}
        version: {number: $version, message: $message}
      x-reply: *page-reply
    delete:
      operationId: DeletePage
      summary: Move a page to the trash
      tags: [pages]
      security: [{oauth: [delete:page:confluence]}, {api_token: []}]
      parameters: [*id]

  /api/v2/pages/{id}/title:
    put:
      operationId: RenamePage
      summary: Rename a page, and keep its content
      tags: [pages]
      security: *may-write-page-confluence
      parameters: [*id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [title], additionalProperties: false, properties: {title: {type: string}}}
      x-send: {title: $title, status: current}
      x-reply: *page-reply

  /api/v2/pages/{id}/direct-children:
    get:
      operationId: ListChildren
      summary: List the pages and folders under a page
      tags: [pages]
      security: [{oauth: [read:hierarchical-content:confluence]}, {api_token: []}]
      parameters: [*id, *limit, *cursor]
      x-reply: results(id, type, title)

  /api/v2/pages/{id}/versions:
    get:
      operationId: ListVersions
      summary: List a page's versions
      tags: [pages]
      security: *may-read-page-confluence
      parameters: [*id, *limit, *cursor]
      x-reply: results(number, createdAt, authorId, message)

  /api/v2/pages/{id}/labels:
    get:
      operationId: ListLabels
      summary: List a page's labels
      tags: [pages]
      security: *may-read-page-confluence
      parameters: [*id, *limit, *cursor]
      x-reply: results(name)

  /rest/api/content/{id}/label:
    post:
      operationId: AddLabels
      summary: Add labels to a page
      tags: [pages]
      security: [{oauth: [write:confluence-content]}, {api_token: []}]
      parameters: [*id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              additionalProperties: false
              properties: {names: {type: array, items: {type: string}, description: Without spaces.}}
      x-send: {$each: $names, prefix: global, name: $}
      x-reply: results(name)

  /api/v2/pages/{id}/footer-comments:
    get:
      operationId: ListComments
      summary: Read the comments below a page
      tags: [comments]
      security: [{oauth: [read:comment:confluence]}, {api_token: []}]
      parameters: [*id, *limit, *cursor]
      x-query: {body-format: atlas_doc_format}
      x-reply: results(id, version(createdAt, authorId), body.atlas_doc_format.value:adf)

  /api/v2/footer-comments:
    post:
      operationId: AddComment
      summary: Comment on a page, or reply to a comment
      tags: [comments]
      security: [{oauth: [write:comment:confluence]}, {api_token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [markdown]
              additionalProperties: false
              properties:
                markdown: {type: string}
                pageId: {type: string}
                parentCommentId: {type: string, description: "In place of `pageId`, to reply."}
      x-send: {$merge: $rest, body: {representation: atlas_doc_format, value: $markdown | adf | json}}
      x-reply: id, pageId, _links(base, webui)

  /api/v2/pages/{id}/attachments:
    get:
      operationId: ListAttachments
      summary: List a page's attachments
      tags: [attachments]
      security: [{oauth: [read:attachment:confluence]}, {api_token: []}]
      parameters: [*id, *limit, *cursor]
      x-reply: results(id, title, mediaType, fileSize, createdAt)

  /rest/api/content/{id}/child/attachment:
    post:
      operationId: AttachFile
      summary: Attach a file to a page
      tags: [attachments]
      security: [{oauth: [write:confluence-file]}, {api_token: []}]
      parameters: [*id]
      x-headers: {X-Atlassian-Token: no-check}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              additionalProperties: false
              properties: {file: {type: string, format: binary}, comment: {type: string}}
      x-send: {$merge: $rest, minorEdit: "true"}
      x-reply: results(id, title)

  /rest/api/content/{id}/child/attachment/{attachmentId}/download:
    get:
      operationId: DownloadAttachment
      summary: Download an attachment
      tags: [attachments]
      security: [{oauth: [readonly:content.attachment:confluence]}, {api_token: []}]
      parameters:
        - *id
        - {name: attachmentId, in: path, required: true, description: From ListAttachments., schema: {type: string}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, search:confluence, read:space:confluence, read:page:confluence, write:page:confluence, delete:page:confluence, read:hierarchical-content:confluence, write:confluence-content, read:comment:confluence, write:comment:confluence, read:attachment:confluence, write:confluence-file, readonly:content.attachment:confluence]
      x-always-scopes: [offline_access]
      x-grant-address:
        hosts: [api.atlassian.com]
        lookup: https://api.atlassian.com/oauth/token/accessible-resources
        select: $[*]
        url: https://api.atlassian.com/ex/confluence/{id}/wiki
      flows:
        authorizationCode:
          authorizationUrl: https://auth.atlassian.com/authorize?audience=api.atlassian.com&prompt=consent
          tokenUrl: https://auth.atlassian.com/oauth/token
          scopes:
            offline_access: Stay connected after the first hour.
            search:confluence: Search.
            read:space:confluence: List spaces.
            read:page:confluence: Read pages.
            write:page:confluence: Create and change pages.
            delete:page:confluence: Move pages to the trash.
            read:hierarchical-content:confluence: See how pages are nested.
            read:comment:confluence: Read comments.
            write:comment:confluence: Comment.
            read:attachment:confluence: List attachments.
            readonly:content.attachment:confluence: Download attachments.
            write:confluence-file: Upload attachments.
            write:confluence-content: Add labels.
    api_token: {type: http, scheme: basic, description: "An email address, and an API token without scopes from id.atlassian.com as the password."}
