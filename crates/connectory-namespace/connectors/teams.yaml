openapi: "3.1.0"
info:
  title: Microsoft Teams
  version: "1.0"
  description: Find teams, channels and chats; read, search, post and reply to messages; make meetings.
  x-publisher: Connectory
  x-brand-color: "#5059c9"
  x-category: Chat
  x-register:
    url: "https://entra.microsoft.com/#view/Microsoft_AAD_RegisteredApps/ApplicationsListBlade"
    steps: Add a registration with a redirect URI of the platform Web, a client secret, and the scopes as delegated permissions of Microsoft Graph.
servers:
  - url: https://graph.microsoft.com/v1.0
    variables:
      tenant: {x-oauth: true, default: organizations, description: Your Microsoft Entra tenant's id. A single-tenant app needs it.}
security: [{oauth: []}, {token: []}]
x-probe: GetProfile

paths:
  /me:
    get:
      operationId: GetProfile
      summary: Get the signed-in user
      tags: [people]
      security: [{oauth: [User.Read]}, {token: []}]
      x-reply: id, displayName, mail, userPrincipalName, jobTitle

  /users:
    get:
      operationId: FindPeople
      summary: Find people by name or address
      tags: [people]
      security: [{oauth: [User.ReadBasic.All]}, {token: []}]
      parameters:
        - {name: $search, x-name: search, in: query, required: true, description: 'A field and words, inside double quotes: `"displayName:ana"` or `"mail:ana@"`.', schema: {type: string}}
        - {name: $top, x-name: top, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &skiptoken {name: $skiptoken, x-name: skiptoken, in: query, x-from-link: /@odata.nextLink, description: From the previous page's `next_page`., schema: {type: string}}
      x-query: {$top: 25}
      x-headers: {ConsistencyLevel: eventual}
      x-reply: value(id, displayName, mail, userPrincipalName, jobTitle)

  /users/{userId}/presence:
    get:
      operationId: GetPresence
      summary: See whether a person is available
      tags: [people]
      security: [{oauth: [Presence.Read.All]}, {token: []}]
      parameters:
        - {name: userId, in: path, required: true, description: A person's id., schema: {type: string}}
      x-reply: id, availability, activity

  /me/joinedTeams:
    get:
      operationId: ListTeams
      summary: List the user's teams
      tags: [channels]
      security: [{oauth: [Team.ReadBasic.All]}, {token: []}]
      parameters: [*skiptoken]
      x-reply: value(id, displayName, description, isArchived)

  /teams/{teamId}/members:
    get:
      operationId: ListTeamMembers
      summary: List a team's members
      tags: [channels]
      security: [{oauth: [TeamMember.Read.All]}, {token: []}]
      parameters:
        - &team-id {name: teamId, in: path, required: true, description: From ListTeams., schema: {type: string}}
        - {name: $top, x-name: top, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 999}}
        - *skiptoken
      x-query: {$top: 25}
      x-reply: value(userId, displayName, email, roles)

  /teams/{teamId}/channels:
    get:
      operationId: ListChannels
      summary: List a team's channels
      tags: [channels]
      security: [{oauth: [Channel.ReadBasic.All]}, {token: []}]
      parameters: [*team-id, *skiptoken]
      x-reply: value(id, displayName, description, membershipType, webUrl)

  /teams/{teamId}/channels/{channelId}/messages:
    get:
      operationId: ListChannelMessages
      summary: Read a channel's messages
      description: The most recently active thread comes first, without its replies.
      tags: [channels]
      security: &may-channel-message-read-all [{oauth: [ChannelMessage.Read.All]}, {token: []}]
      parameters:
        - *team-id
        - &channel-id {name: channelId, in: path, required: true, description: From ListChannels., schema: {type: string}}
        - &top {name: $top, x-name: top, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 50}}
        - *skiptoken
      x-query: {$top: 25}
      x-reply: &channel-messages-reply >-
        value(id, replyToId, messageType, createdDateTime, deletedDateTime, from(user(id, displayName),
        application.displayName), subject, body.content:html, attachments(name, contentType, contentUrl), webUrl)
    post:
      operationId: PostChannelMessage
      summary: Post a message in a channel
      tags: [channels]
      security: &may-channel-message-send [{oauth: [ChannelMessage.Send]}, {token: []}]
      parameters: [*team-id, *channel-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {type: string, description: Markdown.}
                importance: {type: string, enum: [normal, high, urgent]}
                subject: {type: string}
      x-send: &channel-message-body {$merge: $rest, body: {contentType: html, content: $text | html}}
      x-reply: &channel-message-reply >-
        id, replyToId, messageType, createdDateTime, deletedDateTime, from(user(id, displayName),
        application.displayName), subject, body.content:html, attachments(name, contentType, contentUrl), webUrl

  /teams/{teamId}/channels/{channelId}/messages/{messageId}:
    get:
      operationId: GetChannelMessage
      summary: Read one of a channel's messages
      tags: [channels]
      security: *may-channel-message-read-all
      parameters:
        - *team-id
        - *channel-id
        - &message-id {name: messageId, in: path, required: true, description: The id of a thread's first message., schema: {type: string}}
      x-reply: *channel-message-reply

  /teams/{teamId}/channels/{channelId}/messages/{messageId}/replies:
    get:
      operationId: ListReplies
      summary: Read the replies to a message in a channel
      tags: [channels]
      security: *may-channel-message-read-all
      parameters: [*team-id, *channel-id, *message-id, *top, *skiptoken]
      x-query: {$top: 25}
      x-reply: *channel-messages-reply
    post:
      operationId: ReplyToMessage
      summary: Reply to a message in a channel
      tags: [channels]
      security: *may-channel-message-send
      parameters: [*team-id, *channel-id, *message-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties: &to-message-fields {text: {type: string, description: Markdown.}, importance: {type: string, enum: [normal, high, urgent]}}
      x-send: *channel-message-body
      x-reply: *channel-message-reply

  /search/query:
    post:
      operationId: SearchMessages
      summary: Search messages in chats and channels
      tags: [channels]
      x-effect: read
      security: [{oauth: [Chat.Read, ChannelMessage.Read.All]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              additionalProperties: false
              properties:
                query: {type: string, description: "Words and KQL, such as `outage from:ana sent>2025-01-31`."}
                from: {type: integer, minimum: 0, description: How many results to skip.}
                size: {type: integer, minimum: 1, maximum: 25, description: Results per page; 25 unless given.}
      x-send: {requests: [{entityTypes: [chatMessage], query: {queryString: $query}, from: $from, size: $size}]}
      x-reply: >-
        value.hitsContainers(moreResultsAvailable, hits(summary:html, resource(id, createdDateTime, from, subject,
        chatId, channelIdentity, webLink)))

  /me/chats:
    get:
      operationId: ListChats
      summary: List the user's chats
      description: The most recently active comes first.
      tags: [chats]
      security: &may-chat-read [{oauth: [Chat.Read]}, {token: []}]
      parameters: [*top, *skiptoken]
      x-query: {$top: 25, $expand: members, $orderby: lastMessagePreview/createdDateTime desc}
      x-reply: value(id, topic, chatType, webUrl, members(userId, displayName, email))

  /chats:
    post:
      operationId: CreateChat
      summary: Start a chat
      description: If two people have one already, that is returned.
      tags: [chats]
      security: [{oauth: [Chat.Create]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [chatType, members]
              additionalProperties: false
              properties:
                chatType: {type: string, enum: [oneOnOne, group]}
                members:
                  type: array
                  items: {type: string, pattern: "^https://graph\\.microsoft\\.com/v1\\.0/users/[^/]+$"}
                  description: Everyone in it, the user included, each as `https://graph.microsoft.com/v1.0/users/ID`.
                topic: {type: string, description: For a group.}
      x-send:
        $merge: $rest
        members: {$each: $members, "@odata.type": "#microsoft.graph.aadUserConversationMember", roles: [owner], user@odata.bind: $}
      x-reply: id, topic, chatType, webUrl

  /chats/{chatId}/messages:
    get:
      operationId: ListChatMessages
      summary: Read a chat's messages
      description: Newest first.
      tags: [chats]
      security: *may-chat-read
      parameters:
        - &chat-id {name: chatId, in: path, required: true, description: From ListChats., schema: {type: string}}
        - *top
        - *skiptoken
      x-query: {$top: 25, $orderby: createdDateTime desc}
      x-reply: *channel-messages-reply
    post:
      operationId: SendChatMessage
      summary: Send a message in a chat
      tags: [chats]
      security: [{oauth: [ChatMessage.Send]}, {token: []}]
      parameters: [*chat-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties: *to-message-fields
      x-send: *channel-message-body
      x-reply: *channel-message-reply

  /me/events:
    post:
      operationId: ScheduleMeeting
      summary: Schedule a Teams meeting and invite people
      description: It goes in the calendar, and each attendee is sent an invitation.
      tags: [meetings]
      security: [{oauth: [Calendars.ReadWrite]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject, start, end, timeZone]
              additionalProperties: false
              properties:
                subject: {type: string}
                start: {type: string, description: "Without an offset: 2025-03-01T09:30:00."}
                end: {type: string}
                timeZone: {type: string, description: Such as UTC or Europe/Berlin.}
                attendees: {type: array, items: {type: string}, description: Email addresses.}
                agenda: {type: string, description: Markdown.}
      x-send:
        subject: $subject
        start: {dateTime: $start, timeZone: $timeZone}
        end: {dateTime: $end, timeZone: $timeZone}
        attendees: {$each: $attendees, type: required, emailAddress: {address: $}}
        body: {contentType: html, content: $agenda | html}
        isOnlineMeeting: true
        onlineMeetingProvider: teamsForBusiness
      x-reply: id, subject, start, end, onlineMeeting.joinUrl, webLink

  /me/onlineMeetings:
    post:
      operationId: CreateMeetingLink
      summary: Make a link to a Teams meeting
      description: Nobody is invited, and it is in no calendar.
      tags: [meetings]
      security: [{oauth: [OnlineMeetings.ReadWrite]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject]
              additionalProperties: false
              properties:
                subject: {type: string}
                startDateTime: {type: string, format: date-time}
                endDateTime: {type: string, format: date-time}
      x-reply: id, subject, startDateTime, endDateTime, joinWebUrl

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, User.Read, User.ReadBasic.All, Presence.Read.All, Team.ReadBasic.All, TeamMember.Read.All, Channel.ReadBasic.All, ChannelMessage.Read.All, ChannelMessage.Send, Chat.Read, Chat.Create, ChatMessage.Send, Calendars.ReadWrite, OnlineMeetings.ReadWrite]
      x-always-scopes: [offline_access, User.Read]
      flows:
        authorizationCode:
          authorizationUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes:
            offline_access: Stay connected after the first hour.
            User.Read: See who the user is.
            User.ReadBasic.All: Find people.
            Team.ReadBasic.All: List teams.
            TeamMember.Read.All: List a team's members. An admin must consent.
            Channel.ReadBasic.All: List channels.
            ChannelMessage.Read.All: Read channels. An admin must consent.
            ChannelMessage.Send: Post in channels.
            Chat.Read: Read chats.
            Chat.Create: Start chats.
            ChatMessage.Send: Send chat messages.
            Presence.Read.All: See who is available.
            OnlineMeetings.ReadWrite: Make meeting links.
            Calendars.ReadWrite: Put meetings in the calendar.
    token: {type: http, scheme: bearer, description: An access token for Microsoft Graph. It lasts about an hour.}
