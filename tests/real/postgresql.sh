#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

tools=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
unset "${!PG@}"
export PGUSER=tester PGDATABASE=postgres PGHOST=$scratch/work

sql() {
    "$tools/psql" -X -At -v ON_ERROR_STOP=1 "$@"
}

# Each client's transactions follow from the seed, and additions commute, so the balances are the same on every run.
workload() {
    "${unprivileged[@]}" "$tools/initdb" -D data -U tester --auth=trust --no-sync >&2
    start_server "${unprivileged[@]}" "$subjects/postgres" -D data -k "$PGHOST" -c listen_addresses= -c fsync=off
    wait_for server_answers "$tools/pg_isready"
    "$tools/pgbench" --initialize --scale=2 --quiet
    "$tools/pgbench" --client=4 --jobs=4 --transactions=500 --random-seed=1 | grep 'actually processed'
    sql -f "$here/queries.sql"
    kill -INT "$server"
    wait_for_server_exit
}

check_results() {
    has 'processed: 2000/2000' "$1"
    has '^balanced\|t$' "$1"
}

real_suite "$tools/postgres"
