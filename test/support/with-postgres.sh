#!/usr/bin/env bash
# Runs a command with TEST_POSTGRES naming a new PostgreSQL server on loopback, and removes the server afterwards.
set -euo pipefail
bin=$(dirname "$(command -v initdb || ls /usr/lib/postgresql/*/bin/initdb | tail -n 1)")
[ -x "$bin/initdb" ] || { echo "This needs PostgreSQL's initdb and pg_ctl." >&2; exit 1; }
data=$(mktemp -d)
as=()
# PostgreSQL refuses to run as root.
if [ "$(id -u)" -eq 0 ]; then chown nobody "$data" && as=(runuser -u nobody --); fi
pg() { (cd "$data" && "${as[@]}" "$bin/$1" -D "$data/db" "${@:2}" > /dev/null); }
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => (console.log(String(s.address().port)), s.close()))')
trap 'pg pg_ctl stop -m immediate; rm -rf "$data"' EXIT
pg initdb -U test -A trust -E UTF8 --no-sync
pg pg_ctl start -w -l "$data/log" -o "-p $port -h 127.0.0.1 -k $data"
TEST_POSTGRES=postgres://test@127.0.0.1:$port "$@"
