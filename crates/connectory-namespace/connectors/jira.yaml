openapi: "3.1.0"
info:
  title: Jira
  version: "3"
  description: Search Jira Cloud issues with JQL, and create, edit, assign, comment on, transition and attach files to them.
  x-publisher: Connectory
  x-brand-color: "#0052cc"
  x-category: Code and projects
  x-register:
    url: https://developer.atlassian.com/console/myapps/
    steps: >-
      Create an OAuth 2.0 integration, add the scopes of the Jira API under Permissions, and turn on sharing under
      Distribution so that others can consent.
servers:
  - {url: "https://{site}.atlassian.net/rest/api/3", variables: {site: {description: The first part of the site's host name. A user's consent gives it instead.}}}
security: [{oauth: []}, {api_token: []}]
x-probe: ListProjects

paths:
  /search/jql:
    get:
      operationId: SearchIssues
      summary: Search issues with JQL
      tags: [issues]
      security: &may-read-jira-work [{oauth: [read:jira-work]}, {api_token: []}]
      parameters:
        - {name: jql, in: query, required: true, description: "With at least one condition, such as `project = OPS AND statusCategory != Done ORDER BY updated DESC`.", schema: {type: string}}
        - {name: fields, in: query, explode: false, description: "The fields to return, by id. The usual ones unless given.", schema: {type: array, items: {type: string}}}
        - {name: maxResults, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: nextPageToken, in: query, description: From the previous page., schema: {type: string}}
      x-query: {maxResults: 25, fields: "summary,status,issuetype,priority,assignee,labels,updated"}
      x-reply: >-
        nextPageToken, isLast, issues(key, fields(status.name, issuetype.name, priority.name, resolution.name,
        project.key, assignee(accountId, displayName), reporter(accountId, displayName), creator(accountId,
        displayName), parent(key, fields(summary, status.name)), components.name, fixVersions.name, subtasks(key,
        fields(summary, status.name)), issuelinks(type(inward, outward), inwardIssue(key, fields(summary, status.name)),
        outwardIssue(key, fields(summary, status.name))), attachment(id, filename, mimeType, size), *:adf))

  /search/approximate-count:
    post:
      operationId: CountIssues
      summary: Count the issues that match JQL
      tags: [issues]
      x-effect: read
      security: *may-read-jira-work
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [jql], additionalProperties: false, properties: {jql: {type: string}}}

  /issue:
    post:
      operationId: CreateIssue
      summary: Create an issue
      description: ListCreateFields says which other fields a project requires.
      tags: [issues]
      security: &may-write-jira-work [{oauth: [write:jira-work]}, {api_token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [project, type, summary]
              additionalProperties: false
              properties:
                project: {type: string, description: The project's key.}
                type: {type: string, description: "A name, such as Task or Bug."}
                summary: {type: string}
                assignee: {type: string, description: An `accountId`.}
                description: &description {type: string, description: "Markdown. Mention someone as `[@Name](mention:ACCOUNT_ID)`."}
                priority: {type: string, description: "A name, such as High."}
                labels: {type: array, items: {type: string}}
                duedate: {type: string, format: date}
                parent: {type: string, description: The key of its epic or parent.}
                fields: &fields {type: object, description: 'Other fields by id, as Jira takes them: {"customfield_10016": 5}.'}
                text_fields: &text-fields {type: object, additionalProperties: {type: string}, description: "Other fields that hold rich text, by id, each in Markdown."}
      x-send:
        fields:
          project: {key: $project}
          issuetype: {name: $type}
          assignee: {accountId: $assignee}
          summary: $summary
          description: $description | adf
          priority: {name: $priority}
          labels: $labels
          duedate: $duedate
          parent: {key: $parent}
          $merge: [$fields, {$each: $text_fields, $merge: $ | adf}]
      x-reply: id, key

  /issue/{issue}:
    get:
      operationId: GetIssue
      summary: Get an issue
      description: Fields that are empty are left out. ListFields names the custom ones.
      tags: [issues]
      security: *may-read-jira-work
      parameters:
        - &issue {name: issue, in: path, required: true, description: "The issue's key, such as OPS-12.", schema: {type: string}}
      x-reply: >-
        id, key, fields(status.name, issuetype.name, priority.name, resolution.name, project.key, assignee(accountId,
        displayName), reporter(accountId, displayName), creator(accountId, displayName), parent(key, fields(summary,
        status.name)), components.name, fixVersions.name, subtasks(key, fields(summary, status.name)),
        issuelinks(type(inward, outward), inwardIssue(key, fields(summary, status.name)), outwardIssue(key,
        fields(summary, status.name))), attachment(id, filename, mimeType, size), *:adf, comment:omit, worklog:omit,
        watches:omit, votes:omit, progress:omit, aggregateprogress:omit, statusCategory:omit)
    put:
      operationId: EditIssue
      summary: Edit an issue
      description: Changes only the fields that are given, and `labels` replaces them all. For the status, use TransitionIssue.
      tags: [issues]
      security: *may-write-jira-work
      parameters: [*issue]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                summary: {type: string}
                description: *description
                priority: {type: string, description: "A name, such as High."}
                labels: {type: array, items: {type: string}}
                duedate: {type: string, format: date}
                parent: {type: string, description: The key of its epic or parent.}
                fields: *fields
                text_fields: *text-fields
      x-send:
        fields:
          summary: $summary
          description: $description | adf
          priority: {name: $priority}
          labels: $labels
          duedate: $duedate
          parent: {key: $parent}
          $merge: [$fields, {$each: $text_fields, $merge: $ | adf}]

  /issue/{issue}/assignee:
    put:
      operationId: AssignIssue
      summary: Assign an issue
      tags: [issues]
      security: *may-write-jira-work
      parameters: [*issue]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [accountId]
              additionalProperties: false
              properties: {accountId: {type: [string, "null"], description: From FindUsers. Null leaves it unassigned.}}

  /issue/{issue}/transitions:
    get:
      operationId: ListTransitions
      summary: List the statuses that an issue can move to now
      tags: [issues]
      security: *may-read-jira-work
      parameters: [*issue]
      x-query: {expand: transitions.fields}
      x-reply: transitions(id, name, to.name, fields.*(name, required, allowedValues(id, name, value)))
    post:
      operationId: TransitionIssue
      summary: Move an issue to another status
      tags: [issues]
      security: *may-write-jira-work
      parameters: [*issue]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [transition]
              additionalProperties: false
              properties:
                transition: {type: string, description: An id from ListTransitions.}
                resolution: {type: string, description: "A name, such as Done, if the transition asks for one."}
                fields: {type: object, description: "Other fields that it asks for, by id."}
      x-send: {transition: {id: $transition}, fields: {resolution: {name: $resolution}, $merge: $fields}}

  /issue/{issue}/changelog:
    get:
      operationId: ListChanges
      summary: Read an issue's history, oldest first
      tags: [issues]
      security: *may-read-jira-work
      parameters:
        - *issue
        - &max-results {name: maxResults, in: query, description: Results per page; 50 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &start-at {name: startAt, in: query, description: How many to skip., schema: {type: integer, minimum: 0}}
      x-query: {maxResults: 50}
      x-reply: total, isLast, values(created, author.displayName, items(field, fromString, toString))

  /issueLinkType:
    get:
      operationId: ListLinkTypes
      summary: List the ways in which issues can be linked
      tags: [issues]
      security: *may-read-jira-work
      x-reply: issueLinkTypes(name, inward, outward)

  /issueLink:
    post:
      operationId: LinkIssues
      summary: Link two issues
      tags: [issues]
      security: *may-write-jira-work
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, from, to]
              additionalProperties: false
              properties:
                type: {type: string, description: "A name from ListLinkTypes, such as Blocks."}
                from: {type: string, description: "The key of the issue that blocks, duplicates or causes the other."}
                to: {type: string, description: The key of the other.}
      x-send: {type: {name: $type}, inwardIssue: {key: $from}, outwardIssue: {key: $to}}

  /issue/{issue}/worklog:
    post:
      operationId: LogWork
      summary: Log time on an issue
      tags: [issues]
      security: *may-write-jira-work
      parameters: [*issue]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [timeSpent]
              additionalProperties: false
              properties:
                timeSpent: {type: string, description: Such as `1h 30m`.}
                comment: {type: string, description: Markdown.}
      x-send: {timeSpent: $timeSpent, comment: $comment | adf}
      x-reply: id, timeSpent, started

  /issue/{issue}/comment:
    get:
      operationId: ListComments
      summary: Read an issue's comments
      tags: [comments]
      security: *may-read-jira-work
      parameters:
        - *issue
        - {name: orderBy, in: query, description: Oldest first unless given., schema: {type: string, enum: [created, "-created"]}}
        - *max-results
        - *start-at
      x-query: {maxResults: 50}
      x-reply: total, comments(id, author(accountId, displayName), created, body:adf)
    post:
      operationId: AddComment
      summary: Comment on an issue
      tags: [comments]
      security: *may-write-jira-work
      parameters: [*issue]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: *description
      x-send: {body: $text | adf}
      x-reply: id, author(accountId, displayName), created, body:adf

  /issue/{issue}/attachments:
    post:
      operationId: AttachFile
      summary: Attach a file to an issue
      tags: [attachments]
      security: *may-write-jira-work
      parameters: [*issue]
      x-headers: {X-Atlassian-Token: no-check}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              additionalProperties: false
              properties: {file: {type: string, format: binary}}
      x-reply: id, filename, mimeType, size

  /attachment/content/{attachmentId}:
    get:
      operationId: DownloadAttachment
      summary: Download an attachment
      tags: [attachments]
      security: *may-read-jira-work
      parameters:
        - {name: attachmentId, in: path, required: true, description: From `attachment` of GetIssue., schema: {type: string}}
      x-query: {redirect: false}

  /project/search:
    get:
      operationId: ListProjects
      summary: List or search projects
      tags: [projects]
      security: *may-read-jira-work
      parameters:
        - {name: query, in: query, description: Part of a key or name., schema: {type: string}}
        - *max-results
        - *start-at
      x-reply: total, isLast, values(id, key, name, projectTypeKey)

  /issue/createmeta/{project}/issuetypes:
    get:
      operationId: ListIssueTypes
      summary: List a project's issue types
      tags: [projects]
      security: *may-read-jira-work
      parameters:
        - &project {name: project, in: path, required: true, description: The project's key., schema: {type: string}}
        - *max-results
        - *start-at
      x-reply: total, issueTypes(id, name, subtask)

  /issue/createmeta/{project}/issuetypes/{issueTypeId}:
    get:
      operationId: ListCreateFields
      summary: List the fields of a new issue, and their allowed values
      tags: [projects]
      security: *may-read-jira-work
      parameters:
        - *project
        - {name: issueTypeId, in: path, required: true, description: From ListIssueTypes., schema: {type: string}}
        - *max-results
        - *start-at
      x-reply: total, fields(fieldId, name, required, hasDefaultValue, schema(type, items), allowedValues(id, name, value))

  /field:
    get:
      operationId: ListFields
      summary: List all fields' ids and names
      tags: [projects]
      security: *may-read-jira-work
      x-reply: id, name

  /myself:
    get:
      operationId: GetCurrentUser
      summary: Get the signed-in user
      tags: [people]
      security: &may-read-jira-user [{oauth: [read:jira-user]}, {api_token: []}]
      x-reply: accountId, displayName, emailAddress, active, timeZone

  /user/search:
    get:
      operationId: FindUsers
      summary: Find people by name or address
      tags: [people]
      security: *may-read-jira-user
      parameters:
        - {name: query, in: query, required: true, schema: {type: string}}
        - *max-results
        - *start-at
      x-reply: accountId, displayName, emailAddress, active

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, read:jira-work, write:jira-work, read:jira-user]
      x-always-scopes: [offline_access]
      x-grant-address:
        hosts: [api.atlassian.com]
        lookup: https://api.atlassian.com/oauth/token/accessible-resources
        select: $[*]
        url: https://api.atlassian.com/ex/jira/{id}/rest/api/3
      flows:
        authorizationCode:
          authorizationUrl: https://auth.atlassian.com/authorize?audience=api.atlassian.com&prompt=consent
          tokenUrl: https://auth.atlassian.com/oauth/token
          scopes:
            offline_access: Stay connected after the first hour.
            read:jira-work: Read projects and issues.
            write:jira-work: Create and change issues.
            read:jira-user: Find people.
    api_token: {type: http, scheme: basic, description: "An email address, and an API token without scopes from id.atlassian.com as the password."}
