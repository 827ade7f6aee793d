# Query a data source, read a row's page, and add a row.
scopes: []
steps:
  - call: QueryDataSource
    with: {data_source_id: d1}
    sends: POST /data_sources/d1/query
    headers: {notion-version: "2026-03-11"}
    answer:
      object: list
      next_cursor: null
      results:
        - id: p1
          properties:
            Name: {id: title, type: title, title: [{type: text, text: {content: Ship}, plain_text: Ship}, {type: text, plain_text: " it"}]}
            Stage: {id: a, type: status, status: {id: b, name: Open, color: red}}
            Tags: {id: c, type: multi_select, multi_select: [{id: d, name: ops}]}
            Cost: {id: e, type: formula, formula: {type: number, number: 2}}
    gives: {next_cursor: null, results: [{id: p1, properties: {Name: Ship it, Stage: Open, Tags: [ops], Cost: 2}}]}
  - {call: ReadPage, with: {page_id: p1}, sends: GET /pages/p1/markdown, answer: {id: p1, markdown: "# Plan", truncated: false}}
  - call: CreatePage
    with: {body: {data_source_id: d1, title: Tell users, markdown: Soon, status: {Stage: Open}, multi_select: {Tags: [ops]}, text: {Why: News}}}
    sends: POST /pages
    body:
      parent: {data_source_id: d1}
      markdown: Soon
      properties: {title: {title: [{text: {content: Tell users}}]}, Stage: {status: {name: Open}}, Tags: {multi_select: [{name: ops}]}, Why: {rich_text: [{text: {content: News}}]}}
    answer: {object: page, id: p2}
