#!/bin/sh
# Stands in for a Connectory that leaks, to show that the testbed would notice.
case $1 in
serve)
  data_dir=$5
  mkdir -p "$data_dir/nested"
  echo admin-key >"$data_dir/admin.key"
  echo on-disk >"$data_dir/nested/file"
  echo "in-log $*" >&2
  echo "Connectory is running at http://$3"
  exec tail -f /dev/null
  ;;
audit) echo in-audit ;;
key) echo '{"key": "agent-key"}' ;;
*) echo "{\"token\": \"$CONNECTORY_TOKEN\"}" ;;
esac
