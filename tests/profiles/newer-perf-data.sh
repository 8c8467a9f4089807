#!/usr/bin/env bash
# An event counts on every kind of core, and a deferred call chain reaches the samples that wait for it.
. "$(dirname "$0")/../lib/harness.sh"

echo 'void callee(void) {} int main(void) { callee(); return 0; }' | gcc -no-pie -x c - -o subject
read -ra addresses < <(nm subject | awk '{ at[$3] = $1 } END { print at["main"], at["callee"] }')

stacks_of() {
    python3.11 "$here/newer_perf_data.py" "$1" "$PWD/subject" "${addresses[@]}" >perf.data
    graft export perf.data --to folded -o folded
    LC_ALL=C sort folded | paste -sd ,
}

expect_equal "$(stacks_of named)" 'main;callee 5'
expect_equal "$(stacks_of nameless)" 'main;callee 3'
expect_equal "$(stacks_of two-nameless)" 'main;callee 3'
expect_equal "$(stacks_of deferred)" '[cut stack];[kernel] 1,main;[kernel] 1,main;callee;[kernel] 2'
