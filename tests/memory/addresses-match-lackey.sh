#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

# Lackey fetches a `rep` instruction for each round, and has one record for a read-modify-write.
lackey_accesses() {
    valgrind -q --tool=lackey --trace-mem=yes --basic-counts=no --vex-iropt-level=0 --log-fd=1 ./accesses |
        awk -F '[ ,]+' '
            { kind = $(NF - 2); place = $(NF - 1); sub(/^0+/, "", place); place = "0x" place " " $NF }
            kind == "I" && place != fetched { print "fetch", fetched = place }
            kind ~ /[LM]/ { print "load", place }
            kind ~ /[SM]/ { print "store", place }'
}

for compiler in gcc clang; do
    build_accesses $compiler
    lackey_accesses >expected
    expect_true "$(wc -l <expected) > 100000"
    graft record memory -- ./accesses
    accesses_in graft.data | diff expected - | head -n 20
    expect_equal "$(total graft.data '.gaps + .access_gaps + .lost')" 0
    for kind in instructions:fetch loads:load stores:store; do
        expect_equal "$(total graft.data ".${kind%:*}")" "$(grep -c "^${kind#*:}" expected)"
    done

    strip accesses
    graft instrument memory accesses -o alone
    GRAFT_OUTPUT=$compiler.data ./alone
    accesses_in $compiler.data | cmp expected -
    graft merge $compiler.data -o packed.data
    accesses_in packed.data | cmp expected -
    expect_true "$(cat packed.data/*.trace | wc -c) < $(cat $compiler.data/*.trace | wc -c) / 3"
done
