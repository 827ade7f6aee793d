openapi: "3.1.0"
info:
  title: PagerDuty
  version: "2"
  description: Find, open, acknowledge and resolve incidents, and see who is on call.
  x-publisher: Connectory
  x-brand-color: "#06ac38"
  x-category: Support and incidents
  x-register: {steps: "In PagerDuty, open Integrations, App Registration, and add an app with Scoped OAuth."}
servers:
  - url: https://{host}
    variables:
      host:
        default: api.pagerduty.com
        enum: [api.pagerduty.com, api.eu.pagerduty.com]
        description: The account's service region.
security: [{oauth: []}, {token: []}, {key: []}]
x-probe: ListIncidents
x-headers: {Accept: application/vnd.pagerduty+json;version=2}

paths:
  /incidents:
    get:
      operationId: ListIncidents
      summary: List incidents, newest first
      description: Without `since` and `until`, those of the last month.
      tags: [incidents]
      security: &may-incidents-read [{oauth: [incidents.read]}, {token: []}, {key: []}]
      parameters:
        - {name: "statuses[]", x-name: statuses, in: query, schema: {type: array, items: {type: string, enum: [triggered, acknowledged, resolved]}}}
        - {name: "urgencies[]", x-name: urgencies, in: query, schema: {type: array, items: {type: string, enum: [high, low]}}}
        - {name: "service_ids[]", x-name: service_ids, in: query, schema: {type: array, items: {type: string}}}
        - {name: "team_ids[]", x-name: team_ids, in: query, schema: {type: array, items: {type: string}}}
        - {name: "user_ids[]", x-name: user_ids, in: query, description: Assigned to these users., schema: {type: array, items: {type: string}}}
        - {name: date_range, in: query, description: In place of `since` and `until`., schema: {type: string, enum: [all]}}
        - &since {name: since, in: query, schema: {type: string, format: date-time}}
        - &until {name: until, in: query, schema: {type: string, format: date-time}}
        - &limit {name: limit, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &offset {name: offset, in: query, description: How many to skip. `more` says whether there are others., schema: {type: integer, minimum: 0}}
      x-query: {sort_by: created_at:desc}
      x-reply: >-
        more, incidents(id, incident_number, title, status, urgency, priority(id, summary), created_at, resolved_at,
        service(id, summary), assignments.assignee(id, summary), escalation_policy(id, summary), html_url)
    post:
      operationId: CreateIncident
      summary: Open an incident
      description: It pages whoever is on call for the service.
      tags: [incidents]
      security: &may-incidents-write [{oauth: [incidents.write]}, {token: []}, {key: []}]
      parameters:
        - &from {name: From, x-name: from, in: header, description: The acting user's email address. Needed only with an account's API key., schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title, service_id]
              additionalProperties: false
              properties:
                title: {type: string}
                service_id: {type: string}
                details: {type: string}
                urgency: {type: string, enum: [high, low]}
                priority_id: {type: string}
                assignee_ids: {type: array, items: {type: string}, description: In place of whoever is on call.}
                incident_key: {type: string, description: "While an incident with this key is open, another is refused."}
      x-send:
        incident:
          $merge: $rest
          type: incident
          service: {id: $service_id, type: service_reference}
          priority: {id: $priority_id, type: priority_reference}
          body: {type: incident_body, details: $details}
          assignments: {$each: $assignee_ids, assignee: {id: $, type: user_reference}}
      x-reply: &incident-reply >-
        incident(id, incident_number, title, status, urgency, priority(id, summary), created_at, resolved_at,
        service(id, summary), assignments.assignee(id, summary), escalation_policy(id, summary), html_url, description,
        body, alert_counts, acknowledgements(at, acknowledger.summary))

  /incidents/{id}:
    get:
      operationId: GetIncident
      summary: Get an incident
      tags: [incidents]
      security: *may-incidents-read
      parameters:
        - &id {name: id, in: path, required: true, description: The incident's id or number., schema: {type: string}}
      x-reply: *incident-reply
    put:
      operationId: UpdateIncident
      summary: Acknowledge, resolve, reassign or escalate an incident
      tags: [incidents]
      security: *may-incidents-write
      parameters: [*id, *from]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                status: {type: string, enum: [acknowledged, resolved]}
                resolution: {type: string, description: "With `resolved`, what was done."}
                title: {type: string}
                urgency: {type: string, enum: [high, low]}
                priority_id: {type: string}
                escalation_level: {type: integer, minimum: 1}
                assignee_ids: {type: array, items: {type: string}, description: Replaces the assignees.}
      x-send:
        incident: {$merge: $rest, type: incident_reference, priority: {id: $priority_id, type: priority_reference}, assignments: {$each: $assignee_ids, assignee: {id: $, type: user_reference}}}
      x-reply: *incident-reply

  /incidents/{id}/alerts:
    get:
      operationId: ListAlerts
      summary: List an incident's alerts, with their details
      tags: [incidents]
      security: *may-incidents-read
      parameters: [*id, *limit, *offset]
      x-reply: more, alerts(id, summary, status, severity, created_at, body(details, contexts))

  /incidents/{id}/log_entries:
    get:
      operationId: ListTimeline
      summary: Read an incident's timeline
      tags: [incidents]
      security: *may-incidents-read
      parameters:
        - *id
        - {name: is_overview, in: query, description: Only the main changes., schema: {type: boolean}}
        - *limit
        - *offset
      x-reply: more, log_entries(type, summary, created_at, agent.summary)

  /incidents/{id}/notes:
    get:
      operationId: ListNotes
      summary: Read all of an incident's notes
      tags: [incidents]
      security: *may-incidents-read
      parameters: [*id]
      x-reply: notes(id, content, created_at, user.summary)
    post:
      operationId: AddNote
      summary: Add a note to an incident
      tags: [incidents]
      security: *may-incidents-write
      parameters: [*id, *from]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [content], additionalProperties: false, properties: {content: {type: string}}}
      x-send: {note: $}
      x-reply: note(id, content, created_at)

  /incidents/{id}/snooze:
    post:
      operationId: SnoozeIncident
      summary: Snooze an acknowledged incident
      tags: [incidents]
      security: *may-incidents-write
      parameters: [*id, *from]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [duration]
              additionalProperties: false
              properties: {duration: {type: integer, minimum: 1, maximum: 604800, description: Seconds until it triggers again.}}
      x-reply: *incident-reply

  /incidents/{id}/responder_requests:
    post:
      operationId: RequestResponders
      summary: Page more people for an incident
      tags: [incidents]
      security: *may-incidents-write
      parameters: [*id, *from]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [requester_id, message, user_ids]
              additionalProperties: false
              properties:
                requester_id: {type: string, description: The asking user's id.}
                message: {type: string}
                user_ids: {type: array, items: {type: string}}
      x-send:
        $merge: $rest
        responder_request_targets: {$each: $user_ids, responder_request_target: {id: $, type: user_reference}}
      x-reply: responder_request(requested_at, message, responder_request_targets)

  /priorities:
    get:
      operationId: ListPriorities
      summary: List priorities
      tags: [incidents]
      security: [{oauth: [priorities.read]}, {token: []}, {key: []}]
      parameters: [*limit, *offset]
      x-reply: more, priorities(id, name, description)

  /oncalls:
    get:
      operationId: ListOnCalls
      summary: See who is on call
      description: Now, unless `since` and `until` are given. Level 1 is paged first.
      tags: [on call]
      security: [{oauth: [oncalls.read]}, {token: []}, {key: []}]
      parameters:
        - {name: "escalation_policy_ids[]", x-name: escalation_policy_ids, in: query, description: "For a service, give its policy.", schema: {type: array, items: {type: string}}}
        - {name: "schedule_ids[]", x-name: schedule_ids, in: query, schema: {type: array, items: {type: string}}}
        - {name: "user_ids[]", x-name: user_ids, in: query, schema: {type: array, items: {type: string}}}
        - *since
        - *until
        - *limit
        - *offset
      x-reply: more, oncalls(escalation_level, start, end, user(id, summary), schedule(id, summary), escalation_policy(id, summary))

  /schedules:
    get:
      operationId: ListSchedules
      summary: List on-call schedules
      tags: [on call]
      security: &may-schedules-read [{oauth: [schedules.read]}, {token: []}, {key: []}]
      parameters:
        - &query {name: query, in: query, description: Words in the name., schema: {type: string}}
        - *limit
        - *offset
      x-reply: more, schedules(id, name, description, time_zone, users(id, summary))

  /schedules/{schedule_id}:
    get:
      operationId: GetSchedule
      summary: List a schedule's shifts between two times
      tags: [on call]
      security: *may-schedules-read
      parameters:
        - &schedule-id {name: schedule_id, in: path, required: true, description: From ListSchedules., schema: {type: string}}
        - {name: since, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: until, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: time_zone, in: query, schema: {type: string}}
      x-reply: schedule(id, name, time_zone, final_schedule.rendered_schedule_entries(start, end, user(id, summary)))

  /schedules/{schedule_id}/overrides:
    post:
      operationId: CreateOverride
      summary: Put someone on call in place of the scheduled person
      tags: [on call]
      security: [{oauth: [schedules.write]}, {token: []}, {key: []}]
      parameters: [*schedule-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user_id, start, end]
              additionalProperties: false
              properties:
                user_id: {type: string}
                start: {type: string, format: date-time}
                end: {type: string, format: date-time}
      x-send: {overrides: [{$merge: $rest, user: {id: $user_id, type: user_reference}}]}
      x-failure-when: {pointer: /0/errors/0, message: /0/errors/0}

  /escalation_policies:
    get:
      operationId: ListEscalationPolicies
      summary: List escalation policies
      tags: [on call]
      security: [{oauth: [escalation_policies.read]}, {token: []}, {key: []}]
      parameters: [*query, *limit, *offset]
      x-reply: more, escalation_policies(id, name, escalation_rules(escalation_delay_in_minutes, targets(id, type, summary)), services(id, summary))

  /services:
    get:
      operationId: ListServices
      summary: List services and their state
      tags: [directory]
      security: [{oauth: [services.read]}, {token: []}, {key: []}]
      parameters: [*query, *limit, *offset]
      x-reply: more, services(id, name, description, status, escalation_policy(id, summary), teams(id, summary))

  /users:
    get:
      operationId: ListUsers
      summary: Find users
      tags: [directory]
      security: &may-users-read [{oauth: [users.read]}, {token: []}, {key: []}]
      parameters:
        - {name: query, in: query, description: Part of a name or address., schema: {type: string}}
        - *limit
        - *offset
      x-reply: more, users(id, name, email, role, job_title, time_zone)

  /users/me:
    get:
      operationId: GetCurrentUser
      summary: Get the signed-in user
      description: An account's API key has none.
      tags: [directory]
      security: *may-users-read
      x-reply: user(id, name, email, role, job_title, time_zone)

  /teams:
    get:
      operationId: ListTeams
      summary: List teams
      tags: [directory]
      security: [{oauth: [teams.read]}, {token: []}, {key: []}]
      parameters: [*query, *limit, *offset]
      x-reply: more, teams(id, name, description)

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [incidents.read, incidents.write, priorities.read, oncalls.read, schedules.read, schedules.write, escalation_policies.read, services.read, users.read, teams.read]
      flows:
        authorizationCode:
          authorizationUrl: https://identity.pagerduty.com/oauth/authorize
          tokenUrl: https://identity.pagerduty.com/oauth/token
          scopes:
            incidents.read: Read incidents.
            incidents.write: Open and change incidents.
            services.read: Read services.
            oncalls.read: See who is on call.
            schedules.read: Read schedules.
            schedules.write: Override schedules.
            escalation_policies.read: Read escalation policies.
            users.read: Find users.
            teams.read: List teams.
            priorities.read: List priorities.
    token: {type: http, scheme: bearer, description: An OAuth access token.}
    key: {type: apiKey, in: header, name: Authorization, x-prefix: Token token=, description: "A REST API key, of the account or of a user."}
