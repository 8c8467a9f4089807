#!/usr/bin/env bash
. "$(dirname "$0")/../lib/servers.sh"

train() {
    graft optimize server -o fast "$@"
}

expect_error 1 'load .* failed with status 5' train "${ready[@]}" --load "sh -c '$sleeper' & exit 5" -- ./server daemon
expect_all_ended
expect_error 1 'ended with status 3 before it was ready' train --ready false --load true -- \
    sh -c './server daemon; sleep 0.2; exit 3'
expect_all_ended
GRAFT_READY_SECONDS=0.5 expect_error 1 'not ready after 0.5 seconds.*\(no luck\)' \
    train --ready "echo no luck; $sleeper" --load true -- ./server
expect_all_ended
expect_error 1 'server failed with status 139' train "${ready[@]}" --load "./server say c >/dev/null; $sleeper" -- \
    ./server daemon
expect_all_ended
expect_error 1 'server failed with status 9' train "${ready[@]}" --load true -- ./server grumpy
expect_all_ended
expect_error 1 'training command failed with status 2' train -- sh -c './server daemon; sleep 0.2; exit 2'
expect_all_ended

# The load does not start if the server cannot.
printf '#!/absent\n' >broken
chmod +x broken
expect_error 1 'broken: ' train --load 'touch loaded' -- ./broken
[[ ! -e fast && ! -e loaded ]]

# What a failed load has caused is kept.
expect_status 1 train --save-profile kept "${ready[@]}" --load './server ask 5; false' -- ./server
[[ ! -e fast ]]
train --profile kept
expect_status 5 graft record counts "${ready[@]}" --load './server ask 5; exit 5' -- ./server
expect_equal "$(calls_in graft.data handle_request)" 5
expect_all_ended
expect_no_leftovers
