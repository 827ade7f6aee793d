openapi: "3.1.0"
info:
  title: GitLab
  version: "4"
  description: Work with GitLab projects, files, issues, merge requests, and pipelines and their logs.
  x-publisher: Connectory
  x-brand-color: "#fc6d26"
  x-category: Code and projects
  x-register:
    url: https://gitlab.com/-/user_settings/applications
    steps: Add a confidential application. On your own GitLab, the page is at the same path.
servers:
  - url: https://{host}/api/v4
    variables: {host: {default: gitlab.com, description: "The host name of your own GitLab, if you run one."}}
security: [{oauth: []}, {token: []}]
x-probe: GetCurrentUser

paths:
  /user:
    get:
      operationId: GetCurrentUser
      summary: Get the signed-in user
      tags: [projects]
      security: &may-read-api [{oauth: [read_api]}, {token: []}]
      x-reply: id, username, name, email, web_url

  /projects:
    get:
      operationId: ListProjects
      summary: List or search the user's projects
      tags: [projects]
      security: *may-read-api
      parameters:
        - {name: search, in: query, schema: {type: string}}
        - {name: membership, in: query, description: False includes those that the user is no member of., schema: {type: boolean}}
        - &per-page {name: per_page, in: query, description: Results per page; 20 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &page {name: page, in: query, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
      x-query: {membership: true, simple: true, order_by: last_activity_at}
      x-reply: id, path_with_namespace, description, default_branch, visibility, last_activity_at, web_url

  /projects/{project}/members/all:
    get:
      operationId: ListMembers
      summary: List a project's members, with their ids
      tags: [projects]
      security: *may-read-api
      parameters:
        - &project {name: project, in: path, required: true, description: "The project's id or path, such as acme/app.", schema: {type: string}}
        - {name: query, in: query, description: Part of a name., schema: {type: string}}
        - *per-page
        - *page
      x-reply: id, username, name, access_level

  /projects/{project}/repository/tree:
    get:
      operationId: ListFolder
      summary: List a folder of the repository
      tags: [files]
      security: *may-read-api
      parameters:
        - *project
        - {name: path, in: query, description: The top folder unless given., schema: {type: string}}
        - {name: ref, in: query, description: "A branch, tag or commit.", schema: {type: string}}
        - {name: recursive, in: query, schema: {type: boolean}}
        - *per-page
        - *page
      x-reply: path, type

  /projects/{project}/repository/files/{file_path}/raw:
    get:
      operationId: GetFile
      summary: Read a file of the repository
      tags: [files]
      security: *may-read-api
      parameters:
        - *project
        - {name: file_path, in: path, required: true, description: Such as src/main.rs., schema: {type: string}}
        - {name: ref, in: query, description: "A branch, tag or commit. The default branch unless given.", schema: {type: string}}

  /projects/{project}/search:
    get:
      operationId: SearchCode
      summary: Search a project's code
      tags: [files]
      security: *may-read-api
      parameters:
        - *project
        - {name: search, in: query, required: true, schema: {type: string}}
        - {name: ref, in: query, schema: {type: string}}
        - *per-page
        - *page
      x-query: {scope: blobs}
      x-reply: path, startline, data, ref

  /projects/{project}/repository/commits:
    get:
      operationId: ListCommits
      summary: List commits, newest first
      tags: [files]
      security: *may-read-api
      parameters:
        - *project
        - {name: ref_name, in: query, description: A branch or tag., schema: {type: string}}
        - {name: path, in: query, description: Only commits that touch this file., schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - *per-page
        - *page
      x-reply: id, title, author_name, committed_date, web_url
    post:
      operationId: CommitFiles
      summary: Commit changes to files, on a present or a new branch
      tags: [files]
      security: &may-api [{oauth: [api]}, {token: []}]
      parameters: [*project]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [branch, commit_message, actions]
              additionalProperties: false
              properties:
                branch: {type: string}
                start_branch: {type: string, description: "To create `branch`, the one to start from."}
                commit_message: {type: string}
                actions:
                  type: array
                  items:
                    type: object
                    required: [action, file_path]
                    additionalProperties: false
                    properties:
                      action: {type: string, enum: [create, update, delete, move]}
                      file_path: {type: string}
                      content: {type: string, description: "The whole file, as text."}
                      previous_path: {type: string, description: For a move.}
      x-reply: id, title, author_name, committed_date, web_url

  /projects/{project}/issues:
    get:
      operationId: ListIssues
      summary: List or search a project's issues
      tags: [issues]
      security: *may-read-api
      parameters:
        - *project
        - {name: state, in: query, schema: {type: string, enum: [opened, closed, all]}}
        - {name: assignee_username, in: query, schema: {type: string}}
        - &labels {name: labels, in: query, description: "Names, separated by commas.", schema: {type: string}}
        - &search {name: search, in: query, description: Words in the title or description., schema: {type: string}}
        - &author-username {name: author_username, in: query, schema: {type: string}}
        - &updated-after {name: updated_after, in: query, schema: {type: string, format: date-time}}
        - *per-page
        - *page
      x-reply: &issues-reply iid, project_id, title, state, labels, author.username, assignees(id, username), milestone.title, created_at, updated_at, web_url
    post:
      operationId: CreateIssue
      summary: Create an issue
      tags: [issues]
      security: *may-api
      parameters: [*project]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              additionalProperties: false
              properties:
                title: {type: string}
                description: {type: string, description: Markdown.}
                labels: {type: string, description: "Names, separated by commas."}
                assignee_ids: {type: array, items: {type: integer}}
                due_date: {type: string, format: date}
                confidential: {type: boolean}
      x-reply: *issues-reply

  /projects/{project}/issues/{issue_iid}:
    get:
      operationId: GetIssue
      summary: Get an issue
      tags: [issues]
      security: *may-read-api
      parameters:
        - *project
        - &issue-iid {name: issue_iid, in: path, required: true, description: The issue's number in its project., schema: {type: integer}}
      x-reply: >-
        iid, project_id, title, state, labels, author.username, assignees(id, username), milestone.title, created_at,
        updated_at, web_url, description, due_date, confidential
    put:
      operationId: UpdateIssue
      summary: Change, assign, close or reopen an issue
      tags: [issues]
      security: *may-api
      parameters: [*project, *issue-iid]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                title: {type: string}
                description: {type: string, description: Markdown.}
                state_event: {type: string, enum: [close, reopen]}
                add_labels: {type: string, description: "Names, separated by commas."}
                remove_labels: {type: string}
                assignee_ids: {type: array, items: {type: integer}, description: Replaces the assignees.}
      x-reply: *issues-reply

  /projects/{project}/issues/{issue_iid}/notes:
    get:
      operationId: ListIssueComments
      summary: Read an issue's comments
      tags: [issues]
      security: *may-read-api
      parameters:
        - *project
        - *issue-iid
        - {name: sort, in: query, description: Newest first unless given., schema: {type: string, enum: [asc, desc]}}
        - *per-page
        - *page
      x-reply: id, body, author.username, created_at, system
    post:
      operationId: CommentOnIssue
      summary: Comment on an issue
      tags: [issues]
      security: *may-api
      parameters: [*project, *issue-iid]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [body]
              additionalProperties: false
              properties: &on-issue-fields {body: {type: string, description: Markdown. A line such as `/close` is run as a quick action.}}
      x-reply: id, body, author.username, created_at, system

  /projects/{project}/merge_requests:
    get:
      operationId: ListMergeRequests
      summary: List or search a project's merge requests
      tags: [merge requests]
      security: *may-read-api
      parameters:
        - *project
        - {name: state, in: query, schema: {type: string, enum: [opened, closed, merged, all]}}
        - {name: reviewer_username, in: query, schema: {type: string}}
        - {name: source_branch, in: query, schema: {type: string}}
        - *labels
        - *search
        - *author-username
        - *updated-after
        - *per-page
        - *page
      x-reply: &merge-requests-reply >-
        iid, project_id, title, state, labels, author.username, assignees(id, username), milestone.title, created_at,
        updated_at, web_url, draft, source_branch, target_branch, reviewers(id, username), detailed_merge_status, sha
    post:
      operationId: CreateMergeRequest
      summary: Open a merge request
      tags: [merge requests]
      security: *may-api
      parameters: [*project]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title, source_branch, target_branch]
              additionalProperties: false
              properties:
                title: {type: string, description: Start it with `Draft:` for a draft.}
                source_branch: {type: string}
                target_branch: {type: string}
                description: {type: string, description: Markdown.}
                reviewer_ids: {type: array, items: {type: integer}}
                remove_source_branch: {type: boolean}
      x-reply: *merge-requests-reply

  /projects/{project}/merge_requests/{merge_request_iid}:
    get:
      operationId: GetMergeRequest
      summary: Get a merge request, and whether it can merge
      tags: [merge requests]
      security: *may-read-api
      parameters:
        - *project
        - &merge-request-iid {name: merge_request_iid, in: path, required: true, description: The merge request's number in its project., schema: {type: integer}}
      x-reply: &merge-request-reply >-
        iid, project_id, title, state, labels, author.username, assignees(id, username), milestone.title, created_at,
        updated_at, web_url, draft, source_branch, target_branch, reviewers(id, username), detailed_merge_status, sha,
        description, has_conflicts, head_pipeline(id, status), merge_commit_sha
    put:
      operationId: UpdateMergeRequest
      summary: Change, close or reopen a merge request
      tags: [merge requests]
      security: *may-api
      parameters: [*project, *merge-request-iid]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                title: {type: string}
                description: {type: string, description: Markdown.}
                state_event: {type: string, enum: [close, reopen]}
                add_labels: {type: string, description: "Names, separated by commas."}
                remove_labels: {type: string}
                assignee_ids: {type: array, items: {type: integer}, description: Replaces the assignees.}
                reviewer_ids: {type: array, items: {type: integer}, description: Replaces the reviewers.}
      x-reply: *merge-requests-reply

  /projects/{project}/merge_requests/{merge_request_iid}/diffs:
    get:
      operationId: ListMergeRequestDiffs
      summary: Read a merge request's changes
      tags: [merge requests]
      security: *may-read-api
      parameters: [*project, *merge-request-iid, *per-page, *page]
      x-reply: old_path, new_path, new_file, deleted_file, too_large, collapsed, diff

  /projects/{project}/merge_requests/{merge_request_iid}/discussions:
    get:
      operationId: ListMergeRequestThreads
      summary: Read a merge request's comments, by thread
      tags: [merge requests]
      security: *may-read-api
      parameters: [*project, *merge-request-iid, *per-page, *page]
      x-reply: id, notes(id, body, author.username, created_at, system, resolved, position(new_path, new_line))

  /projects/{project}/merge_requests/{merge_request_iid}/notes:
    post:
      operationId: CommentOnMergeRequest
      summary: Comment on a merge request
      tags: [merge requests]
      security: *may-api
      parameters: [*project, *merge-request-iid]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [body]
              additionalProperties: false
              properties: *on-issue-fields
      x-reply: id, body, author.username, created_at, system

  /projects/{project}/merge_requests/{merge_request_iid}/approve:
    post:
      operationId: ApproveMergeRequest
      summary: Approve a merge request
      tags: [merge requests]
      security: *may-api
      parameters: [*project, *merge-request-iid]
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {sha: {type: string, description: Only if this is still the last commit.}}
      x-reply: iid, approvals_left, approved_by.user.username

  /projects/{project}/merge_requests/{merge_request_iid}/merge:
    put:
      operationId: MergeMergeRequest
      summary: Merge a merge request
      tags: [merge requests]
      security: *may-api
      parameters: [*project, *merge-request-iid]
      requestBody:
        required: false
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                sha: {type: string, description: Only if this is still the last commit.}
                squash: {type: boolean}
                should_remove_source_branch: {type: boolean}
      x-reply: *merge-request-reply

  /projects/{project}/pipelines:
    get:
      operationId: ListPipelines
      summary: List pipelines, newest first
      tags: [pipelines]
      security: *may-read-api
      parameters:
        - *project
        - {name: ref, in: query, description: A branch or tag., schema: {type: string}}
        - {name: sha, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {type: string, enum: [pending, running, success, failed, canceled, skipped, manual]}}
        - *per-page
        - *page
      x-reply: &pipelines-reply id, status, ref, sha, source, created_at, updated_at, web_url

  /projects/{project}/pipeline:
    post:
      operationId: RunPipeline
      summary: Run a pipeline
      tags: [pipelines]
      security: *may-api
      parameters: [*project]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ref]
              additionalProperties: false
              properties: {ref: {type: string, description: A branch or tag.}}
      x-reply: *pipelines-reply

  /projects/{project}/pipelines/{pipeline_id}/jobs:
    get:
      operationId: ListJobs
      summary: List a pipeline's jobs
      tags: [pipelines]
      security: *may-read-api
      parameters:
        - *project
        - &pipeline-id {name: pipeline_id, in: path, required: true, schema: {type: integer}}
        - {name: scope, in: query, schema: {type: string, enum: [pending, running, success, failed, canceled, skipped, manual]}}
        - *per-page
        - *page
      x-reply: id, name, stage, status, failure_reason, allow_failure, duration, web_url

  /projects/{project}/pipelines/{pipeline_id}/retry:
    post:
      operationId: RetryPipeline
      summary: Run a pipeline's failed jobs again
      tags: [pipelines]
      security: *may-api
      parameters: [*project, *pipeline-id]
      x-reply: *pipelines-reply

  /projects/{project}/jobs/{job_id}/trace:
    get:
      operationId: GetJobLog
      summary: Read a job's log
      tags: [pipelines]
      security: *may-read-api
      parameters:
        - *project
        - {name: job_id, in: path, required: true, schema: {type: integer}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [read_api, api]
      x-revocation-url: /oauth/revoke
      flows:
        authorizationCode:
          authorizationUrl: /oauth/authorize
          tokenUrl: /oauth/token
          scopes: {read_api: Read what the user can., api: Also change it.}
    token: {type: http, scheme: bearer, description: "A personal, group or project access token."}
