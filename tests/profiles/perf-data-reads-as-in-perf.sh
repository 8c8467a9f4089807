#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -fno-omit-frame-pointer

# expect_same_samples FILE: two processes, each at its own address.
expect_same_samples() {
    for name in classify dispatch on_usual; do
        count=$(perf script -G -i "$1" -F ip,sym | grep -c " $name\$")
        expect_true "$count > 5"
        expect_equal "$1 $name $(figure "$1" $name self_samples)" "$1 $name $count"
    done
}
command=(sh -c './subject 3000000 & ./subject 3000000; wait')

sample plain -- "${command[@]}"
sample compressed -z -- "${command[@]}"
sample with-ids --buildid-mmap -g -- "${command[@]}"
sample unwound --call-graph dwarf,512 -z -- "${command[@]}"
perf record -q -e cpu-clock:u -F 5000 -o - -- sh -c './subject 6000000 >/dev/null' >piped
for file in plain compressed with-ids unwound piped; do expect_same_samples $file; done
expect_equal "$(graft report plain --by process --json | jq '[.. | objects | select(.process?).process] | unique | length > 1')" true
graft export unwound --to folded -o folded
has ';main;classify;on_usual [0-9]+$' folded

# Of several events, the first counts.
perf record -q -e cpu-clock:u,task-clock:u -F 5000 -o two -- ./subject 3000000 >/dev/null
expect_equal "$(figure two classify self_samples)" "$(perf script -i two -F event,ip,sym | grep -c 'cpu-clock.* classify$')"

graft merge plain compressed -o both
expect_equal "$(figure both classify self_samples)" \
    $(($(figure plain classify self_samples) + $(figure compressed classify self_samples)))

# The file has been built anew since, but perf kept the old one.
before=$(figure plain classify self_samples)
build_subject -O1
expect_equal "$(figure plain classify self_samples)" "$before"
