#!/usr/bin/env bash
# A bundle keeps the chosen options and a code budget, and `refresh` applies them to the next build.
. "$(dirname "$0")/../lib/tuning.sh"

build_heap
tune_by_faults -o fast --in ./heap --code-budget 200 -- ./heap
expect_equal "$(jq -c .options fast/bundle.json)" '["--huge-heap","--code-budget=200"]'
gcc -O1 -g "$here/heap.c" -o heap
graft refresh fast >/dev/null
graft inspect "fast/root$PWD/heap" | has '--huge-heap.*--code-budget=200'
