#!/usr/bin/env bash
# A setting that pays is kept and noted, and gives the bytes that its option gives. Given options stay.
. "$(dirname "$0")/../lib/tuning.sh"

build_heap
tune_by_faults heap -o tuned --save-profile profile -- ./heap
tuning_holds '.chosen == ["--huge-heap"] and .measured.speedup > 2'
setting_holds --huge-pages '.measured == null and (.reason | test("too small"))'
graft optimize heap -o direct --profile profile --huge-heap >/dev/null
cmp tuned direct

fast_graft optimize heap -o tuned --tune --pairs 6 --metric 'faults ([0-9]+)' --huge-heap -- ./heap >summary
has 'yes +--huge-heap +it was given' summary
graft inspect tuned | has --huge-heap
