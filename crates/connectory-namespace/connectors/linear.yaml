title: Linear
description: Find, create and update Linear's issues, projects and comments.
publisher: Connectory
brand_color: "#5e6ad2"
category: Code and projects
register_url: https://linear.app/settings/api/applications/new
register_steps: Create an OAuth application, with the redirect URI as a callback URL. Scopes are asked for at consent.
endpoint: https://api.linear.app/graphql
auth:
  - kind: oauth2
    authorize_url: https://linear.app/oauth/authorize
    token_url: https://api.linear.app/oauth/token
    revocation_url: https://api.linear.app/oauth/revoke
    scopes: [read]
    scope_separator: ","
  # A personal key goes without `Bearer`.
  - kind: api_key
    header: Authorization
    help: A personal API key, from https://linear.app/settings/account/security.
probe: GetViewer

operations:
  GetViewer:
    title: Get the signed-in user and workspace
    graphql: |
      query GetViewer { viewer { id name email organization { id name urlKey } } }

  ListTeams:
    title: List teams
    description: Each issue belongs to a team. The key, such as ENG, begins its issues' identifiers.
    graphql: |
      query ListTeams($first: Int, $after: String) {
        teams(first: $first, after: $after) { nodes { id key name description } pageInfo { hasNextPage endCursor } }
      }
    parameters:
      first: &first {description: How many to return., minimum: 1, maximum: 100, default: 25}
      after: &after {description: "The `endCursor` of the page before."}

  ListUsers:
    title: List or find people
    description: Gives the ids that assignees and project leads need.
    graphql: |
      query ListUsers($filter: UserFilter, $first: Int, $after: String) {
        users(filter: $filter, first: $first, after: $after) {
          nodes { id name displayName email active } pageInfo { hasNextPage endCursor }
        }
      }
    parameters:
      filter: &person
        type: object
        additionalProperties: false
        properties:
          id: &id {type: object, additionalProperties: false, properties: {eq: {type: string}}}
          name: &text
            type: object
            additionalProperties: false
            properties: {eq: {type: string}, containsIgnoreCase: {type: string}}
          email: *text
          isMe: &flag {type: object, additionalProperties: false, properties: {eq: {type: boolean}}}
      first: *first
      after: *after

  ListStates:
    title: List a team's workflow states
    description: Gives the `stateId` that moves an issue, such as to In Progress or Done.
    graphql: |
      query ListStates($teamId: String!, $first: Int, $after: String) {
        team(id: $teamId) {
          states(first: $first, after: $after) { nodes { id name type position } pageInfo { hasNextPage endCursor } }
        }
      }
    parameters:
      teamId: &teamId {description: "The team's id, from ListTeams."}
      first: *first
      after: *after

  ListLabels:
    title: List issue labels
    description: A label without a team can be used in every team.
    graphql: |
      query ListLabels($filter: IssueLabelFilter, $first: Int, $after: String) {
        issueLabels(filter: $filter, first: $first, after: $after) {
          nodes { id name isGroup team { key } } pageInfo { hasNextPage endCursor }
        }
      }
    parameters:
      filter: &named {type: object, additionalProperties: false, properties: {id: *id, name: *text}}
      first: *first
      after: *after

  ListCycles:
    title: List a team's cycles
    description: 'Cycles are sprints. The present one is `{"isActive": {"eq": true}}`.'
    graphql: |
      query ListCycles($teamId: String!, $filter: CycleFilter, $first: Int, $after: String) {
        team(id: $teamId) {
          cycles(filter: $filter, first: $first, after: $after) {
            nodes { id number name startsAt endsAt progress isActive } pageInfo { hasNextPage endCursor }
          }
        }
      }
    parameters:
      teamId: *teamId
      filter: &cycle
        type: object
        additionalProperties: false
        properties: {id: *id, isActive: *flag, isNext: *flag, isPrevious: *flag}
      first: *first
      after: *after

  ListIssues:
    title: List issues
    description: >-
      Most recently updated first. My open issues are
      `{"assignee": {"isMe": {"eq": true}}, "state": {"type": {"nin": ["completed", "canceled"]}}}`.
    graphql: |
      query ListIssues($filter: IssueFilter, $includeArchived: Boolean, $first: Int, $after: String) {
        issues(filter: $filter, includeArchived: $includeArchived, first: $first, after: $after, orderBy: updatedAt) {
          nodes { id identifier title url priority dueDate updatedAt state { name type } assignee { name } project { name } }
          pageInfo { hasNextPage endCursor }
        }
      }
    parameters:
      filter: &issues
        type: object
        description: Every condition must hold.
        additionalProperties: false
        properties:
          team: {type: object, additionalProperties: false, properties: {id: *id, key: *text}}
          assignee: *person
          creator: *person
          state:
            type: object
            additionalProperties: false
            properties:
              name: *text
              type:
                type: object
                additionalProperties: false
                properties:
                  in: &stateTypes
                    type: array
                    items: {type: string, enum: [triage, backlog, unstarted, started, completed, canceled]}
                  nin: *stateTypes
          project: *named
          cycle: *cycle
          labels: {type: object, additionalProperties: false, properties: {some: *named}}
          priority:
            type: object
            additionalProperties: false
            properties:
              in: {type: array, description: "0 is none, 1 urgent, 2 high, 3 medium and 4 low.", items: {type: integer}}
          createdAt: &time
            type: object
            description: Each bound is an ISO 8601 date or time, or a duration from now such as -P7D.
            additionalProperties: false
            properties: {gte: {type: string}, lt: {type: string}}
          updatedAt: *time
          dueDate: *time
      first: *first
      after: *after

  SearchIssues:
    title: Search issues by their words
    graphql: |
      query SearchIssues($term: String!, $includeComments: Boolean, $filter: IssueFilter, $first: Int, $after: String) {
        searchIssues(term: $term, includeComments: $includeComments, filter: $filter, first: $first, after: $after) {
          nodes { id identifier title url priority updatedAt state { name type } assignee { name } }
          pageInfo { hasNextPage endCursor }
        }
      }
    parameters:
      term: {description: The words to look for in titles and descriptions.}
      filter: *issues
      first: *first
      after: *after

  GetIssue:
    title: Get an issue
    description: With its description in Markdown, and its labels, sub-issues, relations and links.
    graphql: |
      query GetIssue($id: String!) {
        issue(id: $id) {
          id identifier title description url priority estimate dueDate branchName createdAt updatedAt
          team { id key } state { id name type } assignee { id name } creator { name }
          project { id name } cycle { id number } parent { identifier title }
          labels(first: 50) { nodes { id name } pageInfo { hasNextPage } }
          children(first: 50) { nodes { identifier title state { name } } pageInfo { hasNextPage } }
          relations(first: 25) { nodes { type relatedIssue { identifier title } } pageInfo { hasNextPage } }
          inverseRelations(first: 25) { nodes { type issue { identifier title } } pageInfo { hasNextPage } }
          attachments(first: 25) { nodes { title url } pageInfo { hasNextPage } }
        }
      }
    parameters:
      id: &issue {description: "The issue's id, or its identifier such as ENG-123."}

  CreateIssue:
    title: Create an issue
    scopes: ["issues:create"]
    graphql: |
      mutation CreateIssue(
        $teamId: String!, $title: String!, $description: String, $assigneeId: String, $stateId: String,
        $priority: Int, $estimate: Int, $dueDate: TimelessDate, $labelIds: [String!], $projectId: String,
        $cycleId: String, $parentId: String
      ) {
        issueCreate(input: {
          teamId: $teamId, title: $title, description: $description, assigneeId: $assigneeId, stateId: $stateId,
          priority: $priority, estimate: $estimate, dueDate: $dueDate, labelIds: $labelIds, projectId: $projectId,
          cycleId: $cycleId, parentId: $parentId
        }) { success issue { id identifier title url state { name } } }
      }
    parameters:
      teamId: *teamId
      description: &markdown {description: Markdown.}
      assigneeId: &user {description: "A person's id, from ListUsers."}
      stateId: &state {description: From ListStates.}
      priority: &priority {description: "0 is none, 1 urgent, 2 high, 3 medium and 4 low.", minimum: 0, maximum: 4}
      dueDate: &date {description: "Such as 2027-03-31."}
      labelIds: &labels {description: From ListLabels.}
      projectId: &project {description: "The project's id, from ListProjects."}
      cycleId: &cycleId {description: From ListCycles.}
      parentId: &parent {description: The issue that this is a sub-issue of.}

  UpdateIssue:
    title: Update, assign or move an issue
    description: Only what is given changes, and null clears a field. To close an issue, set `stateId`.
    scopes: [write]
    graphql: |
      mutation UpdateIssue(
        $id: String!, $title: String, $description: String, $assigneeId: String, $stateId: String,
        $priority: Int, $estimate: Int, $dueDate: TimelessDate, $addedLabelIds: [String!],
        $removedLabelIds: [String!], $projectId: String, $cycleId: String, $parentId: String
      ) {
        issueUpdate(id: $id, input: {
          title: $title, description: $description, assigneeId: $assigneeId, stateId: $stateId,
          priority: $priority, estimate: $estimate, dueDate: $dueDate, addedLabelIds: $addedLabelIds,
          removedLabelIds: $removedLabelIds, projectId: $projectId, cycleId: $cycleId, parentId: $parentId
        }) { success issue { id identifier title url state { name } assignee { name } } }
      }
    parameters:
      id: *issue
      description: *markdown
      assigneeId: *user
      stateId: *state
      priority: *priority
      dueDate: *date
      addedLabelIds: *labels
      removedLabelIds: *labels
      projectId: *project
      cycleId: *cycleId
      parentId: *parent

  RelateIssues:
    title: Mark an issue as blocking, duplicating or related to another
    scopes: [write]
    graphql: |
      mutation RelateIssues($issueId: String!, $type: IssueRelationType!, $relatedIssueId: String!) {
        issueRelationCreate(input: {issueId: $issueId, type: $type, relatedIssueId: $relatedIssueId}) {
          success issueRelation { id type }
        }
      }
    parameters:
      issueId: *issue
      type: {type: string, description: "What `issueId` is to the other.", enum: [blocks, duplicate, related]}
      relatedIssueId: *issue

  AttachLink:
    title: Attach a link to an issue
    scopes: ["issues:create"]
    graphql: |
      mutation AttachLink($issueId: String!, $url: String!, $title: String!) {
        attachmentCreate(input: {issueId: $issueId, url: $url, title: $title}) { success attachment { id url } }
      }
    parameters:
      issueId: *issue

  ArchiveIssue:
    title: Archive an issue
    description: It leaves every list, and can be restored in Linear.
    effect: destructive
    scopes: [write]
    graphql: |
      mutation ArchiveIssue($id: String!) { issueArchive(id: $id) { success } }
    parameters:
      id: *issue

  ListComments:
    title: List an issue's comments
    graphql: |
      query ListComments($issueId: String!, $first: Int, $after: String) {
        issue(id: $issueId) {
          comments(first: $first, after: $after) {
            nodes { id body createdAt user { name } parent { id } } pageInfo { hasNextPage endCursor }
          }
        }
      }
    parameters:
      issueId: *issue
      first: *first
      after: *after

  CreateComment:
    title: Comment on an issue
    scopes: ["comments:create"]
    graphql: |
      mutation CreateComment($issueId: String!, $body: String!, $parentId: String) {
        commentCreate(input: {issueId: $issueId, body: $body, parentId: $parentId}) { success comment { id url } }
      }
    parameters:
      issueId: *issue
      body: *markdown
      parentId: {description: The comment that this replies to.}

  UpdateComment:
    title: Edit a comment
    scopes: [write]
    graphql: |
      mutation UpdateComment($id: String!, $body: String!) {
        commentUpdate(id: $id, input: {body: $body}) { success comment { id url } }
      }
    parameters:
      id: &comment {description: "The comment's id, from ListComments."}
      body: *markdown

  DeleteComment:
    title: Delete a comment
    scopes: [write]
    graphql: |
      mutation DeleteComment($id: String!) { commentDelete(id: $id) { success } }
    parameters:
      id: *comment

  ListProjects:
    title: List or find projects
    graphql: |
      query ListProjects($filter: ProjectFilter, $first: Int, $after: String) {
        projects(filter: $filter, first: $first, after: $after, orderBy: updatedAt) {
          nodes { id name url progress health targetDate status { name } lead { name } }
          pageInfo { hasNextPage endCursor }
        }
      }
    parameters:
      filter: {type: object, additionalProperties: false, properties: {name: *text, lead: *person, updatedAt: *time}}
      first: *first
      after: *after

  GetProject:
    title: Get a project
    description: With its milestones and its latest update. ListIssues gives its issues.
    graphql: |
      query GetProject($id: String!) {
        project(id: $id) {
          id name description content url progress health startDate targetDate
          status { id name } lead { id name } lastUpdate { body health createdAt user { name } }
          teams(first: 25) { nodes { id key } pageInfo { hasNextPage } }
          projectMilestones(first: 50) { nodes { id name targetDate } pageInfo { hasNextPage } }
        }
      }
    parameters:
      id: *project

  ListProjectStatuses:
    title: List the statuses that a project can have
    graphql: |
      query ListProjectStatuses($first: Int, $after: String) {
        projectStatuses(first: $first, after: $after) { nodes { id name type } pageInfo { hasNextPage endCursor } }
      }
    parameters:
      first: *first
      after: *after

  CreateProject:
    title: Create a project
    scopes: [write]
    graphql: |
      mutation CreateProject(
        $name: String!, $teamIds: [String!]!, $description: String, $content: String, $leadId: String,
        $startDate: TimelessDate, $targetDate: TimelessDate
      ) {
        projectCreate(input: {
          name: $name, teamIds: $teamIds, description: $description, content: $content, leadId: $leadId,
          startDate: $startDate, targetDate: $targetDate
        }) { success project { id name url } }
      }
    parameters:
      teamIds: {description: From ListTeams., minItems: 1}
      description: &summary {description: A summary in one line.}
      content: *markdown
      leadId: *user
      startDate: *date
      targetDate: *date

  UpdateProject:
    title: Change a project
    description: Only what is given changes, and null clears a field.
    scopes: [write]
    graphql: |
      mutation UpdateProject(
        $id: String!, $name: String, $description: String, $content: String, $leadId: String,
        $statusId: String, $startDate: TimelessDate, $targetDate: TimelessDate
      ) {
        projectUpdate(id: $id, input: {
          name: $name, description: $description, content: $content, leadId: $leadId,
          statusId: $statusId, startDate: $startDate, targetDate: $targetDate
        }) { success project { id name url status { name } } }
      }
    parameters:
      id: *project
      description: *summary
      content: *markdown
      leadId: *user
      statusId: {description: From ListProjectStatuses.}
      startDate: *date
      targetDate: *date

  PostProjectUpdate:
    title: Post a status update on a project
    scopes: [write]
    graphql: |
      mutation PostProjectUpdate($projectId: String!, $body: String!, $health: ProjectUpdateHealthType) {
        projectUpdateCreate(input: {projectId: $projectId, body: $body, health: $health}) {
          success projectUpdate { id url }
        }
      }
    parameters:
      projectId: *project
      body: *markdown
      health: {type: string, enum: [onTrack, atRisk, offTrack]}
