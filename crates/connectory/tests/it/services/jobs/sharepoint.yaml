# Find and read a file, publish another, and note it in a list.
scopes: [offline_access, User.Read, Sites.Read.All, Sites.ReadWrite.All, Files.Read.All, Files.ReadWrite.All]
steps:
  - {call: SearchSites, with: {search: legal}, sends: "GET /sites?search=legal", answer: {value: [{id: s1, displayName: Legal}]}}
  - call: ListFolder
    with: {driveId: d1, itemId: root}
    sends: GET /drives/d1/items/root/children?$top=25
    answer:
      "@odata.nextLink": https://graph.microsoft.com/v1.0/drives/d1/items/root/children?$top=25&$skiptoken=UGFnZWQ%3d
      value: [{id: i1, name: lease.txt, "@microsoft.graph.downloadUrl": "https://acme.sharepoint.com/download?tempauth=secret"}]
    gives: {next_page: {skiptoken: UGFnZWQ=}, value: [{id: i1, name: lease.txt}]}
  - {call: ListFolder, with: {driveId: d1, itemId: root, skiptoken: UGFnZWQ=}, sends: "GET /drives/d1/items/root/children?$skiptoken=UGFnZWQ=", answer: {value: []}}
  - {call: DownloadFile, with: {driveId: d1, itemId: i1}, sends: GET /drives/d1/items/i1/content, answer: It ends in May.}
  - call: UploadFile
    with: {driveId: d1, itemId: root, name: new lease.txt, body: {text: It ends in June.}}
    sends: PUT /drives/d1/items/root:/new lease.txt:/content?@microsoft.graph.conflictBehavior=fail
    body: [It ends in June.]
    answer: {id: i2}
  - call: ShareFile
    with: {driveId: d1, itemId: i2, body: {recipients: [ana@example.com], role: read}}
    sends: POST /drives/d1/items/i2/invite
    body: {recipients: [{email: ana@example.com}], roles: [read], requireSignIn: true}
    answer: {value: [{id: p1, roles: [read]}]}
  - {call: CreateItem, with: {siteId: s1, listId: Tasks, body: {Title: Sign}}, sends: POST /sites/s1/lists/Tasks/items, body: {fields: {Title: Sign}}, answer: {id: "7", fields: {Title: Sign}}}
