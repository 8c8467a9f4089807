#!/usr/bin/env bash
# A FILE that does little of the work is promised no gain, and the user learns where the work is.
. "$(dirname "$0")/../lib/application.sh"

graft optimize launcher -o out -- sh -c 'echo ran >>runs; ./launcher 60 0' >summary
expect_equal "$(<runs)" ran
has '^Expect no gain: the file does almost none of the work' summary
has '^ +[0-9.]+% +/.*/libmajor.so$' summary
has '^  graft optimize -o DIR -- sh -c ' summary

gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events
./no-perf-events "$build/graft-sanitized" optimize launcher -o out -- ./launcher 200 0 | has 'almost none of the work'

graft optimize libmajor.so -o out --json -- ./launcher 30 0 | jq -e '.gain_expected and .share > 0.5'

# Samples that were recorded earlier tell the same. Shares need 100 samples, and libminor.so at least one. How many a
# run gives depends on the machine's speed and load, so runs are added until there are that many.
for _ in {1..20}; do
    fast_graft record samples -o samples --append --frequency 4000 -- sh -c './launcher 100 1'
    fast_graft report samples --json --limit 0 >report.json
    jq -e '.samples >= 100 and any(.functions[]; .name == "minor_work")' report.json && break
done
graft optimize libminor.so -o out --profile samples >summary
has "^libminor.so has only .* of the profile's samples" summary
has '^ +[0-9.]+% +/.*/libmajor.so$' summary
has '^  graft optimize -o DIR --profile samples$' summary
graft optimize libmajor.so -o out --json --profile samples | jq -e '.share > 0.5'
