# Find a page, read it, and change it.
scopes: [offline_access, "search:confluence", "read:page:confluence", "write:page:confluence"]
steps:
  - call: Search
    with: {cql: text ~ "on call"}
    sends: GET /rest/api/search?cql=text ~ "on call"
    answer: {results: [{content: {id: "9", type: page, _expandable: {}}, title: Rota}], _links: {next: "/rest/api/search?next=true&cursor=a%3Ab&limit=25"}}
    gives: {next_page: {cursor: "a:b"}, results: [{content: {id: "9", type: page}, title: Rota}]}
  - call: GetPage
    with: {id: "9"}
    sends: GET /api/v2/pages/9?body-format=atlas_doc_format
    answer:
      version: {number: 3}
      body: {atlas_doc_format: {representation: atlas_doc_format, value: &tree '{"type":"doc","version":1,"content":[{"type":"heading","content":[{"type":"text","text":"Rota"}],"attrs":{"level":1}}]}'}}
    gives: {version: {number: 3}, body: {atlas_doc_format: {value: "# Rota"}}}
  - call: UpdatePage
    with: {id: "9", body: {id: "9", title: Rota, markdown: "# Rota", version: 4}}
    sends: PUT /api/v2/pages/9
    body: {id: "9", status: current, version: {number: 4}, body: {representation: atlas_doc_format, value: *tree}}
    answer: {id: "9", version: {number: 4}}
