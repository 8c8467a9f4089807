#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile signals "$here/attach_signals.c"
start_subject ./signals
for _ in {1..5}; do
    visit calls --min-instructions 0
    visit counts
done
# Not even a Graft that dies with a signal in its hands may lose it.
for ((step = 1; step < 150; step += 3)); do
    kill_at_step "$step" counts || true
done
tell count
end_subject
