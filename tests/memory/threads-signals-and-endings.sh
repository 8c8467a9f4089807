#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

# expect_work REC STORES
expect_work() {
    expect_equal "$(figure "$1" work stores) lost $(total "$1" .lost)" "$2 lost 0"
}

# check_ways COMMAND...: its last word is the program.
check_ways() {
    local rounds=60000 signals
    "$@" threads $rounds
    expect_work graft.data $((3 * rounds))
    expect_equal "$(total graft.data '.threads | length')" 4
    fast_graft view | grep -F '  time ' | awk '{ print $4, $2 }' >moments
    sort -csn -k 1,1 moments
    # One after another, with the main thread first and last, the threads would make five stretches.
    expect_true "$(cut -d ' ' -f 2 moments | uniq | wc -l) > 5"
    rm -r graft.data

    signals=$("$@" signals $((10 * rounds)))
    expect_true "$signals > 3"
    expect_work graft.data $((10 * rounds))
    expect_equal "$(figure graft.data on_alarm stores) $(total graft.data .signals)" "$signals $signals"
    rm -r graft.data

    for way in fork:0:3 kill:137:1 crash:132:1; do
        IFS=: read -r name status times <<<"$way"
        expect_status "$status" "$@" "$name" $rounds
        expect_work graft.data $((times * rounds))
        rm -r graft.data
    done

    "$@" daemon $rounds
    wait_for test -e finished
    wait_for bash -c "! pgrep -f '^\./(cases|alone) daemon' >/dev/null"
    expect_work graft.data $((2 * rounds))
    rm -r graft.data finished
}

build_cases -pie
graft instrument memory cases -o alone
check_ways ./alone
check_ways graft record memory --in cases -- ./cases
build_cases -static
check_ways fast_graft record memory -- ./cases
