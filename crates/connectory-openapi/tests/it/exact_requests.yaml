# Requests worked out from the files of microsoft/PowerPlatformConnectors, not from this crate's
# output. An OAuth connection's access token is `t0ken`. `YWRhOnB3` is `ada:pw` in Base64.

# No credential, and a query policy.
- connector: NHTSA vPIC
  auth: none
  calls:
    - action: Decode
      arguments: {VIN: "5UX/W?X#7", modelyear: 2011}
      gives: GET https://vpic.nhtsa.dot.gov/api/vehicles/DecodeVinValuesExtended/5UX%2FW%3FX%237?modelyear=2011&format=json

- connector: Library of Congress
  auth: none
  calls:
    - action: Search
      arguments: {q: "maps & charts", c: 5}
      gives: GET https://www.loc.gov/search/?q=maps%20%26%20charts&c=5&fo=json

# An API key in a header.
- connector: App Power Forms
  auth: api_key
  secrets: &key {api_key: k3y}
  calls:
    - action: AddForm
      arguments: {body: {formTitle: Lunch}}
      gives: |
        POST https://apppower-forms.azurewebsites.net/api/AddNewForm
        api-key: k3y
        content-type: application/json

        {"formTitle": "Lunch"}

- connector: Cloudmersive Barcode
  auth: api_key
  secrets: *key
  calls:
    - action: BarcodeScan_Image
      arguments: {body: {imageFile: {filename: code.png, content_type: image/png, base64: YmFycw==}}}
      gives: |
        POST https://api.cloudmersive.com/barcode/scan/image
        apikey: k3y
        content-type: multipart/form-data; boundary=BOUNDARY

        --BOUNDARY
        Content-Disposition: form-data; name="imageFile"; filename="code.png"
        Content-Type: image/png

        bars
        --BOUNDARY--

# An API key in the query.
- connector: Ordnance Survey Places
  auth: api_key
  secrets: {api_key: "k3y+&="}
  calls:
    - action: Find
      arguments: {query: 10 Downing Street, minmatch: 0.80}
      gives: GET https://api.os.uk/search/places/v1/find?query=10%20Downing%20Street&minmatch=0.80&key=k3y%2B%26%3D

# Hidden headers with defaults.
- connector: FireText
  auth: api_key
  secrets: *key
  calls:
    - action: sendsms
      arguments: {body: {from: Acme, to: "07700900000", message: Hi}}
      gives: |
        POST https://zapier.firetext.co.uk/v2/api/sendsms?apiKey=k3y
        accept: application/json
        content-type: application/json

        {"from": "Acme", "to": "07700900000", "message": "Hi"}

# Basic, and a hidden body field with a default.
- connector: BulkSMS
  auth: basic
  secrets: &password {username: ada, password: pw}
  calls:
    - action: SendSmsMessage
      arguments: {auto_unicode: false, body: {to: "+447700900000", body: Hi, longMessageMaxParts: 2}}
      gives: |
        POST https://api.bulksms.com/v1/messages?auto-unicode=false
        authorization: Basic YWRhOnB3
        content-type: application/json

        {"to": "+447700900000", "body": "Hi", "longMessageMaxParts": 2, "userSuppliedId": "BLKTM.GWPF.01.00.00"}

# Host policies. Text after a parameter call is literal, and a route is relative to the new base.
- connector: JIRA
  auth: basic
  settings: {jirainstance: acme}
  secrets: *password
  calls:
    - action: GetAllProjectCategories
      gives: |
        GET https://acme.atlassian.net/rest/api/3/projectCategory
        authorization: Basic YWRhOnB3
    - action: CreateIssue
      arguments: {projectKey: OPS, body: {fields: {issuetype: {id: "1"}, summary: Down}}}
      gives: |
        POST https://acme.atlassian.net/rest/api/2/issue?projectKey=OPS
        authorization: Basic YWRhOnB3
        content-type: application/json

        {"fields": {"issuetype": {"id": "1"}, "summary": "Down"}}

- connector: AlisQI
  auth: api_key
  settings: {subdomain: acme}
  secrets: {api_key: Bearer k3y}
  calls:
    - action: GetResultsOrMasterData
      arguments: {setId: 3, includeId: true}
      gives: |
        GET https://acme.alisqi.com/api/getResults?setId=3&includeId=true
        accept: application/json
        authorization: Bearer k3y

