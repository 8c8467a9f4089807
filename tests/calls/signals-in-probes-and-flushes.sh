#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/signal_storm.c"
for stack in same alternate; do
    trace $stack >counted
    read -r calls signals <counted
    expect_counts branch="$calls" leaf="$calls" on_timer="$signals" in_handler=$((200 * signals))
    # An event that was read with the handler's bases would lie in no frame, or leave one open.
    fast_graft view | not grep -m 3 -E '\((left|resumed)\)'
    call_paths | grep -E 'leaf|branch|timer|handler' |
        not grep -vE '^main(;branch(;leaf)?)?(;on_timer(;in_handler)?)? '
done
