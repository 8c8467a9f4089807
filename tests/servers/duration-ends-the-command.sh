#!/usr/bin/env bash
. "$(dirname "$0")/../lib/servers.sh"

graft record samples --duration 0.2 -- sh -c "$sleeper"
expect_all_ended
graft record counts "${ready[@]}" --duration 0.1 -- ./server daemon late
expect_all_ended

# The duration cuts a load short, which is no failure.
graft record counts "${ready[@]}" --duration 1 --load "./server ask 3; $sleeper" -- ./server
expect_equal "$(calls_in graft.data handle_request)" 3
expect_all_ended

# A command that ends sooner keeps its status.
expect_status 4 graft record samples --duration 100 -- sh -c 'exit 4'

graft optimize server -o fast "${ready[@]}" --duration 0.1 -- ./server
[[ -x fast ]]
expect_all_ended
