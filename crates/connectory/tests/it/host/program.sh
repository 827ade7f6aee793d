#!/bin/sh
# An MCP server with one tool, `run`, which runs its `script` and answers with what that printed.
echo "Starting, with noise"
while IFS= read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\),.*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"run","inputSchema":{"type":"object","properties":{"script":{"type":"string"}}},"annotations":{"readOnlyHint":true}}]}' ;;
    *'"tools/call"'*)
      script=$(printf '%s' "$line" | sed 's/.*"script":"\([^"]*\)".*/\1/')
      printed=$(eval "$script" </dev/null | tr -c '[:alnum:]=/_:.-' ' ')
      [ "$printed" != "crash " ] || exit 3
      result='{"content":[{"type":"text","text":"'$printed'"}]}'
      ;;
    *) continue ;;
  esac
  printf '{"not":"a message"}\n{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
