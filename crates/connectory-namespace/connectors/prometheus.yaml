openapi: "3.1.0"
info:
  title: Prometheus
  version: "1"
  description: Run PromQL queries, and inspect the series, alerts, rules and targets of a Prometheus server.
  x-publisher: Connectory
  x-brand-color: "#e6522c"
  x-category: Data
servers: [{url: "{url}/api/v1", variables: {url: {description: "The server's address, such as https://prometheus.example.com."}}}]
x-probe: GetBuildInfo
x-failure-when: {pointer: /status, equals: error, message: /error}

paths:
  /query:
    get:
      operationId: Query
      summary: Evaluate a PromQL expression at one time
      tags: [queries]
      parameters:
        - {name: query, in: query, required: true, description: "Such as `sum by (job) (rate(http_requests_total[5m]))`.", schema: {type: string}}
        - {name: time, in: query, description: "RFC 3339, or Unix time in seconds. Now unless given.", schema: {type: string}}

  /query_range:
    get:
      operationId: QueryRange
      summary: Evaluate a PromQL expression over a range of time
      tags: [queries]
      parameters:
        - &query {name: query, in: query, required: true, schema: {type: string}}
        - {name: start, in: query, required: true, description: "RFC 3339, or Unix time in seconds.", schema: {type: string}}
        - {name: end, in: query, required: true, description: "RFC 3339, or Unix time in seconds.", schema: {type: string}}
        - {name: step, in: query, required: true, description: "The time between points, such as 5m. Choose it for about 100 points.", schema: {type: string}}

  /format_query:
    get:
      operationId: CheckQuery
      summary: Check and format a PromQL expression without running it
      tags: [queries]
      parameters: [*query]

  /label/__name__/values:
    get:
      operationId: ListMetrics
      summary: List metrics' names
      tags: [series]
      parameters:
        - {name: "match[]", x-name: match, in: query, description: 'Series selectors, such as `{__name__=~"http_.*"}`.', schema: {type: array, items: {type: string}}}
        - &start {name: start, in: query, description: "RFC 3339, or Unix time in seconds.", schema: {type: string}}
        - &end {name: end, in: query, description: "RFC 3339, or Unix time in seconds.", schema: {type: string}}
        - &limit {name: limit, in: query, description: "The most to return; 1,000 unless given. `warnings` says if there were more. An old server returns all.", schema: {type: integer, minimum: 1}}
      x-query: {limit: 1000}

  /metadata:
    get:
      operationId: DescribeMetrics
      summary: Get metrics' types and help texts
      tags: [series]
      parameters:
        - {name: metric, in: query, description: Only this one., schema: {type: string}}
        - {name: limit, in: query, description: The most metrics to return., schema: {type: integer, minimum: 1}}

  /series:
    get:
      operationId: ListSeries
      summary: List the series that match a selector
      tags: [series]
      parameters:
        - {name: "match[]", x-name: match, in: query, required: true, description: 'Series selectors, such as `up{job="api"}`.', schema: {type: array, items: {type: string}}}
        - *start
        - *end
        - {name: limit, in: query, description: The most to return; 200 unless given. `warnings` says if there were more. An old server returns all., schema: {type: integer, minimum: 1}}
      x-query: {limit: 200}

  /labels:
    get:
      operationId: ListLabels
      summary: List labels' names
      tags: [series]
      parameters:
        - &match {name: "match[]", x-name: match, in: query, description: 'Series selectors, such as `up{job="api"}`.', schema: {type: array, items: {type: string}}}
        - *start
        - *end

  /label/{label}/values:
    get:
      operationId: ListLabelValues
      summary: List a label's values
      tags: [series]
      parameters:
        - {name: label, in: path, required: true, description: "A label's name, such as job.", schema: {type: string}}
        - *match
        - *start
        - *end
        - *limit
      x-query: {limit: 1000}

  /alerts:
    get:
      operationId: ListAlerts
      summary: List all alerts that are firing or pending
      tags: [alerts]

  /rules:
    get:
      operationId: ListRules
      summary: List alerting and recording rules
      tags: [alerts]
      parameters:
        - {name: type, in: query, schema: {type: string, enum: [alert, record]}}
        - {name: "rule_name[]", x-name: names, in: query, schema: {type: array, items: {type: string}}}
        - {name: group_limit, in: query, description: "Groups per page, from Prometheus 3.1.", schema: {type: integer, minimum: 1}}
        - {name: group_next_token, in: query, description: The previous page's `groupNextToken`., schema: {type: string}}
      x-reply: status, warnings, data(groupNextToken, groups(name, rules(name, type, query, duration, state, health, lastError, labels, annotations)))

  /targets:
    get:
      operationId: ListTargets
      summary: List scrape targets, and why any is down
      tags: [server]
      parameters:
        - {name: scrapePool, in: query, description: Only this job's., schema: {type: string}}
      x-query: {state: active}
      x-reply: status, data.activeTargets(scrapePool, scrapeUrl, labels, health, lastError, lastScrape, lastScrapeDuration)

  /status/tsdb:
    get:
      operationId: GetCardinality
      summary: List the metrics and labels that have the most series
      tags: [server]

  /status/buildinfo:
    get:
      operationId: GetBuildInfo
      summary: Get the server's version
      tags: [server]
