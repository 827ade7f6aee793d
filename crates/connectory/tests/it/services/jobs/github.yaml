# Learn why a run failed, fix the file, and run it again.
scopes: [repo]
steps:
  - {call: ListJobs, with: {owner: a, repo: b, run_id: 3}, sends: GET /repos/a/b/actions/runs/3/jobs, answer: {total_count: 1, jobs: [{id: 8, conclusion: failure}]}}
  - {call: GetJobLog, with: {owner: a, repo: b, job_id: 8}, sends: GET /repos/a/b/actions/jobs/8/logs, answer: 1 test failed}
  - {call: GetContent, with: {owner: a, repo: b, path: a.rs}, sends: GET /repos/a/b/contents/a.rs, answer: {sha: s1, encoding: base64, content: "YmFk\n"}, gives: {sha: s1, content: bad}}
  - {call: CommitFile, with: {owner: a, repo: b, path: a.rs, body: {message: Fix, sha: s1, text: ok}}, sends: PUT /repos/a/b/contents/a.rs, body: {sha: s1, content: b2s=}, answer: {commit: {sha: c1}}}
  - {call: RerunFailedJobs, with: {owner: a, repo: b, run_id: 3}, sends: POST /repos/a/b/actions/runs/3/rerun-failed-jobs, status: 201}
  - {call: ListReviews, with: {owner: a, repo: b, pull_number: 1}, sends: GET /repos/a/b/pulls/1/reviews, status: 403, answer: {message: API rate limit exceeded for user ID 1.}, fails: throttled}
