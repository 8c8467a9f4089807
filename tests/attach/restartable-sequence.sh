#!/usr/bin/env bash
. "$(dirname "$0")/../lib.sh"
. "$tests/attached.sh"

compile sequence sequence
./sequence is-supported || skip "no restartable sequences here"
start_subject ./sequence
for _ in {1..5}; do
    visit counts
    tell go-on
done
end_subject
