# Find a ticket, read it, and solve it with an answer.
scopes: [read, "tickets:write"]
steps:
  - call: Search
    with: {query: "type:ticket printer"}
    sends: GET /search?query=type:ticket printer
    answer: {results: [{id: 7, subject: Printer, url: x, fields: []}], count: 26, next_page: "https://acme.zendesk.com/api/v2/search.json?page=2&query=x"}
    gives: {next_page: {page: 2}, results: [{id: 7, subject: Printer}], count: 26}
  - call: ListComments
    with: {ticket_id: 7}
    sends: GET /tickets/7/comments?page[size]=25
    answer: {comments: [{id: 1, body: It smokes, html_body: <p>It smokes</p>}], meta: {has_more: false}}
    gives: {comments: [{id: 1, body: It smokes}], meta: {has_more: false}}
  - call: CommentOnTicket
    with: {ticket_id: 7, body: {text: Unplug it, public: true, status: solved}}
    sends: PUT /tickets/7
    body: {ticket: {status: solved, comment: {body: Unplug it, public: true}}}
    answer: {ticket: {id: 7, status: solved}, audit: {events: []}}
    gives: {ticket: {id: 7, status: solved}}
