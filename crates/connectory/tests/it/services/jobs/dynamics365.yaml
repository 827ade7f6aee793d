# Learn a table, query it, and change its rows.
settings: {host: acme.crm.dynamics.com}
scopes: [offline_access, "https://acme.crm.dynamics.com/user_impersonation"]
steps:
  - call: ListColumns
    with: {table: account}
    sends: GET /EntityDefinitions(LogicalName='account')/Attributes
    answer: {value: [{LogicalName: name, MetadataId: "1", DisplayName: {LocalizedLabels: [{Label: Name}], UserLocalizedLabel: {Label: Name, LanguageCode: 1033}}}]}
    gives: {value: [{LogicalName: name, DisplayName: {UserLocalizedLabel: {Label: Name}}}]}
  - call: ListRows
    with: {entitySet: accounts, select: [name, fax], filter: statecode eq 0}
    sends: GET /accounts?$select=name,fax&$filter=statecode eq 0
    headers: {odata-version: "4.0"}
    answer: {value: [{"@odata.etag": W/"1", name: Acme, fax: null}], "@odata.nextLink": "https://acme.crm.dynamics.com/api/data/v9.2/accounts?$skiptoken=%3Ccookie%20pagenumber=%222%22%20/%3E"}
    gives: {next_page: {skiptoken: <cookie pagenumber="2" />}, value: [{name: Acme}]}
  - {call: CreateRow, with: {entitySet: accounts, body: {name: Bolt}}, sends: POST /accounts, headers: {prefer: return=representation}, body: {name: Bolt}, status: 201, answer: {accountid: &id 00000000-0000-0000-0000-000000000001}}
  - {call: UpdateRow, with: {entitySet: accounts, id: *id, body: {fax: null}}, sends: PATCH /accounts(00000000-0000-0000-0000-000000000001), headers: {if-match: "*"}, body: {fax: null}}
  - {call: DeleteRow, with: {entitySet: accounts, id: *id}, sends: DELETE /accounts(00000000-0000-0000-0000-000000000001)}
