openapi: "3.1.0"
info:
  title: Notion
  version: "2026-03-11"
  description: Search, read and write Notion pages as Markdown, and query and edit the rows of data sources.
  x-publisher: Connectory
  x-brand-color: "#191919"
  x-category: Files and documents
  x-register:
    url: https://www.notion.so/profile/integrations
    steps: "Add a public integration. Notion has no scopes: choose its capabilities there, and each user picks the pages that it may reach."
servers: [{url: https://api.notion.com/v1}]
security: [{oauth: []}, {token: []}]
x-probe: GetIdentity
x-headers: {Notion-Version: "2026-03-11"}

paths:
  /search:
    post:
      operationId: Search
      summary: Search pages and data sources by title
      tags: [pages]
      x-effect: read
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                query: {type: string}
                kind: {type: string, enum: [page, data_source]}
                page_size: &page-size {type: integer, minimum: 1, maximum: 100, description: Results per page; 100 unless given.}
                start_cursor: {type: string, description: The previous page's `next_cursor`.}
      x-send: {$merge: $rest, filter: {property: object, value: $kind}}
      x-reply: next_cursor, results(object, id, url, parent, last_edited_time, title:untagged, properties.*:untagged)

  /pages:
    post:
      operationId: CreatePage
      summary: Create a page, or a row of a data source
      description: 'Give one parent. A row takes its properties grouped by type, such as `status: {"Stage": "Done"}`.'
      tags: [pages]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                parent_page_id: {type: string}
                data_source_id: {type: string}
                markdown: {type: string, description: Its content.}
                title: {type: string, description: The page's title.}
                text: &text {type: object, additionalProperties: {type: string}, description: "Text properties, by name."}
                number: {type: object, additionalProperties: {type: [number, "null"]}}
                select: &select {type: object, additionalProperties: {type: string}, description: An option's name for each property.}
                status: {type: object, additionalProperties: {type: string}}
                multi_select: {type: object, additionalProperties: {type: array, items: {type: string}}}
                checkbox: {type: object, additionalProperties: {type: boolean}}
                date: &date
                  type: object
                  additionalProperties:
                    type: object
                    required: [start]
                    additionalProperties: false
                    properties: {start: {type: string, description: "A date, or a time with an offset."}, end: {type: string}}
                url: {type: object, additionalProperties: {type: [string, "null"]}}
                email: {type: object, additionalProperties: {type: [string, "null"]}}
                people: &people {type: object, additionalProperties: {type: array, items: {type: string}}, description: Users' ids.}
                relation: &relation {type: object, additionalProperties: {type: array, items: {type: string}}, description: Pages' ids.}
      x-send:
        parent: {page_id: $parent_page_id, data_source_id: $data_source_id}
        markdown: $markdown
        properties: &page-fields
          title: {title: [{text: {content: $title}}]}
          $merge:
            - {$each: $text, rich_text: [{text: {content: $}}]}
            - {$each: $number, number: $}
            - {$each: $checkbox, checkbox: $}
            - {$each: $date, date: $}
            - {$each: $url, url: $}
            - {$each: $email, email: $}
            - {$each: $select, select: {name: $}}
            - {$each: $status, status: {name: $}}
            - {$each: $multi_select, multi_select: {$each: $, name: $}}
            - {$each: $people, people: {$each: $, id: $}}
            - {$each: $relation, relation: {$each: $, id: $}}
      x-reply: &page-reply object, id, url, parent, in_trash, last_edited_time, properties.*:untagged

  /pages/{page_id}:
    get:
      operationId: GetPageProperties
      summary: Get a page's title and properties
      tags: [pages]
      parameters:
        - &page-id {name: page_id, in: path, required: true, description: "The page's id: the 32 characters at the end of its URL.", schema: {type: string}}
      x-reply: *page-reply
    patch:
      operationId: UpdatePageProperties
      summary: Change a page's title or properties
      description: 'Give them grouped by type, such as `status: {"Stage": "Done"}`.'
      tags: [pages]
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                title: {type: string, description: The page's title.}
                text: *text
                number: {type: object, additionalProperties: {type: [number, "null"]}}
                select: *select
                status: {type: object, additionalProperties: {type: string}}
                multi_select: {type: object, additionalProperties: {type: array, items: {type: string}}}
                checkbox: {type: object, additionalProperties: {type: boolean}}
                date: *date
                url: {type: object, additionalProperties: {type: [string, "null"]}}
                email: {type: object, additionalProperties: {type: [string, "null"]}}
                people: *people
                relation: *relation
      x-send:
        properties: *page-fields
      x-reply: *page-reply

  "/pages/{page_id}#trash":
    patch:
      operationId: TrashPage
      summary: Move a page to the trash, or restore it
      tags: [pages]
      x-effect: destructive
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [in_trash], additionalProperties: false, properties: {in_trash: {type: boolean}}}
      x-reply: id, in_trash

  /pages/{page_id}/move:
    post:
      operationId: MovePage
      summary: Move a page
      description: Give one new parent.
      tags: [pages]
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {page_id: {type: string}, data_source_id: {type: string}}
      x-send: {parent: $}
      x-reply: id, url, parent

  /pages/{page_id}/markdown:
    get:
      operationId: ReadPage
      summary: Read a page's content as Markdown
      description: If it is `truncated`, read each of `unknown_block_ids` in the same way.
      tags: [pages]
      parameters: [*page-id]
      x-reply: id, markdown, truncated, unknown_block_ids

  "/pages/{page_id}/markdown#append":
    patch:
      operationId: AppendToPage
      summary: Add Markdown to the end of a page
      tags: [pages]
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [markdown], additionalProperties: false, properties: {markdown: {type: string}}}
      x-send: {type: insert_content, insert_content: {content: $markdown}}
      x-reply: id

  "/pages/{page_id}/markdown#edit":
    patch:
      operationId: EditPage
      summary: Replace passages of a page
      tags: [pages]
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [edits]
              additionalProperties: false
              properties:
                edits:
                  type: array
                  items:
                    type: object
                    required: [old_str, new_str]
                    additionalProperties: false
                    properties:
                      old_str: {type: string, description: "Text that occurs once, exactly as ReadPage gives it."}
                      new_str: {type: string}
                      replace_all_matches: {type: boolean}
      x-send: {type: update_content, update_content: {content_updates: $edits}}
      x-reply: id

  "/pages/{page_id}/markdown#replace":
    patch:
      operationId: ReplacePageContent
      summary: Replace all of a page's content
      description: It is refused if that would delete a page or database inside it.
      tags: [pages]
      x-effect: destructive
      parameters: [*page-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [markdown], additionalProperties: false, properties: {markdown: {type: string}}}
      x-send: {type: replace_content, replace_content: {new_str: $markdown}}
      x-reply: id

  /databases/{database_id}:
    get:
      operationId: GetDatabase
      summary: List a database's data sources
      tags: [data sources]
      parameters:
        - {name: database_id, in: path, required: true, description: The 32 characters in the database's URL., schema: {type: string}}
      x-reply: id, url, title:untagged, description:untagged, data_sources

  /data_sources/{data_source_id}:
    get:
      operationId: GetDataSource
      summary: Get a data source's properties and their options
      tags: [data sources]
      parameters:
        - &data-source-id {name: data_source_id, in: path, required: true, description: From Search or GetDatabase., schema: {type: string}}
      x-reply: >-
        id, url, title:untagged, parent, properties.*(type, select.options.name, multi_select.options.name,
        status.options.name, relation.data_source_id)

  /data_sources/{data_source_id}/query:
    post:
      operationId: QueryDataSource
      summary: List or filter a data source's rows
      tags: [data sources]
      x-effect: read
      parameters: [*data-source-id]
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                filter: {type: object, description: 'Such as {"property": "Stage", "status": {"equals": "Done"}}, or {"and": [...]}.'}
                sorts:
                  type: array
                  items:
                    type: object
                    required: [property, direction]
                    additionalProperties: false
                    properties: {property: {type: string}, direction: {type: string, enum: [ascending, descending]}}
                page_size: *page-size
                start_cursor: {type: string, description: The previous page's `next_cursor`.}
      x-reply: next_cursor, results(id, url, last_edited_time, properties.*:untagged)

  /comments:
    get:
      operationId: ListComments
      summary: List a page's open comments
      tags: [comments]
      parameters:
        - {name: block_id, x-name: page_id, in: query, required: true, schema: {type: string}}
        - &comments-page-size {name: page_size, in: query, description: Results per page; 100 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &start-cursor {name: start_cursor, in: query, description: The previous page's `next_cursor`., schema: {type: string}}
      x-reply: next_cursor, results(id, discussion_id, created_time, created_by.id, rich_text:untagged)
    post:
      operationId: CreateComment
      summary: Comment on a page, or reply in a discussion
      tags: [comments]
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
                page_id: {type: string}
                discussion_id: {type: string, description: "In place of `page_id`, to reply."}
      x-send: {$merge: $rest, parent: {page_id: $page_id}}
      x-reply: id, discussion_id, created_time, created_by.id, rich_text:untagged

  /users:
    get:
      operationId: ListUsers
      summary: List the people in the workspace
      tags: [users]
      parameters: [*comments-page-size, *start-cursor]
      x-reply: next_cursor, results(id, type, name, person.email)

  /users/me:
    get:
      operationId: GetIdentity
      summary: Get the integration and its workspace
      tags: [users]
      x-reply: id, name, bot(workspace_name, owner(type, user(id, name)))

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-client-auth: basic
      flows:
        authorizationCode:
          authorizationUrl: https://api.notion.com/v1/oauth/authorize?owner=user
          tokenUrl: https://api.notion.com/v1/oauth/token
          scopes: {}
    token: {type: http, scheme: bearer, description: An internal integration's secret. Share each page with the integration.}
