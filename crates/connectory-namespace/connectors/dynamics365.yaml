openapi: "3.1.0"
info:
  title: Dynamics 365 and Dataverse
  version: "9.2"
  description: Discover the tables and columns of a Dataverse environment, and query, create, update and delete their rows.
  x-publisher: Connectory
  x-brand-color: "#002050"
  x-category: Customers and sales
  x-register:
    url: "https://entra.microsoft.com/#view/Microsoft_AAD_RegisteredApps/ApplicationsListBlade"
    steps: >-
      Add a registration with a redirect URI of the platform Web, a client secret, and the delegated permission
      user_impersonation of Dynamics CRM.
servers:
  - url: https://{host}/api/data/v9.2
    variables:
      host: {description: "The environment's host name, such as acme.crm4.dynamics.com."}
      tenant: {x-oauth: true, default: organizations, description: Your Microsoft Entra tenant's id. A single-tenant app needs it.}
security: [{oauth: []}, {token: []}, {application: []}]
x-probe: WhoAmI
x-headers: {Accept: application/json, OData-Version: "4.0", OData-MaxVersion: "4.0"}

paths:
  /WhoAmI:
    get:
      operationId: WhoAmI
      summary: Get the signed-in user's id
      tags: [tables]
      x-reply: UserId, BusinessUnitId, OrganizationId

  /EntityDefinitions:
    get:
      operationId: ListTables
      summary: List tables
      description: All come in one reply.
      tags: [tables]
      parameters:
        - {name: $filter, x-name: filter, in: query, description: "Such as `IsCustomEntity eq true`, with no text functions. Those that users can search, unless given.", schema: {type: string}}
      x-query: {$select: "LogicalName,EntitySetName,DisplayName", $filter: IsValidForAdvancedFind eq true}
      x-reply: value(LogicalName, EntitySetName, DisplayName.UserLocalizedLabel.Label)

  /EntityDefinitions(LogicalName='{table}'):
    get:
      operationId: GetTable
      summary: Get a table's entity set and primary columns
      tags: [tables]
      parameters:
        - &table {name: table, in: path, required: true, description: "The table's `LogicalName`, such as account.", schema: {type: string, pattern: "^[A-Za-z0-9_]+$"}}
      x-query:
        $select: LogicalName,EntitySetName,PrimaryIdAttribute,PrimaryNameAttribute,IsCustomEntity,DisplayName,Description
      x-reply: >-
        LogicalName, EntitySetName, PrimaryIdAttribute, PrimaryNameAttribute, IsCustomEntity,
        DisplayName.UserLocalizedLabel.Label, Description.UserLocalizedLabel.Label

  /EntityDefinitions(LogicalName='{table}')/Attributes:
    get:
      operationId: ListColumns
      summary: List all of a table's columns
      tags: [tables]
      parameters: [*table]
      x-query: {$select: "LogicalName,AttributeType,DisplayName,RequiredLevel,IsValidForUpdate", $filter: AttributeOf eq null}
      x-reply: value(LogicalName, AttributeType, DisplayName.UserLocalizedLabel.Label, RequiredLevel.Value, IsValidForUpdate)

  /EntityDefinitions(LogicalName='{table}')/Attributes(LogicalName='{column}')/Microsoft.Dynamics.CRM.{type}AttributeMetadata:
    get:
      operationId: ListChoices
      summary: List the values of a choice or status column
      tags: [tables]
      parameters:
        - *table
        - {name: column, in: path, required: true, description: The column's `LogicalName`., schema: {type: string, pattern: "^[A-Za-z0-9_]+$"}}
        - {name: type, in: path, required: true, description: The column's type; Picklist unless given., schema: {type: string, enum: [Picklist, MultiSelectPicklist, State, Status], default: Picklist}}
      x-query: {$select: LogicalName, $expand: OptionSet}
      x-reply: LogicalName, OptionSet.Options(Value, State, Label.UserLocalizedLabel.Label)

  /EntityDefinitions(LogicalName='{table}')/{direction}Relationships:
    get:
      operationId: ListRelationships
      summary: List a table's lookups, or the tables that refer to it
      tags: [tables]
      parameters:
        - *table
        - {name: direction, in: path, required: true, description: "ManyToOne, the default, gives its own lookups.", schema: {type: string, enum: [ManyToOne, OneToMany], default: ManyToOne}}
      x-query:
        $select: ReferencingEntity,ReferencingAttribute,ReferencingEntityNavigationPropertyName,ReferencedEntity,ReferencedEntityNavigationPropertyName
      x-reply: >-
        value(ReferencingEntity, ReferencingAttribute, ReferencingEntityNavigationPropertyName, ReferencedEntity,
        ReferencedEntityNavigationPropertyName)

  /{entitySet}:
    get:
      operationId: ListRows
      summary: Query rows, 50 to a page
      description: Columns that are empty are left out.
      tags: [rows]
      parameters:
        - &entity-set {name: entitySet, in: path, required: true, description: "The table's `EntitySetName`, such as accounts.", schema: {type: string, pattern: "^[A-Za-z0-9_]+$"}}
        - &select {name: $select, x-name: select, in: query, required: true, explode: false, description: The columns to return. A lookup is `_NAME_value`., schema: {type: array, items: {type: string}}}
        - &filter {name: $filter, x-name: filter, in: query, description: "OData, such as `statecode eq 0 and contains(name,'Acme')`.", schema: {type: string}}
        - &orderby {name: $orderby, x-name: orderby, in: query, description: Such as `createdon desc`., schema: {type: string}}
        - &expand {name: $expand, x-name: expand, in: query, description: "Related rows, such as `primarycontactid($select=fullname)`.", schema: {type: string}}
        - &top {name: $top, x-name: top, in: query, description: "Only this many, with no further pages.", schema: {type: integer, minimum: 1, maximum: 50}}
        - &count {name: $count, x-name: count, in: query, description: "Also count the matches, up to 5,000.", schema: {type: boolean}}
        - &skiptoken {name: $skiptoken, x-name: skiptoken, in: query, x-from-link: /@odata.nextLink, description: From the previous page's `next_page`., schema: {type: string}}
      x-headers: &rows-headers {Prefer: 'odata.maxpagesize=50,odata.include-annotations="OData.Community.Display.V1.FormattedValue"'}
      x-reply: "@odata.count, value(*, @odata.etag:omit)"
    post:
      operationId: CreateRow
      summary: Create a row
      tags: [rows]
      parameters:
        - *entity-set
        - &row-select {name: $select, x-name: select, in: query, explode: false, description: The columns to return. A lookup is `_NAME_value`., schema: {type: array, items: {type: string}}}
      x-headers: {Prefer: return=representation}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by logical name. Set a lookup as {"primarycontactid@odata.bind": "/contacts(ID)"}.'}
      x-reply: "*, @odata.etag:omit, @odata.context:omit"

  "/{entitySet}#fetch":
    get:
      operationId: QueryFetchXml
      summary: Query, join or aggregate rows with FetchXML
      description: Page with the `count` and `page` attributes of `<fetch>`.
      tags: [rows]
      parameters:
        - *entity-set
        - name: fetchXml
          in: query
          required: true
          description: >-
            Such as `<fetch aggregate="true"><entity name="account"><attribute name="revenue" alias="total"
            aggregate="sum"/></entity></fetch>`.
          schema: {type: string}
      x-headers:
        Prefer: 'odata.include-annotations="OData.Community.Display.V1.FormattedValue,Microsoft.Dynamics.CRM.morerecords"'
      x-reply: "@Microsoft.Dynamics.CRM.morerecords, value(*, @odata.etag:omit)"

  /{entitySet}({id}):
    get:
      operationId: GetRow
      summary: Get a row
      tags: [rows]
      parameters:
        - *entity-set
        - &id {name: id, in: path, required: true, description: The row's id., schema: {type: string, format: uuid, pattern: "^[0-9A-Fa-f-]{36}$"}}
        - *row-select
        - *expand
      x-headers: {Prefer: 'odata.include-annotations="OData.Community.Display.V1.FormattedValue"'}
      x-reply: "*, @odata.etag:omit, @odata.context:omit"
    patch:
      operationId: UpdateRow
      summary: Change a row
      description: Changes only the columns that are given, and never creates a row.
      tags: [rows]
      parameters: [*entity-set, *id]
      x-headers: {If-Match: "*"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: 'Values by logical name. Set a lookup as {"primarycontactid@odata.bind": "/contacts(ID)"}.'}
    delete:
      operationId: DeleteRow
      summary: Delete a row
      tags: [rows]
      parameters: [*entity-set, *id]

  /{entitySet}({id})/{relationship}:
    get:
      operationId: ListRelatedRows
      summary: List the rows that refer to a row
      tags: [rows]
      parameters:
        - *entity-set
        - *id
        - {name: relationship, in: path, required: true, description: "A navigation property, from ListRelationships.", schema: {type: string, pattern: "^[A-Za-z0-9_]+$"}}
        - *select
        - *filter
        - *orderby
        - *expand
        - *top
        - *count
        - *skiptoken
      x-headers: *rows-headers
      x-reply: "@odata.count, value(*, @odata.etag:omit)"

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, "https://{host}/user_impersonation"]
      flows:
        authorizationCode:
          authorizationUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes:
            offline_access: Stay connected after the first hour.
            https://{host}/user_impersonation: Do what the user may do in the environment.
    token: {type: http, scheme: bearer, description: An access token for the environment. It lasts about an hour.}
    application:
      type: oauth2
      x-default-scopes: ["https://{host}/.default"]
      flows:
        clientCredentials:
          tokenUrl: https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token
          scopes: {"https://{host}/.default": Act as the application user.}
