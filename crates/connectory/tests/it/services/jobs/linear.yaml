scopes: [read, "issues:create", "comments:create"]
steps:
  - call: ListTeams
    sends: POST /
    body: {variables: {first: 25}}
    answer: {data: {teams: {nodes: [{id: t1, key: ENG}], pageInfo: {hasNextPage: false}}}}
    gives: {teams: {nodes: [{id: t1, key: ENG}], pageInfo: {hasNextPage: false}}}
  - call: CreateIssue
    with: {teamId: t1, title: The export hangs, priority: 2}
    sends: POST /
    body: {variables: {teamId: t1, title: The export hangs, priority: 2}}
    answer: {data: {issueCreate: {success: true, issue: {id: i1, identifier: ENG-7}}}}
    gives: {issueCreate: {success: true, issue: {id: i1, identifier: ENG-7}}}
  - call: CreateComment
    with: {issueId: ENG-7, body: Seen again today.}
    sends: POST /
    status: 400
    answer: {errors: [{message: Rate limit exceeded, extensions: {type: ratelimited}}]}
    fails: throttled
