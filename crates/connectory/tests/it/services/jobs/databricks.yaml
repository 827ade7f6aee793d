# Run a slow query after a wrong one, then start a job.
scopes: [offline_access, sql, "sql:read", jobs]
steps:
  - {call: ListWarehouses, sends: GET /2.0/sql/warehouses, answer: {warehouses: [{id: w1, state: RUNNING}]}}
  - call: RunSql
    with: {body: {warehouse_id: w1, statement: SELECT * FROM order, row_limit: 10}}
    sends: POST /2.0/sql/statements
    answer: {statement_id: s0, status: {state: FAILED, error: {error_code: BAD_REQUEST, message: "[TABLE_OR_VIEW_NOT_FOUND]"}}}
    fails: upstream_error
  - call: RunSql
    with: {body: {warehouse_id: w1, statement: "SELECT :n", parameters: &values [{name: n, value: "1", type: INT}], row_limit: 10}}
    sends: POST /2.0/sql/statements
    body: {parameters: *values, wait_timeout: 30s, disposition: INLINE}
    answer: {statement_id: s1, status: {state: PENDING}}
  - call: GetSqlResult
    with: {statement_id: s1}
    sends: GET /2.0/sql/statements/s1
    answer: {status: {state: SUCCEEDED}, manifest: {schema: {columns: [{name: n, type_text: INT}]}, truncated: false}, result: {data_array: [["1"]]}}
  - {call: RunJob, with: {body: {job_id: 11223344556677889}}, sends: POST /2.2/jobs/run-now, body: {job_id: 11223344556677889}, answer: {run_id: 5}}
