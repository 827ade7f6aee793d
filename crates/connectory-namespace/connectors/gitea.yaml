openapi: 3.0.3
info:
  title: Gitea
  version: "1"
  description: Work with repositories, files, issues and pull requests on your own Gitea server.
  x-publisher: Connectory
  x-brand-color: "#609926"
  x-category: Code and projects
  x-register:
    steps: On your server, open Settings, Applications, and create a confidential OAuth2 application.
# Gitea is self-hosted, so the connection or the OAuth app supplies the host.
servers: [{url: /api/v1}]
security: [{oauth: []}, {token: []}, {password: []}]
x-probe: userGetCurrent

paths:
  /user:
    get:
      operationId: userGetCurrent
      summary: Get the signed-in user
      tags: [users]
      responses: {"200": {$ref: "#/components/responses/User"}}

  /user/repos:
    get:
      operationId: userCurrentListRepos
      summary: List my repositories
      tags: [repositories]
      parameters:
        - &page {name: page, in: query, description: "Page number, from 1.", schema: {type: integer, minimum: 1}}
        - &limit {name: limit, in: query, description: Results per page., schema: {type: integer, minimum: 1}}
      responses: {"200": {$ref: "#/components/responses/Repositories"}}

  /repos/search:
    get:
      operationId: repoSearch
      summary: Search repositories
      tags: [repositories]
      parameters:
        - {name: q, in: query, description: Words in the repository's name., schema: {type: string}}
        - {name: includeDesc, in: query, description: Search descriptions too., schema: {type: boolean}}
        - {name: archived, in: query, description: "Only archived repositories, or only others.", schema: {type: boolean}}
        - {name: sort, in: query, schema: {type: string, enum: [alpha, created, updated, size, stars]}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc]}}
        - *page
        - *limit
      responses: {"200": {$ref: "#/components/responses/RepositorySearch"}}

  /repos/issues/search:
    get:
      operationId: issueSearchIssues
      summary: Search issues and pull requests in all repositories
      tags: [issues]
      parameters:
        - &words {name: q, in: query, description: Words to search for., schema: {type: string}}
        - &state {name: state, in: query, description: Open unless given., schema: {type: string, enum: [open, closed, all]}}
        - &type {name: type, in: query, description: Both kinds unless given., schema: {type: string, enum: [issues, pulls]}}
        - &labels {name: labels, in: query, description: "Label names, separated by commas.", schema: {type: string}}
        - {name: owner, in: query, description: Only in this user's or organization's repositories., schema: {type: string}}
        - {name: assigned, in: query, description: Only those assigned to me., schema: {type: boolean}}
        - {name: created, in: query, description: Only those that I opened., schema: {type: boolean}}
        - {name: review_requested, in: query, description: Only those that wait for my review., schema: {type: boolean}}
        - &since {name: since, in: query, description: Only those updated after this time., schema: {type: string, format: date-time}}
        - *page
        - *limit
      responses: {"200": {$ref: "#/components/responses/Issues"}}

  /repos/{owner}/{repo}:
    parameters:
      - &owner {name: owner, in: path, required: true, description: The user or organization that owns the repository., schema: {type: string}}
      - &repo {name: repo, in: path, required: true, description: "The repository's name, without its owner.", schema: {type: string}}
    get:
      operationId: repoGet
      summary: Get a repository
      tags: [repositories]
      responses: {"200": {$ref: "#/components/responses/Repository"}}

  /repos/{owner}/{repo}/branches:
    parameters: [*owner, *repo]
    get:
      operationId: repoListBranches
      summary: List branches
      tags: [repositories]
      parameters: [*page, *limit]
      responses: {"200": {$ref: "#/components/responses/Branches"}}

  /repos/{owner}/{repo}/commits:
    parameters: [*owner, *repo]
    get:
      operationId: repoGetAllCommits
      summary: List commits
      tags: [repositories]
      parameters:
        - {name: sha, in: query, description: The branch or commit to list back from., schema: {type: string}}
        - {name: path, in: query, description: Only commits that touch this file or folder., schema: {type: string}}
        - *page
        - *limit
      responses: {"200": {$ref: "#/components/responses/Commits"}}

  /repos/{owner}/{repo}/raw/{filepath}:
    parameters:
      - *owner
      - *repo
      - &filepath {name: filepath, in: path, required: true, x-multi-segment: true, description: "A path in the repository, such as docs/index.md.", schema: {type: string}}
    get:
      operationId: repoGetRawFile
      summary: Download a file from a repository
      tags: [files]
      parameters:
        - &ref {name: ref, in: query, description: "A branch, tag or commit. The default branch unless given.", schema: {type: string}}
      responses:
        "200":
          description: The file's bytes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}

  /repos/{owner}/{repo}/contents/{filepath}:
    parameters: [*owner, *repo, *filepath]
    get:
      operationId: repoGetContents
      summary: Get a file's details, or list a folder
      description: Gives a file's sha, which updating it needs, and its content.
      tags: [files]
      x-reply: "*, content:base64, encoding:omit"
      parameters:
        - {name: filepath, in: path, required: true, x-multi-segment: true, description: "A path in the repository, such as docs/index.md. The top folder unless given.", schema: {type: string, default: ""}}
        - *ref
      responses: {"200": {$ref: "#/components/responses/Entry"}}
    post:
      operationId: repoCreateFile
      summary: Commit a new file
      tags: [files]
      x-send: {$merge: [$rest, {content: $text | base64}, {content: $file | base64}]}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: &commit
                text: {type: string, description: The whole file.}
                file: {type: string, format: binary, description: "In place of `text`, a file of any kind."}
                message: {type: string, description: The commit message.}
                branch: {type: string, description: The default branch unless given.}
                new_branch: {type: string, description: "Commit to a new branch of this name, started from `branch`."}
      responses: {"201": {$ref: "#/components/responses/FileChange"}}
    put:
      operationId: repoUpdateFile
      summary: Commit a change to a file
      tags: [files]
      x-send: {$merge: [$rest, {content: $text | base64}, {content: $file | base64}]}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sha]
              properties:
                <<: *commit
                sha: {type: string, description: The sha of the file as it is now.}
      responses: {"200": {$ref: "#/components/responses/FileChange"}}

  /repos/{owner}/{repo}/labels:
    parameters: [*owner, *repo]
    get:
      operationId: issueListLabels
      summary: List a repository's labels
      tags: [issues]
      parameters: [*page, *limit]
      responses: {"200": {$ref: "#/components/responses/Labels"}}

  /repos/{owner}/{repo}/issues:
    parameters: [*owner, *repo]
    get:
      operationId: issueListIssues
      summary: List a repository's issues
      tags: [issues]
      parameters:
        - *state
        - *labels
        - *words
        - *type
        - {name: milestones, in: query, description: "Milestone names or ids, separated by commas.", schema: {type: string}}
        - *since
        - &before {name: before, in: query, description: Only those updated before this time., schema: {type: string, format: date-time}}
        - {name: created_by, in: query, description: Only those that this user opened., schema: {type: string}}
        - {name: assigned_by, in: query, description: Only those assigned to this user., schema: {type: string}}
        - {name: mentioned_by, in: query, description: Only those that mention this user., schema: {type: string}}
        - *page
        - *limit
      responses: {"200": {$ref: "#/components/responses/Issues"}}
    post:
      operationId: issueCreateIssue
      summary: Create an issue
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                <<: &issue
                  title: {type: string}
                  body: {type: string, description: Markdown.}
                  assignee: {type: string, description: One user name.}
                  assignees: {type: array, description: User names., items: {type: string}}
                  milestone: {type: integer, description: A milestone's id.}
                  due_date: {type: string, format: date-time}
                labels: &label-ids {type: array, description: "Label ids, not names.", items: {type: integer}}
                closed: {type: boolean}
      responses: {"201": {$ref: "#/components/responses/Issue"}}

  /repos/{owner}/{repo}/issues/{index}:
    parameters:
      - *owner
      - *repo
      - &index {name: index, in: path, required: true, description: The number of the issue or pull request., schema: {type: integer}}
    get:
      operationId: issueGetIssue
      summary: Get an issue
      tags: [issues]
      responses: {"200": {$ref: "#/components/responses/Issue"}}
    patch:
      operationId: issueEditIssue
      summary: Edit, close or reopen an issue
      description: Changes only the fields that are given.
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
      responses: {"201": {$ref: "#/components/responses/Issue"}}
    delete:
      operationId: issueDelete
      summary: Delete an issue for good
      tags: [issues]
      responses: {"204": {description: The issue is gone.}}

  /repos/{owner}/{repo}/issues/{index}/comments:
    parameters: [*owner, *repo, *index]
    get:
      operationId: issueGetComments
      summary: List the comments on an issue or pull request
      tags: [issues]
      parameters: [*since, *before]
      responses: {"200": {$ref: "#/components/responses/Comments"}}
    post:
      operationId: issueCreateComment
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

  /repos/{owner}/{repo}/issues/{index}/labels:
    parameters: [*owner, *repo, *index]
    post:
      operationId: issueAddLabel
      summary: Add labels to an issue or pull request
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [labels]
              properties:
                labels:
                  type: array
                  description: All ids or all names.
                  items: {anyOf: [{type: integer}, {type: string}]}
      responses: {"200": {$ref: "#/components/responses/Labels"}}

  /repos/{owner}/{repo}/issues/{index}/assets:
    parameters: [*owner, *repo, *index]
    post:
      operationId: issueCreateIssueAttachment
      summary: Upload a file as an issue's attachment
      tags: [issues]
      parameters:
        - {name: name, in: query, description: The file's own name unless given., schema: {type: string}}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [attachment]
              properties:
                attachment: {type: string, format: binary}
      responses: {"201": {$ref: "#/components/responses/Attachment"}}

  /repos/{owner}/{repo}/pulls:
    parameters: [*owner, *repo]
    get:
      operationId: repoListPullRequests
      summary: List pull requests
      tags: [pull requests]
      parameters:
        - *state
        - {name: base_branch, in: query, description: Only those into this branch., schema: {type: string}}
        - {name: poster, in: query, description: Only those that this user opened., schema: {type: string}}
        - *page
        - *limit
      responses: {"200": {$ref: "#/components/responses/PullRequests"}}
    post:
      operationId: repoCreatePullRequest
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
                <<: *issue
                head: {type: string, description: "The branch with the changes; user:branch for a fork's."}
                base: {type: string, description: The branch to merge into.}
                reviewers: {type: array, description: User names., items: {type: string}}
                labels: *label-ids
      responses: {"201": {$ref: "#/components/responses/PullRequest"}}

  /repos/{owner}/{repo}/pulls/{index}:
    parameters: [*owner, *repo, *index]
    get:
      operationId: repoGetPullRequest
      summary: Get a pull request
      tags: [pull requests]
      responses: {"200": {$ref: "#/components/responses/PullRequest"}}

  /repos/{owner}/{repo}/pulls/{index}/merge:
    parameters: [*owner, *repo, *index]
    post:
      operationId: repoMergePullRequest
      summary: Merge a pull request
      tags: [pull requests]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Do]
              properties:
                Do: {type: string, description: How to merge., enum: [merge, rebase, rebase-merge, squash, fast-forward-only]}
                MergeTitleField: {type: string, description: The commit's subject.}
                MergeMessageField: {type: string, description: The commit's body.}
                head_commit_id: {type: string, description: Merge only if this is still the last commit.}
                delete_branch_after_merge: {type: boolean}
      responses: {"200": {description: The pull request is merged.}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: ["read:user", "write:repository", "write:issue"]
      flows:
        authorizationCode:
          authorizationUrl: /login/oauth/authorize
          tokenUrl: /login/oauth/access_token
          scopes:
            "read:user": See who the user is.
            "read:repository": Read repositories, files and pull requests.
            "write:repository": Also commit files, and open and merge pull requests.
            "read:issue": Read issues, comments and labels.
            "write:issue": Also change them.
    token:
      type: http
      scheme: bearer
      description: An access token, from Settings, Applications.
    password:
      type: http
      scheme: basic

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
      content: {application/json: {schema: {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Repository"}}}}}}
    Labels:
      description: The labels.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Label"}}}}
    Attachment:
      description: The attachment.
      content: {application/json: {schema: {$ref: "#/components/schemas/Attachment"}}}

  schemas:
    User:
      type: object
      properties:
        id: {type: integer}
        login: {type: string}
        full_name: {type: string}
        email: {type: string}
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
        commit: {type: object, properties: {id: {type: string}, message: {type: string}}}
    Attachment:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        size: {type: integer}
        browser_download_url: {type: string}
