#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

# A region is exactly what the whole trace has from a function's entry to the return that matches it.
build_accesses gcc
graft record memory -o whole.data -- ./accesses
records() { fast_graft view "$1" | awk '$3 ~ /^(fetch|load|store|gap)$/ { $1 = $2 = ""; print }'; }
records whole.data | awk '
    $1 == "fetch" && has_returned { print "  gap code"; has_returned = 0 }
    $1 == "fetch" && !depth && $4 ~ /^(choose|descend).*\+0x0$/ { depth = 1 }
    depth || has_returned { print }
    depth && $5 == "call" { depth++ }
    depth && $5 == "ret" { has_returned = !--depth }' >expected
has descend expected
graft record memory --within '^choose' --within '^descend' -- ./accesses
records graft.data | cmp expected -
graft instrument memory accesses --within '^(choose|descend)' -o alone >/dev/null
GRAFT_OUTPUT=alone.data ./alone
records alone.data | cmp expected -
expect_equal "$(graft simulate --json --within '^(choose|descend)' -- ./accesses | jq .l1i.accesses)" \
    "$(grep -c fetch expected)"

graft export --to drmemtrace -o traces
python3.11 "$tests/lib/read_traces.py" drmemtrace traces/* | has "^window $(($(grep -c gap expected) - 1))\$"

# The window counts only the instructions of regions.
graft record memory --within '^(choose|descend)' --start-after 101 --stop-after 50 -- ./accesses
accesses_in graft.data | cmp - <(awk '(seen += $1 == "fetch") > 101 && seen <= 151 && $1 != "gap" {
    print $1, $2, $3 }' expected)

graft record memory --within '^absent$' -- ./accesses 2>&1 | has "within '.absent.' matches nothing"
graft record memory --within '^choose' --function-exclude choose -- ./accesses 2>&1 | has 'warning: --within'
expect_error 2 'within goes with' graft record counts --within run -- ./accesses
expect_error 2 'within goes with' graft simulate whole.data --within run

# expect_stores COUNT
expect_stores() {
    report_holds "[.functions[] | select(.name == \"inside\" or .name == \"outside\" or .name == \"main\") |
        [.name, .stores]] == [[\"inside\", $1]] and .lost == 0"
}

# With the C library traced, and without.
g++ -O2 -pthread -static "$here/regions.cc" -o static
g++ -O2 -pthread "$here/regions.cc" -o dynamic
ways=(tail recursion unwinding callback signals fork thread coroutine)
stores=$((20000 + 5 + 2 + 1 + 20002 + 2 + 20000 + 2))
fast_graft record memory --within ^region_ -- ./static "${ways[@]}"
expect_stores $stores
expect_true "$(figure graft.data __cxa_throw instructions) > 0"
fast_graft record memory --within ^region_ --in dynamic -- ./dynamic "${ways[@]}"
expect_stores $stores

expect_status 132 fast_graft record memory --within ^region_ --in dynamic -- ./dynamic recursion kill
expect_stores 6

# What is left out takes no room, and has no page markers.
graft record memory --within ^region_rec --in dynamic --max-size 4K --physical -- ./dynamic tail recursion tail
expect_stores 5
expect_true "$(fast_graft view | grep -c physical) <= 6"
fast_graft view | awk '$3 == "physical" { is_known[substr($4, 1, length($4) - 3)] = 1 }
    $3 ~ /^(fetch|load|store)$/ && !is_known[substr($4, 1, length($4) - 3)] { print; exit 1 }'
