# Open an incident, work on it, and resolve it.
scopes: [useraccount]
steps:
  - {call: SearchIncidents, with: {query: active=true}, sends: "GET /table/incident?sysparm_query=active=true&sysparm_limit=25&sysparm_display_value=true", answer: {result: []}}
  - {call: CreateIncident, with: {body: &new {short_description: VPN, urgency: "1"}}, sends: POST /table/incident, body: *new, status: 201, answer: {result: {sys_id: a1, number: INC0010001}}}
  - {call: CommentOnIncident, with: {sys_id: a1, body: {work_notes: Looking}}, sends: PATCH /table/incident/a1, body: {work_notes: Looking}, answer: {result: {sys_id: a1}}}
  - {call: ResolveIncident, with: {sys_id: a1, body: {close_code: Solution provided, close_notes: Restarted}}, sends: PATCH /table/incident/a1, body: {state: "6", close_notes: Restarted}, answer: {result: {state: Resolved}}}
