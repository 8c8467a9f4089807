#!/usr/bin/env bash
# A server that forks away is recorded and ended, whoever runs Graft and however the stand-ins get in force.
. "$(dirname "$0")/../lib/servers.sh"

# check HOW COMMAND...
check() {
    rm -rf counts
    "$1" ./graft record counts -o counts --in server "${ready[@]}" --load './server ask 10' -- "${@:2}"
    expect_equal "$(calls_in counts handle_request)" 10
    expect_all_ended
}

check env ./server daemon
check env sh -c './server; true'
check as_user ./server daemon
check without_namespaces sh -c './server daemon'

if is_root; then
    graft record counts -o changed "${ready[@]}" --load './server ask 10' -- ./server daemon nobody forking
    expect_equal "$(calls_in changed handle_request)" 10
    expect_all_ended
fi

# Without namespaces, a static program is swapped through ptrace.
gcc -O2 -static "$programs/server.c" -o server
check without_namespaces sh -c './server daemon'
expect_no_leftovers
