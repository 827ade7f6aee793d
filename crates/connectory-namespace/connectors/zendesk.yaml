openapi: "3.1.0"
info:
  title: Zendesk
  version: "2"
  description: Find, open, answer and solve Zendesk Support tickets, and search users and help articles.
  x-publisher: Connectory
  x-brand-color: "#03363d"
  x-category: Support and incidents
  x-register:
    steps: In Admin Center, open Apps and integrations, APIs, OAuth clients, and add a confidential client. Its identifier is the client id.
servers:
  - url: https://{subdomain}.zendesk.com/api/v2
    variables: {subdomain: {description: The first part of the account's host name.}}
security: [{oauth: []}, {token: []}, {api_token: []}]
x-probe: ListGroups

paths:
  /search:
    get:
      operationId: Search
      summary: Search tickets, users or organizations
      description: A change takes about a minute to be found.
      tags: [tickets]
      security: &may-read [{oauth: [read]}, {token: []}, {api_token: []}]
      parameters:
        - {name: query, in: query, required: true, description: Such as `type:ticket status<solved priority:urgent printer`., schema: {type: string}}
        - {name: sort_by, in: query, schema: {type: string, enum: [updated_at, created_at, priority, status]}}
        - {name: sort_order, in: query, schema: {type: string, enum: [asc, desc]}}
        - &per-page {name: per_page, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &page {name: page, in: query, x-from-link: /next_page, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
      x-query: {per_page: 25}
      x-reply: >-
        count, results(result_type, id, subject, status, priority, type, requester_id, assignee_id, group_id,
        organization_id, tags, created_at, updated_at, name, email)

  /tickets:
    post:
      operationId: CreateTicket
      summary: Open a ticket
      tags: [tickets]
      security: &may-tickets-write [{oauth: [tickets:write]}, {token: []}, {api_token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject, text]
              additionalProperties: false
              properties:
                subject: {type: string}
                text: {type: string, description: The first comment.}
                public: {type: boolean, description: Whether the requester sees it; true unless given.}
                requester:
                  type: object
                  required: [email]
                  additionalProperties: false
                  properties: {email: {type: string}, name: {type: string, description: Needed for someone new.}}
                  description: The user unless given.
                priority: {type: string, enum: [low, normal, high, urgent]}
                type: {type: string, enum: [question, incident, problem, task]}
                assignee_id: {type: integer}
                group_id: {type: integer}
                tags: {type: array, items: {type: string}, description: Replaces all its tags.}
                custom_fields: &custom-fields
                  type: array
                  items:
                    type: object
                    required: [id, value]
                    additionalProperties: false
                    properties: {id: {type: integer, description: From ListTicketFields.}, value: {}}
                uploads: {type: array, items: {type: string}, description: Tokens from UploadFile.}
      x-send: {ticket: {$merge: $rest, comment: {body: $text, public: $public, uploads: $uploads}}}
      x-reply: &ticket-reply >-
        ticket(id, subject, status, priority, type, requester_id, assignee_id, group_id, organization_id, tags,
        created_at, updated_at, description, via.channel, custom_fields, due_at, satisfaction_rating)

  /tickets/{ticket_id}:
    get:
      operationId: GetTicket
      summary: Get a ticket
      tags: [tickets]
      security: *may-read
      parameters:
        - &ticket-id {name: ticket_id, in: path, required: true, schema: {type: integer}}
      x-reply: *ticket-reply
    put:
      operationId: UpdateTicket
      summary: Change, assign or solve a ticket
      tags: [tickets]
      security: *may-tickets-write
      parameters: [*ticket-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                status: {type: string, enum: [open, pending, hold, solved]}
                subject: {type: string}
                priority: {type: string, enum: [low, normal, high, urgent]}
                type: {type: string, enum: [question, incident, problem, task]}
                assignee_id: {type: integer}
                group_id: {type: integer}
                tags: {type: array, items: {type: string}, description: Replaces all its tags.}
                custom_fields: *custom-fields
      x-send: {ticket: $}
      x-reply: *ticket-reply

  "/tickets/{ticket_id}#comment":
    put:
      operationId: CommentOnTicket
      summary: Answer a ticket, or add an internal note
      tags: [tickets]
      security: *may-tickets-write
      parameters: [*ticket-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text, public]
              additionalProperties: false
              properties:
                text: {type: string}
                public: {type: boolean, description: True sends it to the requester. False makes it an internal note.}
                status: {type: string, enum: [open, pending, hold, solved]}
                uploads: {type: array, items: {type: string}, description: Tokens from UploadFile.}
      x-send: {ticket: {status: $status, comment: {body: $text, public: $public, uploads: $uploads}}}
      x-reply: ticket(id, subject, status, priority, type, requester_id, assignee_id, group_id, organization_id, tags, created_at, updated_at)

  /tickets/{ticket_id}/comments:
    get:
      operationId: ListComments
      summary: Read a ticket's conversation
      tags: [tickets]
      security: *may-read
      parameters:
        - *ticket-id
        - {name: sort, in: query, description: Oldest first unless given., schema: {type: string, enum: [created_at, "-created_at"]}}
        - &size {name: "page[size]", x-name: size, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &after {name: "page[after]", x-name: after, in: query, description: "The previous page's `meta.after_cursor`, if `meta.has_more`.", schema: {type: string}}
      x-query: {"page[size]": 25}
      x-reply: meta(has_more, after_cursor), comments(id, author_id, public, created_at, body, attachments(file_name, content_type, size, content_url))

  /uploads:
    post:
      operationId: UploadFile
      summary: Upload a file, to attach it to a comment
      tags: [tickets]
      security: [{oauth: [write]}, {token: []}, {api_token: []}]
      parameters:
        - {name: filename, in: query, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      x-reply: upload(token, attachment(file_name, size))

  /ticket_fields:
    get:
      operationId: ListTicketFields
      summary: List tickets' fields and their allowed values
      tags: [tickets]
      security: *may-read
      parameters: [*size, *after]
      x-query: {"page[size]": 25}
      x-reply: meta(has_more, after_cursor), ticket_fields(id, title, type, active, required, custom_field_options(name, value))

  /views:
    get:
      operationId: ListViews
      summary: List views, which are saved queues of tickets
      tags: [tickets]
      security: *may-read
      parameters: [*size, *after]
      x-query: {"page[size]": 25, active: true}
      x-reply: meta(has_more, after_cursor), views(id, title, description)

  /views/{view_id}/tickets:
    get:
      operationId: ListViewTickets
      summary: List the tickets in a view
      tags: [tickets]
      security: *may-read
      parameters:
        - {name: view_id, in: path, required: true, schema: {type: integer}}
        - *size
        - *after
      x-query: {"page[size]": 25}
      x-reply: &view-tickets-reply >-
        meta(has_more, after_cursor), tickets(id, subject, status, priority, type, requester_id, assignee_id, group_id,
        organization_id, tags, created_at, updated_at)

  /users/me:
    get:
      operationId: GetCurrentUser
      summary: Get the signed-in user
      tags: [people]
      security: *may-read
      x-reply: &current-user-reply user(id, name, email, role, organization_id, phone, time_zone, suspended)

  /users/{user_id}:
    get:
      operationId: GetUser
      summary: Get a user
      tags: [people]
      security: *may-read
      parameters:
        - &user-id {name: user_id, in: path, required: true, schema: {type: integer}}
      x-reply: *current-user-reply

  /users/search:
    get:
      operationId: SearchUsers
      summary: Find users by name or address
      tags: [people]
      security: *may-read
      parameters:
        - &query {name: query, in: query, required: true, schema: {type: string}}
        - *per-page
        - *page
      x-query: {per_page: 25}
      x-reply: count, users(id, name, email, role, organization_id, phone, time_zone, suspended)

  /users/{user_id}/tickets/requested:
    get:
      operationId: ListUserTickets
      summary: List the tickets that a user asked for
      tags: [people]
      security: *may-read
      parameters: [*user-id, *size, *after]
      x-query: {"page[size]": 25}
      x-reply: *view-tickets-reply

  /organizations/{organization_id}:
    get:
      operationId: GetOrganization
      summary: Get an organization
      tags: [people]
      security: *may-read
      parameters:
        - {name: organization_id, in: path, required: true, schema: {type: integer}}
      x-reply: organization(id, name, domain_names, details, notes, tags, organization_fields)

  /groups:
    get:
      operationId: ListGroups
      summary: List groups of agents
      tags: [people]
      security: *may-read
      parameters: [*size, *after]
      x-query: {"page[size]": 25}
      x-reply: meta(has_more, after_cursor), groups(id, name, description)

  /help_center/articles/search:
    get:
      operationId: SearchArticles
      summary: Search help articles
      tags: [help center]
      security: *may-read
      parameters: [*query, *per-page, *page]
      x-query: {per_page: 25}
      x-reply: count, results(id, title, snippet:html, html_url, locale)

  /help_center/articles/{article_id}:
    get:
      operationId: GetArticle
      summary: Read a help article
      tags: [help center]
      security: *may-read
      parameters:
        - {name: article_id, in: path, required: true, schema: {type: integer}}
      x-reply: article(id, title, body:html, html_url, updated_at)

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [read, tickets:write, write]
      flows:
        authorizationCode:
          authorizationUrl: /oauth/authorizations/new
          tokenUrl: /oauth/tokens
          scopes:
            read: Read what the user can.
            tickets:write: Create and change tickets.
            write: Upload files, and change whatever the user can.
    token: {type: http, scheme: bearer, description: An OAuth access token.}
    api_token: {type: http, scheme: basic, description: "`EMAIL/token` as the user name, and an API token as the password."}
