#!/usr/bin/env bash
# Without --tune, the summary suggests --huge-heap only for many page faults, and only if it can apply.
. "$(dirname "$0")/../lib/tuning.sh"

suggests() { graft optimize --json "$@" 2>/dev/null | jq .huge_heap_suggested; }

build_heap
graft optimize heap -o out -- ./heap | has 'Page faults.*--huge-heap'
expect_equal "$(suggests -o fast --in ./heap -- ./heap)" true
expect_equal "$(suggests heap -o out --huge-heap -- ./heap)" false
# shellcheck disable=SC2016
expect_equal "$(suggests heap -o out -- sh -c 'for _ in $(seq 40); do ./heap small; done')" false
gcc -O1 -static "$here/heap.c" -o static
expect_equal "$(suggests static -o out -- ./static)" false
