openapi: "3.1.0"
info:
  title: ServiceNow
  version: "1"
  description: Find, open, update and resolve incidents, and read and change the records of any ServiceNow table.
  x-publisher: Connectory
  x-brand-color: "#62d84e"
  x-category: Support and incidents
  x-register:
    steps: In the instance, open System OAuth, Application Registry, and create an OAuth API endpoint for external clients.
servers:
  - url: https://{instance}.service-now.com/api/now
    variables: {instance: {description: The first part of the instance's host name.}}
security: [{oauth: []}, {token: []}, {basic: []}, {application: []}, {key: []}]
x-probe: GetCurrentUser
x-headers: {Accept: application/json}

paths:
  /table/incident:
    get:
      operationId: SearchIncidents
      summary: Find incidents
      description: A condition on a column that does not exist is ignored, so check the results.
      tags: [incidents]
      parameters:
        - name: sysparm_query
          x-name: query
          in: query
          description: An encoded query, such as `active=true^priority<=2^short_descriptionLIKEvpn^ORDERBYDESCopened_at` or `number=INC0010001`.
          schema: {type: string}
        - &limit {name: sysparm_limit, x-name: limit, in: query, description: Results per page; 25 unless given., schema: {type: integer, minimum: 1, maximum: 200}}
        - &offset {name: sysparm_offset, x-name: offset, in: query, description: How many to skip., schema: {type: integer, minimum: 0}}
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,number,short_description,state,priority,assigned_to,assignment_group,caller_id,opened_at,sys_updated_on
        sysparm_limit: 25
    post:
      operationId: CreateIncident
      summary: Open an incident
      tags: [incidents]
      x-query: &incident-query
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: >-
          sys_id,number,short_description,state,priority,assigned_to,assignment_group,caller_id,opened_at,sys_updated_on,description,impact,urgency,category,cmdb_ci,close_code,close_notes,resolved_at
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [short_description]
              additionalProperties: false
              properties:
                short_description: {type: string}
                description: {type: string}
                caller_id: {type: string, description: A user's `sys_id`.}
                impact: {type: string, enum: ["1", "2", "3"], description: "1 is high."}
                urgency: {type: string, enum: ["1", "2", "3"], description: "1 is high."}
                category: {type: string}
                assignment_group: {type: string, description: A group's `sys_id`.}
                assigned_to: {type: string, description: A user's `sys_id`.}
                cmdb_ci: {type: string, description: A configuration item's `sys_id`.}

  /table/incident/{sys_id}:
    get:
      operationId: GetIncident
      summary: Get an incident, with its comments and work notes
      tags: [incidents]
      parameters:
        - &sys-id {name: sys_id, in: path, required: true, description: "The record's `sys_id`, not its number.", schema: {type: string}}
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: >-
          sys_id,number,short_description,state,priority,assigned_to,assignment_group,caller_id,opened_at,sys_updated_on,description,impact,urgency,category,cmdb_ci,close_code,close_notes,resolved_at,comments,work_notes
    patch:
      operationId: UpdateIncident
      summary: Change or assign an incident
      tags: [incidents]
      parameters: [*sys-id]
      x-query: *incident-query
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                short_description: {type: string}
                description: {type: string}
                caller_id: {type: string, description: A user's `sys_id`.}
                impact: {type: string, enum: ["1", "2", "3"], description: "1 is high."}
                urgency: {type: string, enum: ["1", "2", "3"], description: "1 is high."}
                category: {type: string}
                assignment_group: {type: string, description: A group's `sys_id`.}
                assigned_to: {type: string, description: A user's `sys_id`.}
                cmdb_ci: {type: string, description: A configuration item's `sys_id`.}
                state: {type: string, enum: ["1", "2", "3"], description: "New, in progress or on hold."}
                hold_reason: {type: string, description: "For state 3, a value from ListChoices."}

  "/table/incident/{sys_id}#comment":
    patch:
      operationId: CommentOnIncident
      summary: Add a comment or a work note to an incident
      tags: [incidents]
      parameters: [*sys-id]
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,number,short_description,state,priority,assigned_to,assignment_group,caller_id,opened_at,sys_updated_on
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                comments: {type: string, description: The caller sees it.}
                work_notes: {type: string, description: Only staff see it.}

  "/table/incident/{sys_id}#resolve":
    patch:
      operationId: ResolveIncident
      summary: Resolve an incident
      tags: [incidents]
      parameters: [*sys-id]
      x-query: *incident-query
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [close_code, close_notes]
              additionalProperties: false
              properties:
                close_code: {type: string, description: "A value from ListChoices, such as `Solution provided`."}
                close_notes: {type: string, description: What was done.}
      x-send: {$merge: $rest, state: "6"}

  "/table/sys_user#me":
    get:
      operationId: GetCurrentUser
      summary: Get the signed-in user
      tags: [people]
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,user_name,name,email,title,department,active
        sysparm_limit: 1
        sysparm_query: sys_id=javascript:gs.getUserID()

  /table/sys_user:
    get:
      operationId: SearchUsers
      summary: Find users
      tags: [people]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, description: "An encoded query, such as `nameLIKEana^active=true`.", schema: {type: string}}
        - *limit
        - *offset
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,user_name,name,email,title,department,active
        sysparm_limit: 25

  /table/sys_user_group:
    get:
      operationId: SearchGroups
      summary: Find assignment groups
      tags: [people]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, description: "An encoded query, such as `nameLIKEnetwork`.", schema: {type: string}}
        - *limit
        - *offset
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,name,description,manager,email
        sysparm_limit: 25

  /table/kb_knowledge:
    get:
      operationId: SearchArticles
      summary: Search knowledge articles
      tags: [knowledge]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, description: "An encoded query, such as `workflow_state=published^123TEXTQUERY321=reset password`.", schema: {type: string}}
        - *limit
        - *offset
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,number,short_description,kb_knowledge_base,sys_updated_on
        sysparm_limit: 25

  /table/kb_knowledge/{sys_id}:
    get:
      operationId: GetArticle
      summary: Read a knowledge article
      tags: [knowledge]
      parameters: [*sys-id]
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,number,short_description,text
      x-reply: result(*, text:html)

  /table/sys_dictionary:
    get:
      operationId: ListColumns
      summary: List a table's columns
      description: Those that it inherits are under its parent, such as task.
      tags: [tables]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, required: true, description: "An encoded query, such as `nameINincident,task^elementISNOTEMPTY`.", schema: {type: string}}
        - *limit
        - *offset
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: name,element,column_label,internal_type,reference,mandatory
        sysparm_limit: 25

  /table/sys_choice:
    get:
      operationId: ListChoices
      summary: List a column's allowed values
      tags: [tables]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, required: true, description: "An encoded query, such as `name=incident^element=close_code^inactive=false^language=en`.", schema: {type: string}}
        - *limit
        - *offset
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: element,label,value
        sysparm_limit: 25

  /table/{table}:
    get:
      operationId: SearchRecords
      summary: Query any table, such as changes, problems or requests
      tags: [tables]
      parameters:
        - &table {name: table, in: path, required: true, description: "The table's name, such as change_request, problem or sc_req_item.", schema: {type: string}}
        - {name: sysparm_fields, x-name: fields, in: query, required: true, explode: false, description: The columns to return., schema: {type: array, items: {type: string}}}
        - &display {name: sysparm_display_value, x-name: display, in: query, description: "Labels, the default; stored values and ids; or both.", schema: {type: string, enum: ["true", "false", all]}}
        - {name: sysparm_query, x-name: query, in: query, description: "An encoded query, such as `active=true^ORDERBYDESCsys_updated_on`.", schema: {type: string}}
        - *limit
        - *offset
      x-query: {sysparm_display_value: "true", sysparm_exclude_reference_link: "true", sysparm_limit: 25}
    post:
      operationId: CreateRecord
      summary: Create a record in any table
      tags: [tables]
      parameters:
        - *table
        - &fields {name: sysparm_fields, x-name: fields, in: query, explode: false, description: The columns to return., schema: {type: array, items: {type: string}}}
      x-query: {sysparm_display_value: "true", sysparm_exclude_reference_link: "true", sysparm_fields: "sys_id,number"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: Stored values by column name. A reference is the other record's `sys_id`.}

  /table/{table}/{sys_id}:
    get:
      operationId: GetRecord
      summary: Get a record of any table
      tags: [tables]
      parameters: [*table, *sys-id, *fields, *display]
      x-query: {sysparm_display_value: "true", sysparm_exclude_reference_link: "true"}
    patch:
      operationId: UpdateRecord
      summary: Change a record of any table
      tags: [tables]
      parameters: [*table, *sys-id, *fields]
      x-query:
        sysparm_display_value: "true"
        sysparm_exclude_reference_link: "true"
        sysparm_fields: sys_id,number,sys_updated_on
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: Stored values by column name. A reference is the other record's `sys_id`.}

  /v1/attachment:
    get:
      operationId: ListAttachments
      summary: List a record's attachments
      tags: [attachments]
      parameters:
        - {name: sysparm_query, x-name: query, in: query, required: true, description: "An encoded query, such as `table_sys_id=SYS_ID`.", schema: {type: string}}
        - *limit
        - *offset
      x-query: {sysparm_limit: 25}
      x-reply: &attachments-reply result(sys_id, file_name, content_type, size_bytes, sys_created_on)

  /v1/attachment/{sys_id}/file:
    get:
      operationId: DownloadAttachment
      summary: Download an attachment
      tags: [attachments]
      parameters:
        - {name: sys_id, in: path, required: true, description: The attachment's `sys_id`., schema: {type: string}}
      x-headers: {Accept: "*/*"}

  /v1/attachment/file:
    post:
      operationId: AttachFile
      summary: Attach a file to a record
      tags: [attachments]
      parameters:
        - {name: table_name, in: query, required: true, description: Such as incident., schema: {type: string}}
        - {name: table_sys_id, in: query, required: true, description: The record's `sys_id`., schema: {type: string}}
        - {name: file_name, in: query, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      x-reply: *attachments-reply

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [useraccount]
      flows:
        authorizationCode:
          authorizationUrl: /oauth_auth.do
          tokenUrl: /oauth_token.do
          scopes: {useraccount: Do what the user may do.}
    token: {type: http, scheme: bearer, description: An OAuth access token.}
    basic: {type: http, scheme: basic, description: An integration user's name and password.}
    application: {type: oauth2, flows: {clientCredentials: {tokenUrl: /oauth_token.do, scopes: {}}}}
    key: {type: apiKey, in: header, name: x-sn-apikey, description: A REST API key.}
