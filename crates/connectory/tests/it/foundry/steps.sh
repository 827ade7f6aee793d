#!/usr/bin/env bash
# Foundry's published REST flow, one function a step. Only HOST and TOKEN are Connectory's.
set -euo pipefail

: "${HOST:?}" "${TOKEN:?}" "${CONNECTOR:?}" "${CONNECTION:?}"
subscription="$HOST/subscriptions/00000000-0000-0000-0000-000000000000"
account="$subscription/resourceGroups/rg/providers/Microsoft.CognitiveServices/accounts/contoso"
resource="$account/projects/default/connections/$CONNECTION?api-version=2025-04-01-preview"
operations="$subscription/providers/Microsoft.Web/locations/eastus/managedApis/$CONNECTOR/apiOperations"

send() {
  curl -sS --fail-with-body -H "Authorization: Bearer $TOKEN" -H "Content-Type: application/json" "$@"
}

# Takes further filters, and the fields that page.
gallery() {
  jq -n --argjson more "$1" --argjson paging "$2" '
    {entityContainerId: "connectors-registry-prod-bl", type: "tools", kind: "Versioned", labels: "latest"} + $more
    | {freeTextSearch: "*", includeTotalResultCount: true,
       filters: [to_entries[] | {field: .key, operator: "eq", values: [.value]}]} + $paging' |
    send -X POST "$HOST/asset-gallery/v1.0/tools" -H "x-ms-user-agent: AzureMachineLearningWorkspacePortal/12.0" -d @-
}

browse() {
  gallery '{}' '{"pageSize": 100, "skip": 0}' | jq -r '
    "total \(.totalCount)",
    (.value[] | [.properties["x-ms-connection-parameters"][].type] as $types
      | "\(.annotations.name) \(.properties.title) \(if $types | index("oauthSetting") then "OAuth2" else "other" end)")'
}

# Takes further metadata, and prints the status and the target.
put() {
  entity=$(gallery "{\"annotations/name\": \"$CONNECTOR\"}" '{"pageSize": 1}' | jq -r '.value[0].entityId')
  jq -n --arg connector "$CONNECTOR" --arg entity "$entity" --argjson more "$1" '{properties: {
      authType: "OAuth2", category: "RemoteTool", connectorName: $connector, target: "https://placeholder",
      credentials: {}, peRequirement: "NotRequired",
      metadata: ({type: "gateway_connector", toolEntityId: $entity,
                  connectionproperties: ({connectorName: $connector} | tojson)} + $more)}}' |
    send -X PUT "$resource" -d @- | standing
}

standing() {
  jq -r '.properties | "\(.overallStatus) \(.target)"'
}

create() {
  put '{}'
}

consent_link() {
  jq -n --arg user "$1" '{parameters: [{objectId: $user, parameterName: "token", tenantId: "any",
      redirectUrl: "https://ai.azure.com/nextgen/authConsentPopup"}]}' |
    send -X POST "$resource&action=listConsentLinks" -d @- | jq -r '.value[0].link'
}

list_operations() {
  send "$operations?api-version=2016-06-01" |
    jq -r '.value[] | select(.properties | .isWebhook != true and .isNotification != true) | .name'
}

# Offers the agent the operation's required parameters, each described as its inputs say.
register() {
  parameters=$(send "$operations/$1?api-version=2016-06-01&\$expand=properties/inputsDefinition" | jq '
    .properties.inputsDefinition | [.required, [.properties[.required[]]]]
    | transpose | map({name: .[0], schema: (.[1] | {type, description, "x-ms-summary": .title})})')
  config=$(jq -c -n --arg connection "$CONNECTION" --arg connector "$CONNECTOR" --arg operation "$1" \
    --argjson parameters "$parameters" '{description: "", state: "Enabled", connectors: [{
      name: $connector, connectionName: $connection, displayName: $connector, description: "",
      operations: [{name: $operation, displayName: "An operation", description: "",
                    userParameters: [], agentParameters: $parameters}]}]}')
  put "{\"mcpserverConfigProperties\": $(jq -Rs . <<<"$config")}"
}

show() {
  send "$resource" | standing
}

"$@"
