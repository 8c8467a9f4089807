#!/usr/bin/env bash
# Each kind of recording waits for the server, holds its work under the load, and holds nothing of the client, which is
# the same file.
. "$(dirname "$0")/../lib/servers.sh"

for kind in counts calls; do
    graft record $kind -o $kind "${ready[@]}" --load './server ask 25' -- ./server late >output
    expect_equal "$(cat output)" '25 answered'
    expect_equal "$(calls_in $kind handle_request)" 25
    expect_equal "$(calls_in $kind ask_server)" 0
    expect_all_ended
done

graft record memory -o memory --in server "${ready[@]}" --load './server ask 1' -- ./server
graft simulate memory | has handle_request
expect_all_ended

busy_client="./server ask 3000; awk 'BEGIN { for (i = 0; i < 2e6; i++); }'"
gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events
for launcher in env ./no-perf-events; do
    "$launcher" ./graft record samples -o samples "${ready[@]}" --load "$busy_client" -- ./server daemon
    graft report samples --json >listing
    has handle_request listing
    not grep -E 'awk|ask_server' listing
    expect_all_ended
done
