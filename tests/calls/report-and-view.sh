#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/many_threads.c"
trace 1 2 50 fork
expect_counts work=200

graft report >flat
has '^ *share +self +share +total +p50 +p99 +max +calls +module +function$' flat
has ' 200 +subject +work$' flat
has '^[0-9]+ calls in 5 threads$' flat
graft report --limit 1 | has '^Showing 1 of [0-9]+ rows; --limit 0 shows all'
graft report --tree --limit 0 | has ' 100  subject      work$'
expect_equal "$(graft report --by thread | grep -cE '^thread [0-9]+ of process [0-9]+ \(traced\):')" 5
expect_equal "$(graft report --by process | grep -cE '^process [0-9]+ \(traced\):')" 3
graft report --by rank | has '^no rank:'
expect_error 2 'choose from thread,process,rank' graft report --by host
report_holds '.kind == "calls" and .calls == (.functions | map(.calls) | add) and
    all(.functions[]; (.address | test("^0x")) and (.module | endswith("/subject")) and .self_ns <= .total_ns)'
report_holds '[.groups[].functions[] | select(.name == "work").calls] | sort == [50, 50, 100]' --by process

graft view >lines
expect_equal "$(wc -l <lines)" $((2 * $(jq .calls report.json)))
awk '{ print $1 }' lines | sort -c -n
has '^ +0\.[0-9]{9} +[0-9]+ {18}work \{$' lines
has ' [0-9.]+ .s {6}\} work$' lines
graft view --skip 7 --limit 100 | diff - <(sed -n 8,107p lines)
expect_equal "$(graft view --skip 100000)" ""

for name in recording "$(basename graft.data/*.module)" out.calls; do
    expect_error 1 'would damage the recording' graft export --to chrome -o "graft.data/$name"
done
graft export --to folded -o graft.data/stacks.txt
graft report | diff flat -
rm graft.data/stacks.txt

# A recording in which nothing ran.
graft record calls --function-restrict '^work$' -- ./subject 0 1 0
report_holds '.calls == 0 and .functions == [] and .tree == []' --tree
expect_equal "$(graft view)" ""
graft export --to chrome -o empty.json
jq -e '.traceEvents == []' empty.json
graft export --to folded -o empty.folded
not test -s empty.folded
