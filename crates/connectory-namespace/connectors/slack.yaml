openapi: 3.0.3
info:
  title: Slack
  version: "1"
  description: Send, read and search messages, and find the channels and people of a Slack workspace.
  x-publisher: Connectory
  x-brand-color: "#4a154b"
  x-category: Chat
  x-register:
    url: https://api.slack.com/apps
    steps: Create an app. Under OAuth & Permissions, add the redirect URI, and the scopes as user token scopes.
servers: [{url: "https://slack.com/api"}]
security: [{oauth: []}, {token: []}]
x-probe: GetIdentity
# Slack reports a failure with status 200.
x-failure-when:
  pointer: /ok
  equals: false
  message: /error
  codes:
    account_inactive: unauthorized
    invalid_auth: unauthorized
    not_authed: unauthorized
    token_expired: unauthorized
    token_revoked: unauthorized
    access_denied: forbidden
    cant_delete_message: forbidden
    cant_update_message: forbidden
    missing_scope: forbidden
    no_permission: forbidden
    not_allowed_token_type: forbidden
    not_in_channel: forbidden
    restricted_action: forbidden
    channel_not_found: not_found
    file_not_found: not_found
    message_not_found: not_found
    thread_not_found: not_found
    user_not_found: not_found
    users_not_found: not_found
    rate_limited: throttled
    ratelimited: throttled

