# Find an issue, read it, take it, comment, attach a log and close it.
scopes: [offline_access, "read:jira-work", "write:jira-work"]
steps:
  - call: SearchIssues
    with: {jql: project = OPS}
    sends: GET /search/jql?jql=project = OPS&maxResults=25
    answer: {issues: [{id: "1", key: OPS-1, fields: {summary: Disk, status: {name: Open, iconUrl: x}, assignee: null}}], isLast: true}
    gives: {issues: [{key: OPS-1, fields: {summary: Disk, status: {name: Open}, assignee: null}}], isLast: true}
  - call: GetIssue
    with: {issue: OPS-1}
    sends: GET /issue/OPS-1
    answer:
      key: OPS-1
      fields:
        customfield_1: null
        customfield_2: 5
        description: &text {type: doc, version: 1, content: [{type: paragraph, content: [{type: text, text: Full, marks: [{type: strong}]}]}]}
    gives: {key: OPS-1, fields: {customfield_2: 5, description: "**Full**"}}
  - call: CreateIssue
    with: {body: {project: OPS, type: Task, summary: Grow it, description: "**Full**", fields: {customfield_2: 3}, text_fields: {environment: "**Full**"}}}
    sends: POST /issue
    body: {fields: {project: {key: OPS}, issuetype: {name: Task}, description: *text, customfield_2: 3, environment: *text}}
    answer: {id: "2", key: OPS-2}
  - {call: AssignIssue, with: {issue: OPS-1, body: {accountId: u1}}, sends: PUT /issue/OPS-1/assignee, body: {accountId: u1}}
  - {call: AddComment, with: {issue: OPS-1, body: {text: "**Full**"}}, sends: POST /issue/OPS-1/comment, body: {body: *text}, answer: {id: c1, body: *text}, gives: {id: c1, body: "**Full**"}}
  - {call: AttachFile, with: {issue: OPS-1, body: {file: {filename: df.txt, text: 99 percent}}}, sends: POST /issue/OPS-1/attachments, headers: {x-atlassian-token: no-check}, body: ['filename="df.txt"', 99 percent], answer: [{id: a1}]}
  - {call: ListTransitions, with: {issue: OPS-1}, sends: GET /issue/OPS-1/transitions, answer: {transitions: [{id: "31", name: Done}]}}
  - {call: TransitionIssue, with: {issue: OPS-1, body: {transition: "31"}}, sends: POST /issue/OPS-1/transitions, body: {transition: {id: "31"}}}
