#!/usr/bin/env bash
# Checks the seven reads against a real subscription, through a connection that selects them all.
# It changes nothing. Exits 0 only if every read ran and passed.
set -euo pipefail

if (($# < 1 || $# > 2)); then
  echo "usage: $0 CONNECTION [SUBSCRIPTION_ID]" >&2
  exit 2
fi
connection=$1
status=0
result='{}'

# check TOOL ARGUMENTS TEST: calls the tool, leaves its JSON in $result, and applies a jq test.
check() {
  local reply text
  result='{}'
  reply=$(connectory tool call "$connection" "$1" --args "$2" --json) || true
  text=$(jq -r '.content[0].text // empty' <<<"$reply" 2>/dev/null) || text=$reply
  if [[ -n $text ]] && jq -e '.isError != true' <<<"$reply" >/dev/null 2>&1 &&
    jq -e "$3" <<<"$text" >/dev/null 2>&1; then
    result=$text
    echo "ok      $1"
  else
    echo "FAILED  $1: ${text:0:600}"
    status=1
  fi
}

skip() {
  echo "skipped $1: $2"
  status=1
}

pick() { jq -r "first($1) // empty" <<<"$result"; }

# object NAME VALUE...: a JSON object of strings.
object() { jq -cn '$ARGS.positional as $a | [range(0; $a | length; 2) | {($a[.]): $a[. + 1]}] | add' --args "$@"; }

check azure_list_subscriptions '{}' '.subscriptions | length > 0'
subscription=${2:-$(pick '.subscriptions[]? | select(.state == "Enabled") | .subscriptionId')}
if [[ -z $subscription ]]; then
  echo "No enabled subscription is visible, so the other reads cannot run." >&2
  exit 1
fi
scope=$(object subscriptionId "$subscription")

check azure_list_resource_groups "$scope" '.resourceGroups | type == "array"'
check azure_list_activity_log "$scope" '.events | type == "array"'

check azure_list_resources \
  "$(object subscriptionId "$subscription" resourceType Microsoft.OperationalInsights/workspaces)" \
  '.resources | type == "array"'
workspace=$(pick '.resources[]?.id')
if [[ -n $workspace ]]; then
  # Five rows against a limit of two show that the row limit holds.
  check azure_query_logs \
    "$(object workspaceId "$workspace" query 'range x from 1 to 5 step 1' | jq -c '. + {timespanHours: 1, top: 2}')" \
    '.truncated and (.partial | not) and .tables[0].rowCount == 2'
else
  skip azure_query_logs "no Log Analytics workspace was found"
fi

check azure_list_resources "$scope" '.resources | type == "array"'
measured=$(pick '.resources[]? | select(.type | test("/(virtualMachines|sites|storageAccounts|vaults)$"; "i")) | .id')
resource=${measured:-${workspace:-$(pick '.resources[]?.id')}}
if [[ -z $resource ]]; then
  skip "azure_get_resource, azure_get_metrics" "no resource was found"
  exit "$status"
fi
target=$(object resourceId "$resource")

check azure_get_resource "$target" '.id | type == "string"'
check azure_get_metrics "$target" '.availableMetrics | length > 0'
metric=$(pick '.availableMetrics[]?.name')
if [[ -n $metric ]]; then
  check azure_get_metrics "$(jq -c --arg name "$metric" '. + {metricNames: [$name]}' <<<"$target")" \
    '(.metrics | length == 1) and (.partial | not)'
fi
exit "$status"
