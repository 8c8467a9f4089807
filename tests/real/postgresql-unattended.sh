#!/usr/bin/env bash
# labels: real long
# PostgreSQL is trained with one command, whether it stays in the foreground or pg_ctl starts it.
. "$(dirname "$0")/../lib/users.sh"

tools=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
unset "${!PG@}"
export PGUSER=tester PGDATABASE=postgres PGHOST=$scratch
unprivileged=(env)
((EUID)) || unprivileged=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

"${unprivileged[@]}" "$tools/initdb" -D data -U tester --auth=trust --no-sync
printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$scratch'" 'fsync = off' >>data/postgresql.conf

train() {
    fast_graft optimize "$tools/postgres" -o fast --json --ready "$tools/pg_isready" \
        --load "$tools/pgbench --initialize --quiet && $tools/pgbench --client=2 --transactions=500" \
        -- "${unprivileged[@]}" "$@" >summary 2>messages
    has 'processed: 1000/1000' messages
    not grep SIGKILL messages
    expect_true "$(jq .instructions summary) > 300000000"
    "$tools/pg_controldata" data | has 'cluster state: +shut down$'
}

train "$tools/postgres" -D data
train "$tools/pg_ctl" start -D data -l log
expect_no_leftovers