# A template that is only a host, before paths that need the base path.
- connector: ActiveCampaign
  auth: api_key
  settings: {hostName: acme.api-us1.com}
  secrets: {apiKey: k3y}
  calls:
    - action: ImportContactsUsingPost
      arguments: {body: {contacts: [{email: ada@example.com}]}}
      gives: |
        POST https://acme.api-us1.com/api/3/import/bulk_import
        api-token: k3y
        content-type: application/json

        {"contacts": [{"email": "ada@example.com"}]}

- connector: Kanban Tool
  auth: api_key
  settings: {subdomain: acme}
  secrets: *key
  calls:
    - action: CreateTask
      arguments: {board_id: "7", body: {name: Ship}}
      gives: |
        POST https://acme.kanbantool.com/api/v1/boards/7/tasks.json?api_token=k3y&_platform=msflow
        content-type: application/json

        {"name": "Ship"}

# A whole URL as a setting, a template id in another case, and a value that is encoded twice.
- connector: Jedox OData Hub
  auth: basic
  settings: {instanceUrl: "https://odata.acme.cloud.jedox.com"}
  secrets: *password
  calls:
    - action: RunJobWithVariables
      arguments: {GroupIdentifier: g, ProjectName: my project, JobName: j, Variables: a b/c}
      gives: |
        GET https://odata.acme.cloud.jedox.com/Integrator('g')/Projects('my%20project')/Jobs('j')/Run(Variables='a%2520b%252Fc')
        authorization: Basic YWRhOnB3

# A host from an argument, which a manager must restrict.
- connector: JiraSearch
  auth: basic
  secrets: *password
  calls:
    - {action: SimpleSearch, arguments: &search {jql: id=1, hostname: acme, fields: key}, gives: refused hostname}
    - {action: SimpleSearch, allow: {hostname: [other]}, arguments: *search, gives: refused hostname}
    - action: SimpleSearch
      allow: {hostname: [other, acme]}
      arguments: *search
      gives: |
        GET https://acme.atlassian.net/rest/api/2/search?jql=id%3D1&hostname=acme&fields=key
        authorization: Basic YWRhOnB3

- connector: Bloomflow
  auth: api_key
  secrets: *key
  calls:
    - action: PublicAPI-getItemsReference
      arguments: &bloomflow {bloomflow_api_url: "https://api.acme.bloomflow.com"}
      gives: refused bloomflow_api_url
    - action: PublicAPI-getItemsReference
      allow: {bloomflow_api_url: ["https://api.acme.bloomflow.com"]}
      arguments: *bloomflow
      gives: |
        GET https://api.acme.bloomflow.com/api/public/items/reference_data
        bloomflow_api_url: https://api.acme.bloomflow.com
        x-bflow-api-key: k3y

# Header policies. This one rewrites the credential that went on before it.
- connector: DeepL
  auth: api_key
  settings: {environment: "https://api.deepl.com/v2"}
  secrets: *key
  calls:
    - action: TranslateText
      arguments: {body: {text: [Grüße & mehr], target_lang: DA}}
      gives: |
        POST https://api.deepl.com/v2/translate
        authorization: DeepL-Auth-Key k3y
        content-type: application/x-www-form-urlencoded

        text=Gr%C3%BC%C3%9Fe+%26+mehr&target_lang=DA

- connector: Calendly
  auth: api_key
  secrets: *key
  calls:
    - action: CreateInviteeNoShow
      arguments: {body: {invitee: i1}}
      gives: |
        POST https://api.calendly.com/invitee_no_shows
        authorization: Bearer k3y
        content-type: application/json
        x-calendly-consumer-application: ms_power_automate

        {"invitee": "i1"}
    - {action: GetEventTypes, gives: "refused C#"}

- connector: Courier
  auth: api_key
  secrets: {api_key: Bearer k3y}
  calls:
    - action: MessageSendPost
      arguments: {idempotency: once, body: {message: {to: {user_id: u1}}}}
      gives: |
        POST https://api.courier.com/send?idempotency=once
        authorization: Bearer k3y
        content-type: application/json
        idempotency-key: once

        {"message": {"to": {"user_id": "u1"}}}

# `append`, with a setting that the policy spells in another case.
- connector: Financial Conduct Authority (FCA) UK Connector
  auth: api_key
  settings: {x-Auth-Email: ada@example.com}
  secrets: *key
  calls:
    - action: CommonSearch
      arguments: {q: acme, type: firm}
      gives: |
        GET https://register.fca.org.uk/services/V0.1/Search?q=acme&type=firm
        x-auth-email: ada@example.com
        x-auth-key: k3y

