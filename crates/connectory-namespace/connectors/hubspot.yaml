openapi: "3.1.0"
info:
  title: HubSpot
  version: "2026-03"
  description: Search, create and update the contacts, companies, deals and notes of a HubSpot CRM.
  x-publisher: Connectory
  x-brand-color: "#ff7a59"
  x-category: Customers and sales
  x-register:
    url: https://app.hubspot.com/developer
    steps: Create an app that uses OAuth. Its required scopes must be exactly those that the connection asks for.
servers: [{url: https://api.hubapi.com}]
security: [{oauth: []}, {token: []}]
x-probe: GetAccount

paths:
  /account-info/2026-03/details:
    get:
      operationId: GetAccount
      summary: Get the account's id, time zone and currency
      tags: [records]
      security: [{oauth: [oauth]}, {token: []}]
      x-reply: portalId, accountType, timeZone, companyCurrency, uiDomain

  /crm/objects/2026-03/{objectType}/search:
    post:
      operationId: SearchRecords
      summary: Search contacts, companies, deals or other records
      description: A change takes a few seconds to be found.
      tags: [records]
      x-effect: read
      security: &may-crm-objects-contacts-read [{oauth: [crm.objects.contacts.read, crm.objects.companies.read, crm.objects.deals.read]}, {token: []}]
      parameters:
        - &object-type {name: objectType, in: path, required: true, schema: {type: string, enum: [contacts, companies, deals, tickets, notes, tasks]}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                query: {type: string, description: Words in the main text properties.}
                filters:
                  type: array
                  items:
                    type: object
                    required: [propertyName, operator]
                    additionalProperties: false
                    properties:
                      propertyName: {type: string}
                      operator: {type: string, enum: [EQ, NEQ, LT, LTE, GT, GTE, BETWEEN, IN, NOT_IN, HAS_PROPERTY, NOT_HAS_PROPERTY, CONTAINS_TOKEN, NOT_CONTAINS_TOKEN]}
                      value: {type: string}
                      highValue: {type: string, description: For BETWEEN.}
                      values: {type: array, items: {type: string}, description: "For IN and NOT_IN, in lower case."}
                  description: All must hold. The property `associations.contact` finds a contact's records.
                sorts: {type: array, items: {type: string}, description: "One property, with `-` before it for descending order."}
                properties: &records-fields {type: array, items: {type: string}, description: The properties to return.}
                limit: {type: integer, minimum: 1, maximum: 100, description: Results per page; 10 unless given.}
                after: {type: string, description: The previous page's `paging.next.after`.}
      x-send: {$merge: $rest, filterGroups: [{filters: $filters}]}
      x-reply: &records-reply total, paging.next.after, results(id, url, updatedAt, properties(*, hs_note_body:html))

  /crm/objects/2026-03/{objectType}:
    get:
      operationId: ListRecords
      summary: List records
      tags: [records]
      security: *may-crm-objects-contacts-read
      parameters:
        - *object-type
        - &properties {name: properties, in: query, explode: false, description: The properties to return; a few usual ones unless given. A note's text is `hs_note_body`., schema: {type: array, items: {type: string}}}
        - {name: limit, in: query, description: Results per page; 10 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &after {name: after, in: query, description: The previous page's `paging.next.after`., schema: {type: string}}
      x-reply: *records-reply
    post:
      operationId: CreateRecord
      summary: Create a contact, company, deal or other record
      tags: [records]
      security: &may-crm-objects-contacts-write [{oauth: [crm.objects.contacts.write, crm.objects.companies.write, crm.objects.deals.write]}, {token: []}]
      parameters: [*object-type]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by property name, such as {"email": "ana@example.com"}. An empty string clears one.', additionalProperties: {type: string}}
      x-send: {properties: $, associations: []}
      x-reply: &record-reply id, url, updatedAt, properties(*, hs_note_body:html)

  /crm/objects/2026-03/{objectType}/{id}:
    get:
      operationId: GetRecord
      summary: Get a record
      tags: [records]
      security: *may-crm-objects-contacts-read
      parameters:
        - *object-type
        - &id {name: id, in: path, required: true, description: The record's id., schema: {type: string}}
        - *properties
        - {name: associations, in: query, explode: false, description: Also list the ids of these kinds of related record., schema: {type: array, items: {type: string}}}
        - {name: idProperty, in: query, description: "A unique property that `id` is the value of, such as email.", schema: {type: string}}
      x-reply: id, url, updatedAt, properties(*, hs_note_body:html), associations
    patch:
      operationId: UpdateRecord
      summary: Change a record
      description: Changes only the properties that are given.
      tags: [records]
      security: *may-crm-objects-contacts-write
      parameters: [*object-type, *id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by property name, such as {"email": "ana@example.com"}. An empty string clears one.', additionalProperties: {type: string}}
      x-send: {properties: $}
      x-reply: *record-reply
    delete:
      operationId: DeleteRecord
      summary: Move a record to the recycle bin
      tags: [records]
      security: *may-crm-objects-contacts-write
      parameters: [*object-type, *id]

  /crm/objects/2026-03/{objectType}/batch/read:
    post:
      operationId: GetRecords
      summary: Get up to 100 records by id
      tags: [records]
      x-effect: read
      security: *may-crm-objects-contacts-read
      parameters: [*object-type]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids, properties]
              additionalProperties: false
              properties:
                ids: {type: array, items: {type: string}}
                properties: *records-fields
      x-send: {inputs: {$each: $ids, id: $}, properties: $properties, propertiesWithHistory: []}
      x-reply: errors, results(id, url, updatedAt, properties(*, hs_note_body:html))

  /crm/objects/2026-03/{objectType}/{id}/associations/{toObjectType}:
    get:
      operationId: ListAssociations
      summary: List the ids of a record's related records
      tags: [records]
      security: *may-crm-objects-contacts-read
      parameters:
        - *object-type
        - *id
        - &to-object-type {name: toObjectType, in: path, required: true, schema: {type: string, enum: [contacts, companies, deals, tickets, notes, tasks]}}
        - &limit {name: limit, in: query, description: Results per page; 100 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - *after
      x-query: {limit: 100}
      x-reply: paging.next.after, results(toObjectId, associationTypes.label)

  /crm/objects/2026-03/{objectType}/{id}/associations/default/{toObjectType}/{toId}:
    put:
      operationId: AssociateRecords
      summary: Relate two records
      tags: [records]
      security: *may-crm-objects-contacts-write
      parameters:
        - *object-type
        - *id
        - *to-object-type
        - {name: toId, in: path, required: true, description: The other record's id., schema: {type: string}}

  /crm/objects/2026-03/notes:
    post:
      operationId: CreateNote
      summary: Add a note to a contact, company, deal or ticket
      tags: [notes]
      security: *may-crm-objects-contacts-write
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text, time]
              additionalProperties: false
              properties:
                text: {type: string, description: Markdown.}
                time: {type: string, format: date-time, description: "Its place in the timeline, usually now."}
                contactId: {type: string}
                companyId: {type: string}
                dealId: {type: string}
                ticketId: {type: string}
      x-send:
        properties: {hs_note_body: $text | html, hs_timestamp: $time}
        associations:
          - {to: {id: $contactId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 202}]}
          - {to: {id: $companyId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 190}]}
          - {to: {id: $dealId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 214}]}
          - {to: {id: $ticketId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 228}]}
      x-reply: *record-reply

  /crm/objects/2026-03/tasks:
    post:
      operationId: CreateTask
      summary: Add a task to a contact, company, deal or ticket
      tags: [notes]
      security: *may-crm-objects-contacts-write
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject, due]
              additionalProperties: false
              properties:
                subject: {type: string}
                due: {type: string, format: date-time}
                text: {type: string, description: Markdown.}
                ownerId: {type: string, description: From ListOwners.}
                contactId: {type: string}
                companyId: {type: string}
                dealId: {type: string}
                ticketId: {type: string}
      x-send:
        properties: {hs_task_subject: $subject, hs_timestamp: $due, hs_task_body: $text | html, hubspot_owner_id: $ownerId}
        associations:
          - {to: {id: $contactId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 204}]}
          - {to: {id: $companyId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 192}]}
          - {to: {id: $dealId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 216}]}
          - {to: {id: $ticketId}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 230}]}
      x-reply: *record-reply

  /crm/properties/2026-03/{objectType}:
    get:
      operationId: ListProperties
      summary: List all the properties of a kind of record
      tags: [schema]
      security: *may-crm-objects-contacts-read
      parameters: [*object-type]
      x-reply: results(name, label, type)

  /crm/properties/2026-03/{objectType}/{propertyName}:
    get:
      operationId: GetProperty
      summary: Describe a property and its allowed values
      tags: [schema]
      security: *may-crm-objects-contacts-read
      parameters:
        - *object-type
        - {name: propertyName, in: path, required: true, schema: {type: string}}
      x-reply: name, label, type, description, options(label, value), modificationMetadata.readOnlyValue

  /crm/pipelines/2026-03/{objectType}:
    get:
      operationId: ListPipelines
      summary: List all pipelines and their stages
      tags: [schema]
      security: *may-crm-objects-contacts-read
      parameters:
        - {name: objectType, in: path, required: true, schema: {type: string, enum: [deals, tickets]}}
      x-reply: results(id, label, stages(id, label, metadata))

  /crm/owners/2026-03:
    get:
      operationId: ListOwners
      summary: List the people who can own a record
      tags: [schema]
      security: [{oauth: [crm.objects.owners.read]}, {token: []}]
      parameters:
        - {name: email, in: query, schema: {type: string}}
        - *limit
        - *after
      x-reply: paging.next.after, results(id, email, firstName, lastName)

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [oauth, crm.objects.contacts.read, crm.objects.companies.read, crm.objects.deals.read, crm.objects.contacts.write, crm.objects.companies.write, crm.objects.deals.write, crm.objects.owners.read]
      x-always-scopes: [oauth]
      flows:
        authorizationCode:
          authorizationUrl: https://app.hubspot.com/oauth/authorize
          tokenUrl: https://api.hubapi.com/oauth/2026-03/token
          scopes:
            oauth: Connect to the account.
            crm.objects.contacts.read: Read contacts.
            crm.objects.contacts.write: Change contacts.
            crm.objects.companies.read: Read companies.
            crm.objects.companies.write: Change companies.
            crm.objects.deals.read: Read deals.
            crm.objects.deals.write: Change deals.
            crm.objects.owners.read: List owners.
            tickets: Read and change tickets.
    token: {type: http, scheme: bearer, description: "A private app's access token, or a service key."}
