# Query in pages, change a record, and note why.
scopes: [api, refresh_token]
steps:
  - call: Query
    with: {q: "SELECT Id, Owner.Name FROM Account"}
    sends: GET /query?q=SELECT Id, Owner.Name FROM Account
    answer: {totalSize: 201, done: false, nextRecordsUrl: /services/data/v62.0/query/01g-200, records: [{attributes: {type: Account}, Id: 001A, Owner: {attributes: {type: User}, Name: Ana}}]}
    gives: {totalSize: 201, done: false, nextRecordsUrl: /services/data/v62.0/query/01g-200, records: [{Id: 001A, Owner: {Name: Ana}}]}
  - {call: QueryMore, with: {locator: 01g-200}, sends: GET /query/01g-200, answer: {done: true, records: [{Id: 001B}]}}
  - {call: UpdateRecord, with: {object: Account, id: 001A, body: {Rating: Hot}}, sends: PATCH /sobjects/Account/001A, body: {Rating: Hot}}
  - {call: CreateNote, with: {body: &note {ParentId: 001A, Title: Called}}, sends: POST /sobjects/Note, body: *note, status: 201, answer: {id: 002A, success: true, errors: []}}
  - {call: ListObjects, sends: GET /sobjects, status: 403, answer: [{message: TotalRequests Limit exceeded., errorCode: REQUEST_LIMIT_EXCEEDED}], fails: throttled}