# `skip`, and an array in the query.
- connector: Oodrive Sign
  auth: api_key
  secrets: *key
  calls:
    - action: ListAllContracts
      arguments: {status: [OPEN, SIGNED]}
      gives: |
        GET https://mpp.integration.oodrive-sign.com/api/v4/contracts?status=OPEN,SIGNED
        accept: application/json
        j_token: k3y

# Query policies that carry secrets.
- connector: DomainToolsIrisEnrich
  auth: basic
  secrets: *password
  calls:
    - action: Enrich_Domain
      arguments: {domain: example.com}
      gives: |
        POST https://api.domaintools.com/v1/iris-enrich/?domain=example.com&api_username=ada&api_key=pw&app_partner=azure&app_name=sentinel&app_version=2.0
        authorization: Basic YWRhOnB3
        content-length: 0

- connector: Dynatrace
  auth: api_key
  settings: {tenantUrl: acme.live.dynatrace.com}
  secrets: {api_key: Api-Token k3y}
  calls:
    - action: GetProblems
      gives: |
        GET https://acme.live.dynatrace.com/api/v2/problems?from=now-1w
        accept: application/json; charset=utf-8
        authorization: Api-Token k3y

# Route policies: with a path parameter, a setting, and a query made of arguments.
- connector: VirusTotal
  auth: api_key
  secrets: *key
  calls:
    - action: VirusTotalGetIpScanV3_V2
      arguments: {ip: 192.0.2.1}
      gives: |
        GET https://www.virustotal.com/api/v3/ip_addresses/192.0.2.1
        x-apikey: k3y

- connector: Almanac
  auth: api_key
  settings: {workspace: acme}
  secrets: *key
  calls:
    - action: GetGroupsGroupIdUsers
      arguments: {group_id: 12345678901234567890, page: 2}
      gives: |
        GET https://api.almanac.io/api/v1/w/acme/groups/12345678901234567890/users?page=2
        authorization: k3y

- connector: HYAS Insight
  auth: api_key
  secrets: *key
  calls:
    - action: Sinkhole
      arguments: {indicator_type: ipv4, indicator_value: "192.0.2.1&all=1"}
      gives: |
        GET https://insight.hyas.com/api/ext/sinkhole/search?ipv4=192.0.2.1%26all%3D1&indicator_type=ipv4&indicator_value=192.0.2.1%26all%3D1
        user-agent: Microsoft Sentinel
        x-api-key: k3y

# Parameter sets. Here, each group of operations has its own host policy.
- connector: RescoCloud
  auth: basic
  set: onPremiseServer
  settings: {server: "https://crm.acme.dev", organization: north}
  secrets: *password
  calls:
    - action: Record-Get-Questionnaire
      arguments: {questionnaire: audit, id: "9", select: name}
      gives: |
        GET https://crm.acme.dev/odata/questionnaires/v4/north/audit(9)?$select=name
        authorization: Basic YWRhOnB3
        prefer: odata.include-annotations=*,resco.strictlookup=true
    - action: Record-Update
      arguments: {entity: account, id: "9", If_Match: "*", body: {name: Acme}}
      gives: |
        PATCH https://crm.acme.dev/odata/v4/north/account('9')
        authorization: Basic YWRhOnB3
        content-type: application/json
        if-match: *
        prefer: odata.include-annotations=*,resco.strictlookup=true

        {"name": "Acme"}

- connector: Scrive eSign
  auth: oauth2
  set: OAuth
  oauth:
    authorize: {url: "https://ms-power-automate.scrive.com/oauth/authorization"}
    token: {url: "https://ms-power-automate.scrive.com/oauth/token"}
    refresh: {url: "https://ms-power-automate.scrive.com/oauth/refresh"}
    scopes: [FULL_ACCESS]
  calls:
    - action: GetDocJson
      arguments: {body: {documentId: d1}}
      gives: |
        POST https://ms-power-automate.scrive.com/getdocumentjson
        authorization: Bearer t0ken
        content-type: application/json

        {"documentId": "d1"}

# The provider `oauth2`.
- connector: Adobe Creative Cloud Libraries
  auth: oauth2
  oauth:
    authorize: {url: "https://cc4pa.adobe-ss.net/ims/authorize/v2"}
    token: {url: "https://cc4pa.adobe-ss.net/ims/token/v3?connector=CC%20Libraries"}
    refresh: {url: "https://cc4pa.adobe-ss.net/ims/token/v3"}
    scopes: [openid, creative_sdk, profile, address, AdobeID, email, offline_access]
  calls:
    - action: CCL_CreateLibrary
      arguments: {body: {name: Logos}}
      gives: |
        POST https://cc4pa.adobe-ss.net/libraries/
        authorization: Bearer t0ken
        content-type: application/json

        {"name": "Logos"}

