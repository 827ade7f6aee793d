openapi: "3.1.0"
info:
  title: Databricks
  version: "2.2"
  description: Run SQL on a warehouse, browse Unity Catalog, and list, run and inspect jobs.
  x-publisher: Connectory
  x-brand-color: "#ff3621"
  x-category: Data
  x-register: {steps: "In the account console, open Settings, App connections, and add a connection with a client secret."}
servers:
  - url: https://{host}/api
    variables: {host: {description: "The workspace's host name, such as dbc-a1b2c3d4-e5f6.cloud.databricks.com."}}
security: [{oauth: []}, {token: []}, {service_principal: []}]
x-probe: ListWarehouses

paths:
  /2.0/sql/warehouses:
    get:
      operationId: ListWarehouses
      summary: List SQL warehouses
      tags: [sql]
      security: &may-sql-read [{oauth: [sql:read]}, {token: []}, {service_principal: []}]
      parameters:
        - &page-token {name: page_token, in: query, description: The previous page's `next_page_token`., schema: {type: string}}
      x-reply: next_page_token, warehouses(id, name, state, cluster_size, warehouse_type, enable_serverless_compute)

  /2.0/sql/statements:
    post:
      operationId: RunSql
      summary: Run a SQL statement on a warehouse
      description: Waits up to 30 seconds. If `status.state` is then PENDING or RUNNING, ask GetSqlResult until it ends.
      tags: [sql]
      security: &may-sql [{oauth: [sql]}, {token: []}, {service_principal: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [warehouse_id, statement, row_limit]
              additionalProperties: false
              properties:
                warehouse_id: {type: string, description: From ListWarehouses.}
                statement: {type: string, description: "One statement. Write values as `:name`, and give them in `parameters`."}
                parameters:
                  type: array
                  items:
                    type: object
                    required: [name]
                    additionalProperties: false
                    properties: {name: {type: string}, value: {type: [string, "null"]}, type: {type: string, description: Such as INT or DATE; STRING unless given.}}
                catalog: {type: string}
                schema: {type: string}
                row_limit: {type: integer, minimum: 1, maximum: 100000, description: The most rows to return. `manifest.truncated` says whether there were more.}
      x-send: {$merge: $rest, wait_timeout: "30s", on_wait_timeout: CONTINUE, disposition: INLINE, format: JSON_ARRAY}
      x-failure-when: &sql-failure {pointer: /status/state, equals: FAILED, message: /status/error/message}
      x-reply: &sql-reply >-
        statement_id, status, manifest(schema.columns(name, type_text), total_row_count, total_chunk_count, truncated),
        result(chunk_index, row_offset, row_count, next_chunk_index, data_array)

  /2.0/sql/statements/{statement_id}:
    get:
      operationId: GetSqlResult
      summary: Get a statement's state and first rows
      tags: [sql]
      security: *may-sql-read
      parameters:
        - &statement-id {name: statement_id, in: path, required: true, description: From RunSql., schema: {type: string}}
      x-failure-when: *sql-failure
      x-reply: *sql-reply

  /2.0/sql/statements/{statement_id}/result/chunks/{chunk_index}:
    get:
      operationId: GetSqlRows
      summary: Get more of a statement's rows
      tags: [sql]
      security: *may-sql-read
      parameters:
        - *statement-id
        - {name: chunk_index, in: path, required: true, description: The previous `next_chunk_index`., schema: {type: integer, minimum: 0}}
      x-reply: chunk_index, row_offset, row_count, next_chunk_index, data_array

  /2.0/sql/statements/{statement_id}/cancel:
    post:
      operationId: CancelSql
      summary: Cancel a running statement
      tags: [sql]
      x-effect: write
      security: *may-sql
      parameters: [*statement-id]

  /2.1/unity-catalog/catalogs:
    get:
      operationId: ListCatalogs
      summary: List catalogs
      tags: [unity catalog]
      security: &may-unity-catalog-read [{oauth: [unity-catalog:read]}, {token: []}, {service_principal: []}]
      parameters:
        - &max-results {name: max_results, in: query, description: Results per page; 50 unless given., schema: {type: integer, minimum: 1, maximum: 50}}
        - *page-token
      x-query: {max_results: 50}
      x-reply: next_page_token, catalogs(name, comment, owner, catalog_type)

  /2.1/unity-catalog/schemas:
    get:
      operationId: ListSchemas
      summary: List a catalog's schemas
      tags: [unity catalog]
      security: *may-unity-catalog-read
      parameters:
        - &catalog-name {name: catalog_name, in: query, required: true, schema: {type: string}}
        - *max-results
        - *page-token
      x-query: {max_results: 50}
      x-reply: next_page_token, schemas(name, full_name, comment, owner)

  /2.1/unity-catalog/tables:
    get:
      operationId: ListTables
      summary: List a schema's tables and views
      tags: [unity catalog]
      security: *may-unity-catalog-read
      parameters:
        - *catalog-name
        - {name: schema_name, in: query, required: true, schema: {type: string}}
        - *max-results
        - *page-token
      x-query: {max_results: 50, omit_columns: true, omit_properties: true}
      x-reply: next_page_token, tables(full_name, table_type, comment, owner)

  /2.1/unity-catalog/tables/{full_name}:
    get:
      operationId: GetTable
      summary: Describe a table and its columns
      tags: [unity catalog]
      security: *may-unity-catalog-read
      parameters:
        - {name: full_name, in: path, required: true, description: As catalog.schema.table., schema: {type: string}}
      x-reply: >-
        full_name, table_type, data_source_format, comment, owner, view_definition, updated_at, columns(name, type_text,
        nullable, comment, partition_index), table_constraints

  /2.2/jobs/list:
    get:
      operationId: ListJobs
      summary: List jobs
      tags: [jobs]
      security: &may-jobs-read [{oauth: [jobs:read]}, {token: []}, {service_principal: []}]
      parameters:
        - {name: name, in: query, description: Only the job with exactly this name., schema: {type: string}}
        - &limit {name: limit, in: query, description: Results per page; 20 unless given., schema: {type: integer, minimum: 1, maximum: 25}}
        - *page-token
      x-reply: next_page_token, jobs(job_id, creator_user_name, settings(name, description, schedule, tags))

  /2.2/jobs/get:
    get:
      operationId: GetJob
      summary: Get a job's tasks, parameters and schedule
      tags: [jobs]
      security: *may-jobs-read
      parameters:
        - {name: job_id, in: query, required: true, schema: {type: integer}}
        - *page-token

  /2.2/jobs/run-now:
    post:
      operationId: RunJob
      summary: Start a run of a job
      tags: [jobs]
      security: &may-jobs [{oauth: [jobs]}, {token: []}, {service_principal: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [job_id]
              additionalProperties: false
              properties:
                job_id: {type: integer}
                job_parameters: {type: object, additionalProperties: {type: string}}
                only: {type: array, items: {type: string}, description: The keys of the only tasks to run.}

  /2.2/jobs/runs/list:
    get:
      operationId: ListRuns
      summary: List runs, newest first
      tags: [jobs]
      security: *may-jobs-read
      parameters:
        - {name: job_id, in: query, schema: {type: integer}}
        - {name: active_only, in: query, schema: {type: boolean}}
        - {name: completed_only, in: query, schema: {type: boolean}}
        - {name: start_time_from, in: query, description: Unix time in milliseconds., schema: {type: integer}}
        - *limit
        - *page-token
      x-reply: next_page_token, runs(run_id, job_id, run_name, status, state, start_time, end_time, run_duration, trigger, run_page_url)

  /2.2/jobs/runs/get:
    get:
      operationId: GetRun
      summary: Get a run, and the state of each task
      tags: [jobs]
      security: *may-jobs-read
      parameters:
        - {name: run_id, in: query, required: true, schema: {type: integer}}
        - *page-token
      x-reply: >-
        next_page_token, run_id, job_id, run_name, status, state, start_time, end_time, run_duration, trigger,
        run_page_url, job_parameters, tasks(task_key, run_id, status, state, start_time, end_time, attempt_number)

  /2.2/jobs/runs/get-output:
    get:
      operationId: GetTaskOutput
      summary: Get a task's output, logs and error
      tags: [jobs]
      security: *may-jobs-read
      parameters:
        - {name: run_id, in: query, required: true, description: "A task's `run_id` from GetRun, not the whole run's.", schema: {type: integer}}
      x-reply: "*, metadata(run_id, status, state)"

  /2.2/jobs/runs/repair:
    post:
      operationId: RepairRun
      summary: Run the failed tasks of a run again
      tags: [jobs]
      security: *may-jobs
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [run_id]
              additionalProperties: false
              properties:
                run_id: {type: integer}
                latest_repair_id: {type: integer, description: "The last `repair_id`, if it was repaired before."}
      x-send: {$merge: $rest, rerun_all_failed_tasks: true, rerun_dependent_tasks: true}

  /2.2/jobs/runs/cancel:
    post:
      operationId: CancelRun
      summary: Cancel a run
      tags: [jobs]
      x-effect: write
      security: *may-jobs
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [run_id], additionalProperties: false, properties: {run_id: {type: integer}}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [offline_access, sql:read, sql, unity-catalog:read, jobs:read, jobs]
      x-always-scopes: [offline_access]
      flows:
        authorizationCode:
          authorizationUrl: /oidc/v1/authorize
          tokenUrl: /oidc/v1/token
          scopes:
            offline_access: Stay connected after the first hour.
            sql:read: List warehouses, and fetch results.
            sql: Run SQL.
            unity-catalog:read: Browse Unity Catalog.
            jobs:read: Inspect jobs and runs.
            jobs: Also start and cancel runs.
            all-apis: Everything that the user may do.
    token: {type: http, scheme: bearer, description: "A personal access token, from Settings, Developer."}
    service_principal:
      type: oauth2
      x-default-scopes: [all-apis]
      x-client-auth: basic
      flows:
        clientCredentials: {tokenUrl: /oidc/v1/token, scopes: {all-apis: Everything that the service principal may do.}}
