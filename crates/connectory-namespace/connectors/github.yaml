openapi: 3.0.3
info:
  title: GitHub
  version: "2022-11-28"
  description: Work with GitHub repositories, files, issues, pull requests and workflow runs.
  x-publisher: Connectory
  x-brand-color: "#24292f"
  x-category: Code and projects
  x-register:
    url: https://github.com/settings/applications/new
    steps: Register an OAuth app, with the redirect URI as its authorization callback URL.
servers: [{url: "https://api.github.com"}]
security: [{oauth: []}, {token: []}]
x-probe: GetUser
x-throttled-when: [API rate limit exceeded, secondary rate limit]

paths:
  /user:
    get:
      operationId: GetUser
      summary: Get the signed-in user
      tags: [users]
      responses: {"200": {$ref: "#/components/responses/User"}}

  /user/repos:
    get:
      operationId: ListRepositories
      summary: List my repositories
      description: Includes those of the user's organizations, and those that they collaborate on.
      tags: [repositories]
      x-reply: >-
        id, name, full_name, owner.login, description, private, fork, archived, language, default_branch,
        stargazers_count, open_issues_count, pushed_at, html_url
      parameters:
        - {name: visibility, in: query, schema: {type: string, enum: [all, public, private]}}
        - {name: sort, in: query, schema: {type: string, enum: [created, updated, pushed, full_name]}}
        - &direction {name: direction, in: query, schema: {type: string, enum: [asc, desc]}}
        - &per-page {name: per_page, in: query, description: Results per page; 30 unless given., schema: {type: integer, minimum: 1, maximum: 100}}
        - &page {name: page, in: query, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
      responses: {"200": {$ref: "#/components/responses/Repositories"}}

  /search/repositories:
    get:
      operationId: SearchRepositories
      summary: Search repositories
      tags: [repositories]
      x-reply: >-
        total_count, incomplete_results, items(id, name, full_name, owner.login, description, private, fork, archived,
        language, default_branch, stargazers_count, open_issues_count, pushed_at, html_url)
      parameters:
        - {name: q, in: query, required: true, description: "Words and qualifiers, such as `parser language:rust org:acme`.", schema: {type: string}}
        - {name: sort, in: query, description: Best match unless given., schema: {type: string, enum: [stars, forks, updated]}}
        - &order {name: order, in: query, schema: {type: string, enum: [desc, asc]}}
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/RepositorySearch"}}

  /search/issues:
    get:
      operationId: SearchIssues
      summary: Search issues or pull requests
      tags: [issues]
      x-reply: >-
        total_count, incomplete_results, items(id, number, title, state, body, user.login, labels.name, assignees.login,
        milestone.title, comments, created_at, updated_at, closed_at, html_url, pull_request.html_url)
      parameters:
        - {name: q, in: query, required: true, description: "Words and qualifiers, with `is:issue` or `is:pr`: `crash is:issue is:open repo:acme/app`.", schema: {type: string}}
        - {name: sort, in: query, description: Best match unless given., schema: {type: string, enum: [comments, reactions, created, updated]}}
        - *order
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/IssueSearch"}}

  /search/code:
    get:
      operationId: SearchCode
      summary: Search code
      description: Searches default branches only.
      tags: [files]
      x-reply: total_count, incomplete_results, items(name, path, sha, html_url, repository.full_name)
      parameters:
        - {name: q, in: query, required: true, description: "Words and qualifiers, such as `retry_after repo:acme/app extension:rs`.", schema: {type: string}}
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/CodeSearch"}}

  /repos/{owner}/{repo}:
    parameters:
      - &owner {name: owner, in: path, required: true, description: The user or organization that owns the repository., schema: {type: string}}
      - &repo {name: repo, in: path, required: true, description: "The repository's name, without its owner.", schema: {type: string}}
    get:
      operationId: GetRepository
      summary: Get a repository
      tags: [repositories]
      responses: {"200": {$ref: "#/components/responses/Repository"}}

  /repos/{owner}/{repo}/branches:
    parameters: [*owner, *repo]
    get:
      operationId: ListBranches
      summary: List branches
      tags: [repositories]
      parameters: [*per-page, *page]
      responses: {"200": {$ref: "#/components/responses/Branches"}}

  /repos/{owner}/{repo}/git/refs:
    parameters: [*owner, *repo]
    post:
      operationId: CreateReference
      summary: Create a branch or tag
      tags: [repositories]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ref, sha]
              properties:
                ref: {type: string, description: "`refs/heads/NAME` for a branch, `refs/tags/NAME` for a tag."}
                sha: {type: string, description: The commit that it points to.}
      responses: {"201": {$ref: "#/components/responses/Reference"}}

  /repos/{owner}/{repo}/commits:
    parameters: [*owner, *repo]
    get:
      operationId: ListCommits
      summary: List commits
      tags: [repositories]
      x-reply: sha, commit(message, author), author.login, html_url
      parameters:
        - {name: sha, in: query, description: The branch or commit to list back from., schema: {type: string}}
        - {name: path, in: query, description: Only commits that touch this file or folder., schema: {type: string}}
        - {name: author, in: query, description: A user name or email address., schema: {type: string}}
        - &since {name: since, in: query, description: Only those updated after this time., schema: {type: string, format: date-time}}
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/Commits"}}

  /repos/{owner}/{repo}/contents/{path}:
    parameters:
      - *owner
      - *repo
      - {name: path, in: path, required: true, x-multi-segment: true, description: "A path in the repository, such as docs/index.md.", schema: {type: string}}
    get:
      operationId: GetContent
      summary: Read a file, or list a folder
      description: Gives a file's content, and its sha, which updating it needs.
      tags: [files]
      x-reply: type, name, path, sha, size, html_url, target, content:base64
      parameters:
        - {name: path, in: path, required: true, x-multi-segment: true, description: "A path in the repository, such as docs/index.md. The top folder unless given.", schema: {type: string, default: ""}}
        - {name: ref, in: query, description: "A branch, tag or commit. The default branch unless given.", schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/Entry"}}
    put:
      operationId: CommitFile
      summary: Create or update a file
      tags: [files]
      x-send: {$merge: [$rest, {content: $text | base64}, {content: $file | base64}]}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [message]
              properties:
                message: {type: string, description: The commit message.}
                text: {type: string, description: The whole file.}
                file: {type: string, format: binary, description: "In place of `text`, a file of any kind."}
                sha: {type: string, description: The sha of the file as it is now. Needed if it exists.}
                branch: {type: string, description: The default branch unless given.}
      responses: {"200": {$ref: "#/components/responses/FileChange"}}

  /repos/{owner}/{repo}/issues:
    parameters: [*owner, *repo]
    get:
      operationId: ListIssues
      summary: List a repository's issues
      description: Pull requests are listed too, and have a `pull_request` field.
      tags: [issues]
      x-reply: >-
        id, number, title, state, body, user.login, labels.name, assignees.login, milestone.title, comments, created_at,
        updated_at, closed_at, html_url, pull_request.html_url
      parameters:
        - &state {name: state, in: query, description: Open unless given., schema: {type: string, enum: [open, closed, all]}}
        - {name: labels, in: query, description: "Label names, separated by commas.", schema: {type: string}}
        - {name: assignee, in: query, description: "A user name, `none`, or `*` for anyone.", schema: {type: string}}
        - {name: creator, in: query, description: A user name., schema: {type: string}}
        - {name: milestone, in: query, description: "A milestone's number, `none`, or `*` for any.", schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [created, updated, comments]}}
        - *direction
        - *since
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/Issues"}}
    post:
      operationId: CreateIssue
      summary: Create an issue
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties: &issue
                title: {type: string}
                body: {type: string, description: Markdown.}
                labels: {type: array, description: Label names., items: {type: string}}
                assignees: {type: array, description: User names., items: {type: string}}
                milestone: {type: integer, description: A milestone's number.}
      responses: {"201": {$ref: "#/components/responses/Issue"}}

  /repos/{owner}/{repo}/issues/{issue_number}:
    parameters:
      - *owner
      - *repo
      - &issue-number {name: issue_number, in: path, required: true, schema: {type: integer}}
    get:
      operationId: GetIssue
      summary: Get an issue
      tags: [issues]
      responses: {"200": {$ref: "#/components/responses/Issue"}}
    patch:
      operationId: UpdateIssue
      summary: Edit, close or reopen an issue
      description: Changes only the fields that are given. Labels and assignees replace the present ones.
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                <<: *issue
                state: {type: string, enum: [open, closed]}
                state_reason: {type: string, enum: [completed, not_planned, reopened]}
      responses: {"200": {$ref: "#/components/responses/Issue"}}

  /repos/{owner}/{repo}/issues/{issue_number}/comments:
    parameters: [*owner, *repo, *issue-number]
    get:
      operationId: ListComments
      summary: List the comments on an issue or pull request
      tags: [issues]
      x-reply: id, body, user.login, created_at, updated_at, html_url
      parameters: [*since, *per-page, *page]
      responses: {"200": {$ref: "#/components/responses/Comments"}}
    post:
      operationId: CreateComment
      summary: Comment on an issue or pull request
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [body]
              properties:
                body: {type: string, description: Markdown.}
      responses: {"201": {$ref: "#/components/responses/Comment"}}

  /repos/{owner}/{repo}/pulls:
    parameters: [*owner, *repo]
    get:
      operationId: ListPullRequests
      summary: List pull requests
      tags: [pull requests]
      x-reply: >-
        id, number, title, state, body, user.login, labels.name, assignees.login, milestone.title, created_at,
        updated_at, closed_at, html_url, draft, merged_at, head(ref, sha), base.ref, requested_reviewers.login
      parameters:
        - *state
        - {name: head, in: query, description: "Only those from this branch, as owner:branch.", schema: {type: string}}
        - {name: base, in: query, description: Only those into this branch., schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [created, updated, popularity, long-running]}}
        - *direction
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/PullRequests"}}
    post:
      operationId: CreatePullRequest
      summary: Open a pull request
      tags: [pull requests]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title, head, base]
              properties:
                title: {type: string}
                head: {type: string, description: "The branch with the changes; owner:branch for a fork's."}
                base: {type: string, description: The branch to merge into.}
                body: {type: string, description: Markdown.}
                draft: {type: boolean}
      responses: {"201": {$ref: "#/components/responses/PullRequest"}}

  /repos/{owner}/{repo}/pulls/{pull_number}:
    parameters:
      - *owner
      - *repo
      - &pull-number {name: pull_number, in: path, required: true, schema: {type: integer}}
    get:
      operationId: GetPullRequest
      summary: Get a pull request
      tags: [pull requests]
      responses: {"200": {$ref: "#/components/responses/PullRequest"}}

  /repos/{owner}/{repo}/pulls/{pull_number}/files:
    parameters: [*owner, *repo, *pull-number]
    get:
      operationId: ListPullRequestFiles
      summary: List the files that a pull request changes, with their diffs
      tags: [pull requests]
      parameters: [*per-page, *page]
      responses: {"200": {$ref: "#/components/responses/Diffs"}}

  /repos/{owner}/{repo}/pulls/{pull_number}/reviews:
    parameters: [*owner, *repo, *pull-number]
    get:
      operationId: ListReviews
      summary: List a pull request's reviews
      tags: [pull requests]
      parameters: [*per-page, *page]
      x-reply: id, state, body, user.login, submitted_at, commit_id
      responses: {"200": {description: Success.}}
    post:
      operationId: ReviewPullRequest
      summary: Review a pull request
      tags: [pull requests]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [event]
              properties:
                event: {type: string, enum: [APPROVE, REQUEST_CHANGES, COMMENT]}
                body: {type: string, description: Markdown. Needed unless approving.}
                comments:
                  type: array
                  description: Comments on lines of the diff.
                  items:
                    type: object
                    required: [path, line, body]
                    properties:
                      path: {type: string}
                      line: {type: integer, description: The line's number in the changed file.}
                      body: {type: string}
      responses: {"200": {$ref: "#/components/responses/Review"}}

  /repos/{owner}/{repo}/pulls/{pull_number}/merge:
    parameters: [*owner, *repo, *pull-number]
    put:
      operationId: MergePullRequest
      summary: Merge a pull request
      tags: [pull requests]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                merge_method: {type: string, enum: [merge, squash, rebase]}
                commit_title: {type: string}
                commit_message: {type: string}
                sha: {type: string, description: Merge only if this is still the last commit.}
      responses: {"200": {$ref: "#/components/responses/Merge"}}

  /repos/{owner}/{repo}/actions/runs:
    parameters: [*owner, *repo]
    get:
      operationId: ListWorkflowRuns
      summary: List workflow runs
      description: The runs of GitHub Actions, newest first, with whether each passed.
      tags: [workflows]
      x-reply: >-
        total_count, workflow_runs(id, name, display_title, event, status, conclusion, head_branch, head_sha,
        run_attempt, created_at, html_url)
      parameters:
        - {name: branch, in: query, schema: {type: string}}
        - {name: head_sha, in: query, description: Only runs for this commit., schema: {type: string}}
        - {name: status, in: query, schema: {type: string, enum: [queued, in_progress, completed, success, failure, cancelled]}}
        - *per-page
        - *page
      responses: {"200": {$ref: "#/components/responses/WorkflowRuns"}}

  /repos/{owner}/{repo}/releases:
    parameters: [*owner, *repo]
    get:
      operationId: ListReleases
      summary: List releases
      tags: [repositories]
      parameters: [*per-page, *page]
      responses: {"200": {$ref: "#/components/responses/Releases"}}

  /repos/{owner}/{repo}/pulls/{pull_number}/comments:
    get:
      operationId: ListReviewComments
      summary: Read the comments on a pull request's lines
      tags: [pull requests]
      parameters:
        - *owner
        - *repo
        - &review-comments-pull-number {name: pull_number, in: path, required: true, schema: {type: integer}}
        - *per-page
        - *page
      x-reply: &review-comments-reply id, in_reply_to_id, path, line, body, user.login, created_at, html_url
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies:
    post:
      operationId: ReplyToReviewComment
      summary: Reply to a comment on a line
      tags: [pull requests]
      parameters:
        - *owner
        - *repo
        - *review-comments-pull-number
        - {name: comment_id, in: path, required: true, description: The id of a thread's first comment., schema: {type: integer}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [body]
              additionalProperties: false
              properties: {body: {type: string, description: Markdown.}}
      x-reply: *review-comments-reply
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers:
    post:
      operationId: RequestReviewers
      summary: Ask people to review a pull request
      tags: [pull requests]
      parameters:
        - *owner
        - *repo
        - *review-comments-pull-number
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reviewers: {type: array, items: {type: string}, description: User names.}
                team_reviewers: {type: array, items: {type: string}, description: Team slugs.}
      x-reply: number, requested_reviewers.login, requested_teams.slug
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/actions/runs/{run_id}/jobs:
    get:
      operationId: ListJobs
      summary: List a workflow run's jobs, and which step failed
      tags: [workflows]
      parameters:
        - *owner
        - *repo
        - &run-id {name: run_id, in: path, required: true, description: From ListWorkflowRuns., schema: {type: integer}}
        - *per-page
        - *page
      x-reply: total_count, jobs(id, name, status, conclusion, started_at, completed_at, html_url, steps(name, conclusion))
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/actions/jobs/{job_id}/logs:
    get:
      operationId: GetJobLog
      summary: Read a job's log
      tags: [workflows]
      parameters:
        - *owner
        - *repo
        - {name: job_id, in: path, required: true, description: From ListJobs., schema: {type: integer}}
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs:
    post:
      operationId: RerunFailedJobs
      summary: Run the failed jobs of a workflow run again
      tags: [workflows]
      parameters:
        - *owner
        - *repo
        - *run-id
      responses: {"200": {description: Success.}}

  /repos/{owner}/{repo}/actions/runs/{run_id}/rerun:
    post:
      operationId: RerunWorkflow
      summary: Run all of a workflow run again
      tags: [workflows]
      parameters:
        - *owner
        - *repo
        - *run-id
      responses: {"200": {description: Success.}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [repo]
      flows:
        authorizationCode:
          authorizationUrl: https://github.com/login/oauth/authorize
          tokenUrl: https://github.com/login/oauth/access_token
          scopes:
            repo: Read and change public and private repositories.
            public_repo: Read and change public repositories only.
            workflow: Commit changes to workflow files.
    token:
      type: http
      scheme: bearer
      description: A personal access token, from Settings, Developer settings.

  responses:
    User:
      description: The user.
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    Repository:
      description: The repository.
      content: {application/json: {schema: {$ref: "#/components/schemas/Repository"}}}
    Repositories:
      description: The repositories.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Repository"}}}}
    Branches:
      description: The branches.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Branch"}}}}
    Commits:
      description: The commits.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Commit"}}}}
    Entry:
      description: "The file, or an array of the folder's entries."
      content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
    FileChange:
      description: The file and its commit.
      content: {application/json: {schema: {$ref: "#/components/schemas/FileChange"}}}
    Issue:
      description: The issue.
      content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}}}
    Issues:
      description: The issues.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Issue"}}}}
    Comment:
      description: The comment.
      content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
    Comments:
      description: The comments.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Comment"}}}}
    PullRequest:
      description: The pull request.
      content: {application/json: {schema: {$ref: "#/components/schemas/PullRequest"}}}
    PullRequests:
      description: The pull requests.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/PullRequest"}}}}
    RepositorySearch:
      description: The matches.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, items: {type: array, items: {$ref: "#/components/schemas/Repository"}}}}}}
    IssueSearch:
      description: The matches.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, items: {type: array, items: {$ref: "#/components/schemas/Issue"}}}}}}
    CodeSearch:
      description: The matches.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, items: {type: array, items: {$ref: "#/components/schemas/CodeMatch"}}}}}}
    Reference:
      description: The branch or tag.
      content: {application/json: {schema: {type: object, properties: {ref: {type: string}, object: {type: object, properties: {sha: {type: string}}}}}}}
    Diffs:
      description: The changed files.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Diff"}}}}
    Review:
      description: The review.
      content: {application/json: {schema: {type: object, properties: {id: {type: integer}, state: {type: string}, html_url: {type: string}}}}}
    Merge:
      description: The outcome.
      content: {application/json: {schema: {type: object, properties: {merged: {type: boolean}, sha: {type: string}, message: {type: string}}}}}
    WorkflowRuns:
      description: The runs.
      content: {application/json: {schema: {type: object, properties: {total_count: {type: integer}, workflow_runs: {type: array, items: {$ref: "#/components/schemas/WorkflowRun"}}}}}}
    Releases:
      description: The releases.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Release"}}}}

  schemas:
    User:
      type: object
      properties:
        id: {type: integer}
        login: {type: string}
        html_url: {type: string}
    Repository:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        full_name: {type: string}
        owner: {$ref: "#/components/schemas/User"}
        description: {type: string}
        private: {type: boolean}
        default_branch: {type: string}
        html_url: {type: string}
        updated_at: {type: string}
    Label:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        color: {type: string}
    Issue:
      type: object
      properties:
        number: {type: integer}
        title: {type: string}
        body: {type: string}
        state: {type: string}
        user: {$ref: "#/components/schemas/User"}
        labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
        assignees: {type: array, items: {$ref: "#/components/schemas/User"}}
        comments: {type: integer}
        html_url: {type: string}
        created_at: {type: string}
        updated_at: {type: string}
    Comment:
      type: object
      properties:
        id: {type: integer}
        body: {type: string}
        user: {$ref: "#/components/schemas/User"}
        html_url: {type: string}
        created_at: {type: string}
    PullRequest:
      type: object
      properties:
        number: {type: integer}
        title: {type: string}
        body: {type: string}
        state: {type: string}
        user: {$ref: "#/components/schemas/User"}
        head: {type: object, properties: {ref: {type: string}, sha: {type: string}}}
        base: {type: object, properties: {ref: {type: string}, sha: {type: string}}}
        draft: {type: boolean}
        html_url: {type: string}
        created_at: {type: string}
    Commit:
      type: object
      properties:
        sha: {type: string}
        commit: {type: object, properties: {message: {type: string}}}
        author: {$ref: "#/components/schemas/User"}
        html_url: {type: string}
    Entry:
      type: object
      properties:
        name: {type: string}
        path: {type: string}
        type: {type: string}
        sha: {type: string}
        size: {type: integer}
        content: {type: string}
    FileChange:
      type: object
      properties:
        content: {$ref: "#/components/schemas/Entry"}
        commit: {type: object, properties: {sha: {type: string}, html_url: {type: string}}}
    Branch:
      type: object
      properties:
        name: {type: string}
        protected: {type: boolean}
        commit: {type: object, properties: {sha: {type: string}}}
    CodeMatch:
      type: object
      properties:
        name: {type: string}
        path: {type: string}
        repository: {$ref: "#/components/schemas/Repository"}
        html_url: {type: string}
    Diff:
      type: object
      properties:
        filename: {type: string}
        status: {type: string}
        additions: {type: integer}
        deletions: {type: integer}
        patch: {type: string}
    WorkflowRun:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        head_branch: {type: string}
        head_sha: {type: string}
        status: {type: string}
        conclusion: {type: string}
        html_url: {type: string}
        created_at: {type: string}
    Release:
      type: object
      properties:
        id: {type: integer}
        tag_name: {type: string}
        name: {type: string}
        body: {type: string}
        prerelease: {type: boolean}
        html_url: {type: string}
        published_at: {type: string}