# The providers `aad` and `aadcertificate`. A paging policy does not touch the request.
- connector: AzureADApplications
  auth: oauth2
  oauth:
    authorize: &aad-authorize {url: "https://login.windows.net/common/oauth2/authorize"}
    token: &aad-token {url: "https://login.windows.net/common/oauth2/token"}
    refresh: *aad-token
    scopes: [Application.Read.All, User.ReadBasic.All]
    parameters: {resource: "https://graph.microsoft.com"}
  calls:
    - action: ListApplications
      arguments: {filter: "displayName eq 'a'", top: 3}
      gives: |
        GET https://graph.microsoft.com/v1.0/applications?$filter=displayName%20eq%20'a'&$top=3
        authorization: Bearer t0ken
        consistencylevel: eventual

- connector: Office365GroupsMail
  auth: oauth2
  oauth:
    authorize: *aad-authorize
    token: *aad-token
    refresh: *aad-token
    scopes: [Group.ReadWrite.All]
    parameters: {resource: "https://graph.microsoft.com/"}
  calls:
    - action: DeleteConversationThread
      arguments: {groupId: g, threadId: "AAQ/k="}
      gives: |
        DELETE https://graph.microsoft.com/v1.0/groups/g/threads/AAQ%2Fk%3D
        authorization: Bearer t0ken

# A tenant as a setting, and a policy that needs a request of its own.
- connector: Planner
  auth: oauth2
  settings: {"token:TenantId": acme.example}
  oauth:
    authorize: {url: "https://login.windows.net/acme.example/oauth2/authorize"}
    token: &tenant-token {url: "https://login.windows.net/acme.example/oauth2/token"}
    refresh: *tenant-token
    scopes: [Group.ReadWrite.All, offline_access]
    parameters: {resource: "https://graph.microsoft.com/"}
  calls:
    - {action: UpdateTask_V3, arguments: {id: t1, body: {title: Ship}}, gives: refused not runnable}

# The provider `oauth2generic`: without templates, with them, and with settings in them.
- connector: Stormboard
  auth: oauth2
  oauth:
    authorize: {url: "https://api.stormboard.com/oauth2/authorize"}
    token: &stormboard-token {url: "https://api.stormboard.com/oauth2/token"}
    refresh: *stormboard-token
    scopes: [full]
  calls:
    - action: CreateIdea
      arguments: {body: {stormid: 4, type: text, data: Idea, color: pink}}
      gives: |
        POST https://api.stormboard.com/ideas
        authorization: Bearer t0ken
        content-type: application/json

        {"stormid": 4, "type": "text", "data": "Idea", "color": "pink"}

- connector: Tribal
  auth: oauth2
  settings: {"token:environment": -preprod.tribaledge.com, "token:region": apac, "token:tenantId": uni}
  oauth:
    authorize: {url: "https://identity-preprod.tribaledge.com/apac/ids/uni/connect/authorize"}
    token: &tribal-token {url: "https://identity-preprod.tribaledge.com/apac/ids/uni/connect/token"}
    refresh: *tribal-token
    scopes: [web_hooks, openid, edge_identity, offline_access, edge, EventsConnector.Endpoint,
             ReferenceData.Api.Read, Maytas.UI, SITS.UI, VisaSponsorshipUk.Api.Read]
  calls:
    - action: ReadEntities
      arguments: {service: events, api_version: "2", entityType: rooms, skip: 5, take: 1}
      gives: |
        GET https://api-preprod.tribaledge.com/apac/events/uni/api/rooms?skip=5&take=1
        api-version: 2
        authorization: Bearer t0ken
        tenantid: uni

- connector: 3E Events
  auth: oauth2
  set: aadPreview
  settings: {"token:3eInstanceId": i7, "token:customHost": api.elite.com/preview}
  oauth:
    authorize:
      url: https://login.microsoftonline.com/organizations/oauth2/v2.0/authorize
      query: {response_type: code, client_id: "{ClientId}", scope: "{Scopes}", redirect_uri: "{RedirectUrl}", state: "{State}", prompt: select_account}
    token:
      url: https://login.microsoftonline.com/organizations/oauth2/v2.0/token
      form: {code: "{Code}", grant_type: authorization_code, redirect_uri: "{RedirectUrl}", client_id: "{ClientId}", client_secret: "{ClientSecret}"}
    refresh:
      url: https://login.microsoftonline.com/organizations/oauth2/v2.0/token
      form: {code: "{Code}", grant_type: refresh_token, refresh_token: "{RefreshToken}", redirect_uri: "{RedirectUrl}", client_id: "{ClientId}", client_secret: "{ClientSecret}"}
    scopes: ["https://elite.com/prod/preview/3e/ewh.all", offline_access, openid, profile]
  calls:
    - action: CompleteJob
      arguments: {jobId: j1}
      gives: |
        DELETE https://api.elite.com/preview/3e/events/webhook/v1/template/job/j1?3eInstanceId=i7
        authorization: Bearer t0ken

