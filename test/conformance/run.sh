#!/usr/bin/env bash
# The official MCP conformance suite's tool scenarios. It needs Node 24, so it is installed apart from the project.
# Left out: the scenarios in which a tool logs to the client, samples, or asks for input other than an approval.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
node dist/cli/main.js mcp --tools test/conformance/tools.mjs --http 0 2> "$work/server.log" &
server=$!
trap 'kill $server; rm -rf "$work"' EXIT
npm install --silent --prefix "$work" @modelcontextprotocol/conformance@0.1.16
for _ in $(seq 100); do url=$(grep -o 'http://.*' "$work/server.log") && break || sleep 0.2; done

scenario() {
  "$work/node_modules/.bin/conformance" "$@" > "$work/out.log" 2>&1 || { cat "$work/out.log"; exit 1; }
  echo "$1 ${*: -1}: $(grep -a '^Passed:' "$work/out.log")"
}
for name in server-initialize ping tools-list tools-call-{simple-text,image,audio,embedded-resource,mixed-content,error,with-progress} \
  json-schema-2020-12 server-sse-multiple-streams dns-rebinding-protection; do
  scenario server --url "$url" --scenario "$name"
done
for name in initialize tools_call sse-retry; do
  scenario client --command "node test/conformance/client.mjs" --scenario "$name"
done
