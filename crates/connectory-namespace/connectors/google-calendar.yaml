openapi: "3.1.0"
info:
  title: Google Calendar
  version: v3
  description: Find free time, and read, create and change the events of Google calendars.
  x-publisher: Connectory
  x-brand-color: "#4285f4"
  x-category: Mail and calendar
  x-register:
    url: https://console.cloud.google.com/auth/clients
    steps: Enable the Google Calendar API in the project, then create a client of the type Web application. An internal app needs no review by Google.
servers: [{url: https://www.googleapis.com/calendar/v3}]
security: [{oauth: []}, {token: []}]
x-probe: ListCalendars
x-throttled-when: [rateLimitExceeded, RateLimitExceeded, dailyLimitExceeded]

paths:
  /users/me/calendarList:
    get:
      operationId: ListCalendars
      summary: List the user's calendars
      tags: [calendars]
      security: &may-calendar-readonly [{oauth: [https://www.googleapis.com/auth/calendar.readonly]}, {token: []}]
      parameters:
        - &max-results {name: maxResults, in: query, description: Results per page; 50 unless given., schema: {type: integer, minimum: 1, maximum: 250}}
        - &page-token {name: pageToken, in: query, description: The previous page's `nextPageToken`., schema: {type: string}}
      x-query: {maxResults: 50}
      x-reply: nextPageToken, items(id, summary, description, timeZone, accessRole, primary)

  /calendars/{calendarId}:
    get:
      operationId: GetCalendar
      summary: Get a calendar and its time zone
      tags: [calendars]
      security: *may-calendar-readonly
      parameters:
        - &calendar-id {name: calendarId, in: path, required: true, description: The user's own calendar unless given. A colleague's is their email address., schema: {type: string, default: primary}}
      x-reply: id, summary, description, timeZone

  /calendars:
    post:
      operationId: CreateCalendar
      summary: Create a calendar
      tags: [calendars]
      security: [{oauth: [https://www.googleapis.com/auth/calendar.calendars]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [summary]
              additionalProperties: false
              properties: {summary: {type: string, description: Its name.}, description: {type: string}, timeZone: {type: string}}
      x-reply: id, summary, description, timeZone

  /freeBusy:
    post:
      operationId: FindBusyTimes
      summary: Find when people are busy, to choose a free time for a meeting
      description: A calendar with `errors` could not be read, and is not known to be free.
      tags: [calendars]
      x-effect: read
      security: *may-calendar-readonly
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [timeMin, timeMax, calendars]
              additionalProperties: false
              properties:
                timeMin: {type: string, format: date-time}
                timeMax: {type: string, format: date-time}
                calendars: {type: array, items: {type: string}, description: "Email addresses or calendar ids, at most 50. `primary` is the user."}
                timeZone: {type: string, description: The zone of the times in the reply.}
      x-send: {$merge: $rest, items: {$each: $calendars, id: $}}
      x-reply: timeMin, timeMax, calendars

  /calendars/{calendarId}/events:
    get:
      operationId: ListEvents
      summary: List or search events
      description: Earliest first, with each occurrence of a recurring event. Give `timeMin`, or the list starts at the oldest.
      tags: [events]
      security: *may-calendar-readonly
      parameters:
        - *calendar-id
        - {name: q, in: query, description: "Words in the title, description, place or attendees.", schema: {type: string}}
        - &time-min {name: timeMin, in: query, description: Only those that end after this time., schema: {type: string, format: date-time}}
        - &time-max {name: timeMax, in: query, description: Only those that start before this time., schema: {type: string, format: date-time}}
        - &time-zone {name: timeZone, in: query, description: The zone of the times in the reply., schema: {type: string}}
        - *max-results
        - *page-token
      x-query: {maxResults: 50, singleEvents: true, orderBy: startTime}
      x-reply: &events-reply >-
        nextPageToken, timeZone, items(id, status, summary, start, end, location, organizer.email, attendees(email,
        responseStatus, self), hangoutLink, recurringEventId, htmlLink)
    post:
      operationId: CreateEvent
      summary: Create an event or meeting
      tags: [events]
      security: &may-calendar-events [{oauth: [https://www.googleapis.com/auth/calendar.events]}, {token: []}]
      parameters:
        - *calendar-id
        - &send-updates {name: sendUpdates, in: query, description: Who is sent an email; all attendees unless given., schema: {type: string, enum: [all, externalOnly, none]}}
      x-query: {sendUpdates: all, conferenceDataVersion: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [summary, start, end]
              additionalProperties: false
              properties: &event-fields
                summary: {type: string, description: The title.}
                start: &start
                  type: object
                  additionalProperties: false
                  properties:
                    dateTime: {type: string, format: date-time, description: "With an offset: 2025-03-01T09:30:00+01:00."}
                    date: {type: string, format: date, description: "In place of `dateTime`, for a whole day. An end date is exclusive."}
                    timeZone: {type: string, description: Such as Europe/Berlin. A recurring event needs it.}
                end: *start
                description: {type: string}
                location: {type: string}
                attendees:
                  type: array
                  items:
                    type: object
                    required: [email]
                    additionalProperties: false
                    properties:
                      email: {type: string}
                      optional: {type: boolean}
                      responseStatus: {type: string, enum: [needsAction, accepted, tentative, declined]}
                recurrence: {type: array, items: {type: string}, description: Such as `RRULE:FREQ=WEEKLY;COUNT=10`.}
                transparency: {type: string, enum: [opaque, transparent], description: "`transparent` leaves the time free."}
                visibility: {type: string, enum: [default, public, private]}
                meet_request_id: {type: string, description: "To add a Google Meet link, any text that is new for this event."}
      x-send: &event-body
        $merge: $rest
        conferenceData: {createRequest: {requestId: $meet_request_id, conferenceSolutionKey: {type: hangoutsMeet}}}
      x-reply: &event-reply >-
        id, status, summary, start, end, location, organizer.email, attendees(email, responseStatus, self), hangoutLink,
        recurringEventId, htmlLink, description, recurrence, transparency, visibility, attachments(title, fileUrl)

  /calendars/{calendarId}/events/{eventId}:
    get:
      operationId: GetEvent
      summary: Get an event
      tags: [events]
      security: *may-calendar-readonly
      parameters:
        - *calendar-id
        - &event-id {name: eventId, in: path, required: true, description: "The event's id, or one occurrence's.", schema: {type: string}}
      x-reply: *event-reply
    patch:
      operationId: UpdateEvent
      summary: Change or reschedule an event
      description: Changes only the fields that are given. `attendees` replaces the whole list.
      tags: [events]
      security: *may-calendar-events
      parameters: [*calendar-id, *event-id, *send-updates]
      x-query: {sendUpdates: all, conferenceDataVersion: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: *event-fields
      x-send: *event-body
      x-reply: *event-reply
    delete:
      operationId: DeleteEvent
      summary: Delete or cancel an event
      tags: [events]
      security: *may-calendar-events
      parameters: [*calendar-id, *event-id, *send-updates]
      x-query: {sendUpdates: all}

  "/calendars/{calendarId}/events/{eventId}#respond":
    patch:
      operationId: RespondToEvent
      summary: Accept or decline an invitation
      tags: [events]
      security: *may-calendar-events
      parameters: [*calendar-id, *event-id, *send-updates]
      x-query: {sendUpdates: all}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [email, responseStatus]
              additionalProperties: false
              properties:
                email: {type: string, description: "The user's own address, which `self` marks among the attendees."}
                responseStatus: {type: string, enum: [accepted, tentative, declined]}
                comment: {type: string}
      x-send: {attendeesOmitted: true, attendees: [$]}
      x-reply: &to-event-reply >-
        id, status, summary, start, end, location, organizer.email, attendees(email, responseStatus, self), hangoutLink,
        recurringEventId, htmlLink

  /calendars/{calendarId}/events/{eventId}/instances:
    get:
      operationId: ListOccurrences
      summary: List the occurrences of a recurring event
      tags: [events]
      security: *may-calendar-readonly
      parameters: [*calendar-id, *event-id, *time-min, *time-max, *time-zone, *max-results, *page-token]
      x-query: {maxResults: 50}
      x-reply: *events-reply

  /calendars/{calendarId}/events/{eventId}/move:
    post:
      operationId: MoveEvent
      summary: Move an event to another calendar
      tags: [events]
      security: *may-calendar-events
      parameters:
        - *calendar-id
        - *event-id
        - {name: destination, in: query, required: true, description: The other calendar's id., schema: {type: string}}
        - *send-updates
      x-query: {sendUpdates: all}
      x-reply: *to-event-reply

  /calendars/{calendarId}/events/quickAdd:
    post:
      operationId: CreateEventFromText
      summary: Create an event from a sentence
      tags: [events]
      security: *may-calendar-events
      parameters:
        - *calendar-id
        - {name: text, in: query, required: true, description: Such as `Dentist on Friday at 3pm`., schema: {type: string}}
      x-reply: *to-event-reply

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [https://www.googleapis.com/auth/calendar.readonly, https://www.googleapis.com/auth/calendar.calendars, https://www.googleapis.com/auth/calendar.events]
      x-revocation-url: https://oauth2.googleapis.com/revoke
      flows:
        authorizationCode:
          authorizationUrl: https://accounts.google.com/o/oauth2/v2/auth
          tokenUrl: https://oauth2.googleapis.com/token
          scopes:
            https://www.googleapis.com/auth/calendar.readonly: Read calendars and events.
            https://www.googleapis.com/auth/calendar.events: Create, change and delete events.
            https://www.googleapis.com/auth/calendar.calendars: Create calendars.
    token: {type: http, scheme: bearer, description: A user's access token. It lasts about an hour.}