# Its parameter for the client's secret is the connection's own `client_secret`.
- connector: Talkdesk
  auth: oauth2
  settings: {"token:talkdeskAccountName": acme, "token:TalkdeskClientId": c1}
  oauth:
    authorize:
      url: https://acme.talkdeskid.com/oauth/authorize
      query: {response_type: code, client_id: c1, redirect_uri: "{RedirectUrl}", scope: "{Scopes}", state: "{State}"}
    token:
      url: https://integrations-webhooks.talkdeskapp.com/webhooks/oauth/token
      form: {grant_type: authorization_code, code: "{Code}", redirect_uri: "{RedirectUrl}", client_id: c1, client_secret: "{ClientSecret}", account_name: acme}
    refresh:
      url: https://integrations-webhooks.talkdeskapp.com/webhooks/oauth/token
      form: {grant_type: refresh_token, refresh_token: "{RefreshToken}", redirect_uri: "{RedirectUrl}", client_id: c1, client_secret: "{ClientSecret}", account_name: acme}
    scopes: ["contacts:read", "callback:write", "users:read", "webhooks-trigger:write", scim]
  calls:
    - action: GetContactByID
      arguments: {contact_id: c9}
      gives: |
        GET https://api.talkdeskapp.com/contacts/c9
        authorization: Bearer t0ken

# Body policies are not run, so their actions are refused rather than sent without them.
- connector: Miro
  auth: oauth2
  oauth:
    authorize: {url: "https://miro.com/oauth/authorize"}
    token: &miro-token {url: "https://api.miro.com/v1/oauth/token"}
    refresh: *miro-token
    scopes: ["boards:read", "boards:write"]
  calls:
    - {action: CreateCard, arguments: {boardId: b1, body: {title: Ship}}, gives: refused setproperty}

# A route without an operation list is for all operations.
- connector: CO2 Signal
  auth: api_key
  secrets: *key
  calls:
    - action: GetLatestbyLatLon
      arguments: {lon: 10.750, lat: -59.9}
      gives: |
        GET https://api.co2signal.com/v1/latest?lon=10.750&lat=-59.9
        auth-token: k3y
    # Later policies win: another host and route, and no key. Its body policy is for the reply.
    - {action: GetZones, gives: "GET https://api.electricitymap.org/v3/zones"}

# A provider whose endpoints are not in the properties. The Swagger's token URL is another
# provider's, and must not be sent this one's secret.
- connector: Facebook
  auth: oauth2
  oauth:
    authorize: {url: "https://graph.facebook.com/oauth/authorize"}
    token: {url: ""}
    refresh: {url: ""}
    scopes: [pages_show_list, user_posts, pages_read_engagement, pages_read_user_content]
  calls:
    - action: MyFeeds
      arguments: {limit: 2}
      gives: |
        GET https://graph.facebook.com/me/feed?limit=2
        accept: application/json
        authorization: Bearer t0ken
    - {action: PostToPage, arguments: {pageId: p, body: {message: Hi}}, gives: refused not runnable}

# Client credentials, which `token:grantType` offers beside a user's consent.
- connector: Signi
  auth: client_credentials
  settings: {"token:TenantId": acme.example}
  oauth:
    authorize: {url: "https://login.windows.net/acme.example/oauth2/authorize"}
    token: *tenant-token
    refresh: *tenant-token
    parameters: {resource: "https://prod.talxis.com/connectors/ismlouva"}
  calls:
    - action: GetWorkspacesV2
      gives: |
        GET https://signi.connectors.talxis.com/api/v2/workspaces
        authorization: Bearer t0ken

# A kind that the connector does not declare, chosen by a manager.
- connector: Office365GroupsMail
  auth: bearer
  secrets: {token: past3d}
  calls:
    - action: ListConversations
      arguments: {groupId: g}
      gives: |
        GET https://graph.microsoft.com/v1.0/groups/g/conversations
        authorization: Bearer past3d
