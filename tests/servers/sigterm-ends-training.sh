#!/usr/bin/env bash
. "$(dirname "$0")/../lib/servers.sh"

# check TARGET ARGUMENT...: trains, and sends SIGTERM to Graft `alone`, or as `timeout` does to its `group` too.
check() {
    setsid ./graft optimize server -o fast "${@:2}" &
    wait_for is_ready
    ./server ask 5
    kill -TERM $!
    [[ $1 == alone ]] || kill -TERM -- -$!
    wait $!
    rm fast
    expect_all_ended
}

for target in alone group; do
    check $target -- ./server
    check $target -- sh -c './server; true'
    check $target -- ./server daemon
    check $target "${ready[@]}" --load "$sleeper" -- ./server daemon
done
expect_no_leftovers
