#!/usr/bin/env bash
# A server is started, loaded and ended for each run, and the metric comes from the load.
. "$(dirname "$0")/../lib/tuning.sh"

build_heap
mkfifo requests answers
server='touch ready; while read -r _; do ./heap >answers; done <>requests'
tune_by_faults heap -o tuned --ready 'rm ready' --load 'echo >requests; cat answers' -- sh -c "$server"
tuning_holds '.chosen == ["--huge-heap"]'