paths:
  /auth.test:
    get:
      operationId: GetIdentity
      summary: Get the signed-in user and workspace
      tags: [users]
      security: &may-users-read [{oauth: [users:read]}, {token: []}]
      responses: {"200": {$ref: "#/components/responses/Identity"}}

  /chat.postMessage:
    post:
      operationId: SendMessage
      summary: Send a message
      description: Posts to a channel, to a person or in a thread.
      tags: [messages]
      security: &may-chat-write [{oauth: [chat:write]}, {token: []}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, text]
              properties:
                channel: &recipient {type: string, description: "A channel's id or name, or a user's id."}
                text: &text {type: string, description: "Slack's markup: `*bold*`, `_italic_`, `<@USER_ID>`, `<URL|label>`."}
                thread_ts: &thread {type: string, description: The `ts` of the message to reply to.}
                reply_broadcast: {type: boolean, description: Show the reply in the channel too.}
                blocks: &blocks {type: string, description: "Block Kit blocks, as a JSON array. `text` is then the notification."}
                unfurl_links: {type: boolean, description: Show previews of links.}
      responses: {"200": {$ref: "#/components/responses/Posted"}}

  /chat.scheduleMessage:
    post:
      operationId: ScheduleMessage
      summary: Schedule a message for later
      tags: [messages]
      security: *may-chat-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, text, post_at]
              properties:
                channel: *recipient
                text: *text
                post_at: {type: integer, description: "Unix time in seconds, at most 120 days ahead."}
                thread_ts: *thread
      responses: {"200": {$ref: "#/components/responses/Scheduled"}}

  /chat.update:
    post:
      operationId: UpdateMessage
      summary: Edit a message
      tags: [messages]
      security: *may-chat-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, ts, text]
              properties:
                channel: &channel-id {type: string, description: "A channel's id, not its name."}
                ts: &ts {type: string, description: "The message's `ts`, such as 1700000000.000100."}
                text: *text
                blocks: *blocks
      responses: {"200": {$ref: "#/components/responses/Posted"}}

  /chat.delete:
    post:
      operationId: DeleteMessage
      summary: Delete a message
      tags: [messages]
      security: *may-chat-write
      x-effect: destructive
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, ts]
              properties: {channel: *channel-id, ts: *ts}
      responses: {"200": {$ref: "#/components/responses/Done"}}

  /chat.getPermalink:
    get:
      operationId: GetPermalink
      summary: Get a link to a message
      tags: [messages]
      security: &may-channels-read [{oauth: [channels:read, groups:read]}, {token: []}]
      parameters:
        - &channel {name: channel, in: query, required: true, schema: *channel-id}
        - {name: message_ts, in: query, required: true, schema: *ts}
      responses: {"200": {$ref: "#/components/responses/Permalink"}}

  /reactions.add:
    post:
      operationId: AddReaction
      summary: React to a message with an emoji
      tags: [messages]
      security: [{oauth: [reactions:write]}, {token: []}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, timestamp, name]
              properties:
                channel: *channel-id
                timestamp: *ts
                name: {type: string, description: "The emoji's name without colons, such as thumbsup."}
      responses: {"200": {$ref: "#/components/responses/Done"}}

  /search.messages:
    get:
      operationId: SearchMessages
      summary: Search messages
      description: Works for a user's token, not for a bot's.
      tags: [messages]
      security: [{oauth: [search:read]}, {token: []}]
      parameters:
        - {name: query, in: query, required: true, description: "Words and modifiers, such as `outage in:#ops after:2025-01-31`.", schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [score, timestamp]}}
        - {name: count, in: query, description: Results per page., schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: page, in: query, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
      responses: {"200": {$ref: "#/components/responses/MessageSearch"}}

  /conversations.list:
    get:
      operationId: ListChannels
      summary: List channels
      tags: [channels]
      security: *may-channels-read
      parameters:
        - name: types
          in: query
          explode: false
          description: Public channels unless given. `im` and `mpim` are direct messages.
          schema: {type: array, items: {type: string, enum: [public_channel, private_channel, im, mpim]}}
        - {name: exclude_archived, in: query, schema: {type: boolean}}
        - &limit {name: limit, in: query, description: Results per page., schema: {type: integer, minimum: 1, maximum: 999}}
        - &cursor {name: cursor, in: query, description: The previous page's `response_metadata.next_cursor`., schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Channels"}}

  /conversations.info:
    get:
      operationId: GetChannel
      summary: Get a channel
      tags: [channels]
      security: *may-channels-read
      parameters: [*channel]
      responses: {"200": {$ref: "#/components/responses/OneChannel"}}

  /conversations.history:
    get:
      operationId: ListMessages
      summary: Read a channel's messages
      description: Newest first, without the replies in threads.
      tags: [messages]
      security: &may-channels-history [{oauth: [channels:history, groups:history]}, {token: []}]
      parameters:
        - *channel
        - {name: oldest, in: query, description: Only after this `ts` or Unix time., schema: {type: string}}
        - {name: latest, in: query, description: Only before this `ts` or Unix time., schema: {type: string}}
        - *limit
        - *cursor
      responses: {"200": {$ref: "#/components/responses/Messages"}}

  /conversations.replies:
    get:
      operationId: ListReplies
      summary: Read a thread
      tags: [messages]
      security: *may-channels-history
      parameters:
        - *channel
        - {name: ts, in: query, required: true, description: The `ts` of the thread's first message., schema: {type: string}}
        - *limit
        - *cursor
      responses: {"200": {$ref: "#/components/responses/Messages"}}

  /conversations.members:
    get:
      operationId: ListChannelMembers
      summary: List the user ids of a channel's members
      tags: [channels]
      security: *may-channels-read
      parameters: [*channel, *limit, *cursor]
      responses: {"200": {$ref: "#/components/responses/Members"}}

  /conversations.create:
    post:
      operationId: CreateChannel
      summary: Create a channel
      tags: [channels]
      security: &may-channels-write [{oauth: [channels:write]}, {token: []}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, maxLength: 80, description: "Lower-case letters, digits, hyphens and underscores."}
                is_private: {type: boolean}
      responses: {"200": {$ref: "#/components/responses/OneChannel"}}

  /conversations.join:
    post:
      operationId: JoinChannel
      summary: Join a public channel
      tags: [channels]
      security: *may-channels-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel]
              properties: {channel: *channel-id}
      responses: {"200": {$ref: "#/components/responses/OneChannel"}}

  /conversations.invite:
    post:
      operationId: InviteToChannel
      summary: Invite people to a channel
      tags: [channels]
      security: *may-channels-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, users]
              properties:
                channel: *channel-id
                users: {type: string, description: "User ids, separated by commas."}
      responses: {"200": {$ref: "#/components/responses/OneChannel"}}

  /conversations.setTopic:
    post:
      operationId: SetChannelTopic
      summary: Set a channel's topic
      tags: [channels]
      security: *may-channels-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [channel, topic]
              properties:
                channel: *channel-id
                topic: {type: string, maxLength: 250}
      responses: {"200": {$ref: "#/components/responses/OneChannel"}}

  /users.list:
    get:
      operationId: ListUsers
      summary: List the people in the workspace
      tags: [users]
      security: *may-users-read
      parameters: [*limit, *cursor]
      responses: {"200": {$ref: "#/components/responses/Users"}}

  /users.info:
    get:
      operationId: GetUser
      summary: Get a person's profile
      tags: [users]
      security: *may-users-read
      parameters:
        - {name: user, in: query, required: true, description: A user's id., schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/OneUser"}}

  /users.lookupByEmail:
    get:
      operationId: FindUserByEmail
      summary: Find a person by email address
      tags: [users]
      security: [{oauth: [users:read.email, users:read]}, {token: []}]
      parameters:
        - {name: email, in: query, required: true, schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/OneUser"}}

  /files.list:
    get:
      operationId: ListFiles
      summary: List files, newest first
      tags: [files]
      security: &may-files-read [{oauth: [files:read]}, {token: []}]
      parameters:
        - {name: channel, in: query, description: A channel's id., schema: {type: string}}
        - {name: user, in: query, description: A user's id., schema: {type: string}}
        - {name: count, in: query, description: Results per page; 20 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &page {name: page, in: query, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
      x-query: {count: 20}
      x-reply: paging, files(id, name, title, mimetype, size, user, created, channels, permalink, url_private_download)
      responses: {"200": {description: Success.}}

  /search.files:
    get:
      operationId: SearchFiles
      summary: Search files
      description: Works for a user's token, not for a bot's.
      tags: [files]
      security: [{oauth: [search:read]}, {token: []}]
      parameters:
        - {name: query, in: query, required: true, schema: {type: string}}
        - {name: count, in: query, description: Results per page., schema: {type: integer, minimum: 1, maximum: 100}}
        - *page
      x-reply: files(paging, matches(id, name, title, mimetype, size, user, created, channels, permalink, url_private_download))
      responses: {"200": {description: Success.}}

  /files.info:
    get:
      operationId: GetFile
      summary: Get a file's details
      tags: [files]
      security: *may-files-read
      parameters:
        - {name: file, in: query, required: true, description: The file's id., schema: {type: string}}
      x-reply: file(id, name, title, mimetype, size, user, created, channels, permalink, url_private_download)
      responses: {"200": {description: Success.}}

  /files-pri/{path}:
    get:
      operationId: DownloadFile
      summary: Download a file
      tags: [files]
      security: *may-files-read
      parameters:
        - {name: path, in: path, required: true, x-multi-segment: true, description: What follows `/files-pri/` in the file's `url_private_download`., schema: {type: string}}
      servers: [{url: https://files.slack.com}]
      x-failure-when: {}
      responses: {"200": {description: Success.}}

  /files.getUploadURLExternal:
    post:
      operationId: StartUpload
      summary: Start to upload a file
      description: "The first of three steps: UploadFileContent and FinishUpload follow."
      tags: [files]
      security: &may-files-write [{oauth: [files:write]}, {token: []}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [filename, length]
              additionalProperties: false
              properties: {filename: {type: string}, length: {type: integer, minimum: 1, description: The file's size in bytes.}}
      responses: {"200": {description: Success.}}

  /upload/v1/{ticket}:
    post:
      operationId: UploadFileContent
      summary: Send the content of a file that StartUpload began
      tags: [files]
      security: *may-files-write
      parameters:
        - {name: ticket, in: path, required: true, description: What follows `/upload/v1/` in the `upload_url` from StartUpload., schema: {type: string}}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      servers: [{url: https://files.slack.com}]
      responses: {"200": {description: Success.}}

  /files.completeUploadExternal:
    post:
      operationId: FinishUpload
      summary: Finish an upload, and share the file in a channel
      tags: [files]
      security: *may-files-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [files]
              additionalProperties: false
              properties:
                files:
                  type: array
                  items:
                    type: object
                    required: [id]
                    additionalProperties: false
                    properties: {id: {type: string, description: The `file_id` from StartUpload.}, title: {type: string}}
                channel_id: {type: string, description: "Without one, the file stays private."}
                thread_ts: {type: string, description: The `ts` of the message to reply to.}
                initial_comment: {type: string, description: A message to go with it.}
            encoding: {files: {contentType: application/json}}
      x-reply: files(id, name, title, mimetype, size, user, created, channels, permalink, url_private_download)
      responses: {"200": {description: Success.}}

  /files.delete:
    post:
      operationId: DeleteFile
      summary: Delete a file
      tags: [files]
      x-effect: destructive
      security: *may-files-write
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [file]
              additionalProperties: false
              properties: {file: {type: string, description: The file's id.}}
      responses: {"200": {description: Success.}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-scope-separator: ","
      x-default-scopes:
        [chat:write, reactions:write, search:read, users:read, users:read.email,
         channels:read, channels:history, channels:write, groups:read, groups:history, files:read, files:write]
      flows:
        # These endpoints give each person a token of their own. Those under /oauth/v2 install a
        # bot, whose one token the whole workspace shares.
        authorizationCode:
          authorizationUrl: https://slack.com/oauth/v2_user/authorize
          tokenUrl: https://slack.com/api/oauth.v2.user.access
          scopes:
            chat:write: Send, edit and delete the user's messages.
            reactions:write: React to messages.
            search:read: Search messages.
            files:read: List and download files.
            files:write: Upload and delete files.
            users:read: See people's profiles.
            users:read.email: See people's email addresses.
            channels:read: List public channels.
            channels:history: Read public channels.
            channels:write: Create, join and change public channels.
            groups:read: List the user's private channels.
            groups:history: Read the user's private channels.
            groups:write: Create and change private channels.
            im:read: List direct messages.
            im:history: Read direct messages.
            mpim:read: List group direct messages.
            mpim:history: Read group direct messages.
    token:
      type: http
      scheme: bearer
      description: A bot token (xoxb-) or user token (xoxp-), from the app's OAuth & Permissions page.

  responses:
    Done:
      description: It is done.
      content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}}}}}
    Identity:
      description: The user and workspace.
      content: {application/json: {schema: {type: object, properties: {user: {type: string}, user_id: {type: string}, team: {type: string}, team_id: {type: string}, url: {type: string}}}}}
    Posted:
      description: The message.
      content: {application/json: {schema: {type: object, properties: {channel: {type: string}, ts: {type: string}, message: {$ref: "#/components/schemas/Message"}}}}}
    Scheduled:
      description: The scheduled message.
      content: {application/json: {schema: {type: object, properties: {channel: {type: string}, scheduled_message_id: {type: string}, post_at: {type: integer}}}}}
    Permalink:
      description: The link.
      content: {application/json: {schema: {type: object, properties: {permalink: {type: string}}}}}
    Messages:
      description: The messages.
      content: {application/json: {schema: {type: object, properties: {messages: {type: array, items: {$ref: "#/components/schemas/Message"}}, response_metadata: {$ref: "#/components/schemas/Paging"}}}}}
    MessageSearch:
      description: The matches.
      content: {application/json: {schema: {type: object, properties: {messages: {$ref: "#/components/schemas/Matches"}}}}}
    OneChannel:
      description: The channel.
      content: {application/json: {schema: {type: object, properties: {channel: {$ref: "#/components/schemas/Channel"}}}}}
    Channels:
      description: The channels.
      content: {application/json: {schema: {type: object, properties: {channels: {type: array, items: {$ref: "#/components/schemas/Channel"}}, response_metadata: {$ref: "#/components/schemas/Paging"}}}}}
    Members:
      description: The user ids.
      content: {application/json: {schema: {type: object, properties: {members: {type: array, items: {type: string}}, response_metadata: {$ref: "#/components/schemas/Paging"}}}}}
    OneUser:
      description: The user.
      content: {application/json: {schema: {type: object, properties: {user: {$ref: "#/components/schemas/User"}}}}}
    Users:
      description: The users.
      content: {application/json: {schema: {type: object, properties: {members: {type: array, items: {$ref: "#/components/schemas/User"}}, response_metadata: {$ref: "#/components/schemas/Paging"}}}}}

  schemas:
    Message:
      type: object
      properties:
        ts: {type: string}
        user: {type: string}
        text: {type: string}
        thread_ts: {type: string}
        reply_count: {type: integer}
    Matches:
      type: object
      properties:
        total: {type: integer}
        matches: {type: array, items: {$ref: "#/components/schemas/Message"}}
    Channel:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        is_private: {type: boolean}
        is_archived: {type: boolean}
        num_members: {type: integer}
        topic: {type: object, properties: {value: {type: string}}}
    User:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        real_name: {type: string}
        is_bot: {type: boolean}
        profile: {type: object, properties: {email: {type: string}, title: {type: string}}}
    Paging:
      type: object
      properties:
        next_cursor: {type: string}
