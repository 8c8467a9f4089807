#!/usr/bin/env bash
. "$(dirname "$0")/../memory_traces.sh"

read_trace() {
    python3.11 "$tests/read_traces.py" "$@"
}

build_accesses gcc
graft record memory --physical -- ./accesses 2>/dev/null
fast_graft view >records
graft export --to drmemtrace -o traces
graft export --to drmemtrace -o traces/
read_trace drmemtrace traces/* | cmp - <(awk '$3 != "time" { print $3, $4, $5 }' records)

# A `rep` instruction comes again for each round.
graft export --to champsim -o trace.champsim
graft export --to champsim -o trace.champsim.gz
zcat trace.champsim.gz | cmp trace.champsim -
read_trace champsim trace.champsim | awk '$1 != "fetch" || $2 != last { print } $1 == "fetch" { last = $2 }' >ours
tac records | awk '
    $3 ~ /load|store/ { print $3, $4 }
    $3 == "fetch" {
        kind = $7 == "ret" ? "return" : $7 == "call" ? "call" : $7 == "jmp" ? "jump" : $7 ~ /^j/ ? "branch" : "plain"
        if (kind ~ /call|jump/ && $8 !~ /^0x[0-9a-f]+$/) kind = "indirect-" kind
        print "fetch", $4, kind, kind == "branch" ? $8 == following : kind != "plain"
        following = $4
    }' | tac | cmp ours -

build_cases -pie
graft record memory --in cases -- ./cases threads 1000
graft export --to drmemtrace -o traces
expect_equal "$(find traces -type f | wc -l)" 4
graft export --to champsim -o one 2>&1 | has 'choose another with --thread'
thread=$(total graft.data '.threads[0].thread')
graft export --to champsim -o one --thread "$thread"
expect_equal $(($(wc -c <one) / 64)) "$(total graft.data '.threads[0].instructions')"

touch traces/notes.txt
expect_error 1 'left alone' graft export --to drmemtrace -o traces
expect_error 1 'never overwrites' graft export --to champsim -o cases --thread "$thread"
expect_error 1 'choose from drmemtrace, champsim' graft export --to pprof -o profile
