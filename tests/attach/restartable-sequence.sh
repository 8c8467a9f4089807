#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile sequence "$here/attach_sequence.c"
./sequence is-supported || skip "no restartable sequences here"
start_subject ./sequence
for _ in {1..5}; do
    visit counts
    tell go-on
done
end_subject
