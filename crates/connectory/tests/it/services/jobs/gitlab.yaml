# Learn why a pipeline failed, and propose a fix.
scopes: [read_api, api]
steps:
  - {call: ListPipelines, with: {project: acme/app, status: failed}, sends: "GET /projects/acme/app/pipelines?status=failed", answer: [{id: 3, status: failed}]}
  - {call: ListJobs, with: {project: "1", pipeline_id: 3}, sends: GET /projects/1/pipelines/3/jobs, answer: [{id: 8, name: test, runner: {id: 1}}], gives: [{id: 8, name: test}]}
  - {call: GetJobLog, with: {project: "1", job_id: 8}, sends: GET /projects/1/jobs/8/trace, answer: 1 test failed}
  - call: CommitFiles
    with: {project: "1", body: &commit {branch: fix, start_branch: main, commit_message: Fix, actions: [{action: update, file_path: a.rs, content: ok}]}}
    sends: POST /projects/1/repository/commits
    body: *commit
    answer: {id: abc}
  - {call: CreateMergeRequest, with: {project: "1", body: &request {title: Fix, source_branch: fix, target_branch: main}}, sends: POST /projects/1/merge_requests, body: *request, answer: {iid: 4}}
