#!/usr/bin/env bash
# Run the SQL tests on throwaway PostgreSQL and MariaDB servers, which listen on 127.0.0.1 only.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:$(echo /usr/lib/postgresql/*/bin | tr ' ' :)"
folder=$(mktemp -d)
free_port() { python -c "import socket; print(socket.create_server(('127.0.0.1', 0)).getsockname()[1])"; }
export GKMODL_POSTGRES_PORT=$(free_port) GKMODL_MARIADB_PORT=$(free_port)

# Neither server runs as root.
as_user=()
if [ "$(id -u)" = 0 ]; then
    chown nobody "$folder"
    as_user=(runuser -u nobody --)
fi
serve() { (cd "$folder" && "${as_user[@]}" "$@"); }
mariadb_admin() { mariadb-admin --no-defaults --socket="$folder/mariadb.sock" -u root "$@"; }
stop() {
    serve pg_ctl -D postgres -m immediate stop >/dev/null || true
    mariadb_admin shutdown || true
    wait
    rm -rf "$folder"
}
trap stop EXIT

serve initdb -D postgres -U tester -A trust -E UTF8 >/dev/null
serve pg_ctl -D postgres -l postgres.log -w start \
    -o "-h 127.0.0.1 -p $GKMODL_POSTGRES_PORT -k $folder" >/dev/null
serve mariadb-install-db --no-defaults --datadir="$folder/mariadb" \
    --auth-root-authentication-method=normal >/dev/null
serve mariadbd --no-defaults --datadir="$folder/mariadb" --socket="$folder/mariadb.sock" \
    --bind-address=127.0.0.1 --port="$GKMODL_MARIADB_PORT" --character-set-server=utf8mb4 \
    2>"$folder/mariadb.log" &
mariadb_admin --wait=30 ping >/dev/null 2>&1

pytest -n0 tests/test_export.py "$@"
