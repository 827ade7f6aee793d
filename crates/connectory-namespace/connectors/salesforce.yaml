openapi: "3.1.0"
info:
  title: Salesforce
  version: "62.0"
  description: Query, search and describe Salesforce objects, and create and update records and notes.
  x-publisher: Connectory
  x-brand-color: "#00a1e0"
  x-category: Customers and sales
  x-register: {steps: "In Setup, open External Client App Manager, and create an app with OAuth enabled."}
servers:
  - url: https://{domain}.my.salesforce.com/services/data/v62.0
    variables:
      domain: {description: "The org's My Domain, such as acme or acme--test.sandbox. A user's consent gives it instead."}
      login_host:
        x-oauth: true
        default: login.salesforce.com
        description: "Where users sign in: test.salesforce.com for a sandbox, or your My Domain host."
security: [{oauth: []}, {token: []}, {application: []}]
x-probe: ListRecentRecords
x-throttled-when: [REQUEST_LIMIT_EXCEEDED]

paths:
  /query:
    get:
      operationId: Query
      summary: Query records with SOQL
      description: Fields that are empty are left out. Unless `done`, QueryMore gives the next page.
      tags: [queries]
      parameters:
        - {name: q, in: query, required: true, description: "Such as `SELECT Id, Name, Owner.Name FROM Account WHERE Name LIKE 'Acme%' LIMIT 50`.", schema: {type: string}}
      x-headers: {Sforce-Query-Options: batchSize=200}
      x-reply: &query-reply totalSize, done, nextRecordsUrl, records(attributes:omit, *(attributes:omit, *))

  /query/{locator}:
    get:
      operationId: QueryMore
      summary: Get the next page of a query
      tags: [queries]
      parameters:
        - {name: locator, in: path, required: true, description: What follows the last `/` of `nextRecordsUrl`., schema: {type: string}}
      x-headers: {Sforce-Query-Options: batchSize=200}
      x-reply: *query-reply

  /search:
    get:
      operationId: Search
      summary: Search the text of several objects with SOSL
      tags: [queries]
      parameters:
        - {name: q, in: query, required: true, description: "Such as `FIND {Acme} IN NAME FIELDS RETURNING Account(Id, Name), Contact(Id, Name, Email) LIMIT 20`.", schema: {type: string}}
      x-reply: searchRecords(*, attributes.type)

  /recent:
    get:
      operationId: ListRecentRecords
      summary: List the records that the user viewed last
      tags: [queries]
      parameters:
        - {name: limit, in: query, description: "20 unless given.", schema: {type: integer, minimum: 1, maximum: 200}}
      x-query: {limit: 20}
      x-reply: "*, attributes.type"

  /sobjects:
    get:
      operationId: ListObjects
      summary: List all objects' API names
      tags: [schema]
      x-reply: sobjects.name

  /sobjects/{object}/describe:
    get:
      operationId: DescribeObject
      summary: List an object's fields, their types and allowed values
      tags: [schema]
      parameters:
        - &object {name: object, in: path, required: true, description: "The object's API name, such as Account, Opportunity or Invoice__c.", schema: {type: string}}
      x-reply: >-
        name, label, fields(name, label, type, nillable, updateable, referenceTo, picklistValues.value),
        childRelationships(childSObject, relationshipName)

  /sobjects/{object}:
    post:
      operationId: CreateRecord
      summary: Create a record
      tags: [records]
      parameters: [*object]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, description: 'Values by API name, such as {"Name": "Acme"}. Null clears one.'}}

  /sobjects/{object}/{id}:
    get:
      operationId: GetRecord
      summary: Get a record
      tags: [records]
      parameters:
        - *object
        - &id {name: id, in: path, required: true, description: The record's id., schema: {type: string}}
        - {name: fields, in: query, explode: false, description: "The fields to return. All that have a value, unless given.", schema: {type: array, items: {type: string}}}
      x-reply: "*, attributes.type"
    patch:
      operationId: UpdateRecord
      summary: Change a record
      description: Changes only the fields that are given.
      tags: [records]
      parameters: [*object, *id]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, description: 'Values by API name, such as {"Name": "Acme"}. Null clears one.'}}
    delete:
      operationId: DeleteRecord
      summary: Move a record to the recycle bin
      tags: [records]
      parameters: [*object, *id]

  /sobjects/{object}/{field}/{value}:
    patch:
      operationId: UpsertRecord
      summary: Create or change the record that has an external id
      tags: [records]
      parameters:
        - *object
        - {name: field, in: path, required: true, description: An external id field's API name., schema: {type: string}}
        - {name: value, in: path, required: true, description: That field's value., schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, description: 'Values by API name, such as {"Name": "Acme"}. Null clears one.'}}

  /sobjects/Note:
    post:
      operationId: CreateNote
      summary: Add a note to a record
      tags: [notes and files]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ParentId, Title]
              additionalProperties: false
              properties:
                ParentId: {type: string, description: The record's id.}
                Title: {type: string}
                Body: {type: string, description: Plain text.}

  /sobjects/Task:
    post:
      operationId: CreateTask
      summary: Add a task, or log a call
      tags: [notes and files]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Subject]
              additionalProperties: false
              properties:
                Subject: {type: string}
                WhoId: {type: string, description: A contact's or lead's id.}
                WhatId: {type: string, description: "An account's, opportunity's or case's id."}
                Description: {type: string}
                ActivityDate: {type: string, format: date, description: When it is due.}
                Status: {type: string, description: Such as Completed.}
                TaskSubtype: {type: string, enum: [Task, Call, Email]}

  /sobjects/ContentVersion:
    post:
      operationId: AttachFile
      summary: Attach a file to a record
      tags: [notes and files]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [record_id, filename, file]
              additionalProperties: false
              properties: {record_id: {type: string}, filename: {type: string}, file: {type: string, format: binary}}
      x-send: {FirstPublishLocationId: $record_id, PathOnClient: $filename, VersionData: $file | base64}

  /sobjects/ContentVersion/{id}/VersionData:
    get:
      operationId: DownloadFile
      summary: Download a file
      tags: [notes and files]
      parameters:
        - {name: id, in: path, required: true, description: "A ContentVersion's id, such as `ContentDocument.LatestPublishedVersionId` of a ContentDocumentLink.", schema: {type: string}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [api, refresh_token]
      x-revocation-url: https://{login_host}/services/oauth2/revoke
      x-grant-address:
        hosts: ["*.my.salesforce.com", "*.sandbox.my.salesforce.com", "*.develop.my.salesforce.com", "*.scratch.my.salesforce.com", "*.trailblaze.my.salesforce.com"]
        url: "{instance_url}/services/data/v62.0"
      flows:
        authorizationCode:
          authorizationUrl: https://{login_host}/services/oauth2/authorize
          tokenUrl: https://{login_host}/services/oauth2/token
          scopes: {api: Do what the user may do., refresh_token: Stay connected after the session ends.}
    token: {type: http, scheme: bearer, description: An access token or session id.}
    application: {type: oauth2, flows: {clientCredentials: {tokenUrl: /services/oauth2/token, scopes: {}}}}
