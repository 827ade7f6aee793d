# Hand an incident to whoever is on call, and resolve it.
scopes: [incidents.read, incidents.write, oncalls.read]
steps:
  - call: ListIncidents
    with: {statuses: [triggered]}
    sends: GET /incidents?statuses[]=triggered
    headers: {accept: application/vnd.pagerduty+json;version=2}
    answer: {incidents: [{id: Q1, title: Disk, self: x}], more: false, limit: 25}
    gives: {incidents: [{id: Q1, title: Disk}], more: false}
  - {call: ListOnCalls, sends: GET /oncalls, answer: {oncalls: [{escalation_level: 1, user: {id: P1, summary: Ana}}], more: false}}
  - call: UpdateIncident
    with: {id: Q1, from: ana@example.com, body: {assignee_ids: [P1]}}
    sends: PUT /incidents/Q1
    headers: {from: ana@example.com}
    body: {incident: {type: incident_reference, assignments: [{assignee: {id: P1, type: user_reference}}]}}
    answer: {incident: {id: Q1}}
  - {call: AddNote, with: {id: Q1, body: {content: Grown}}, sends: POST /incidents/Q1/notes, body: {note: {content: Grown}}, answer: {note: {id: N1}}}
  - {call: UpdateIncident, with: {id: Q1, body: {status: resolved}}, sends: PUT /incidents/Q1, body: {incident: {status: resolved}}, answer: {incident: {status: resolved}}}
