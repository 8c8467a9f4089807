#!/usr/bin/env bash
# An upgrade is not blocked by a command that runs, and each later command gets the new file and one warning.
. "$(dirname "$0")/../lib/running.sh"

for refusal in "" 1; do
    export GRAFT_NO_NAMESPACES=$refusal
    bundle_witness
    touch app/witness
    expect_quietly "optimized $PWD/app/witness" ./graft run fast -- app/witness

    mkfifo started upgraded
    ./graft run fast -- sh -c 'app/witness; echo >started; cat upgraded; app/witness' >during &
    cat started
    build_witness app/next -O1
    mv app/next app/witness
    : >upgraded
    wait $!
    rm started upgraded
    expect_equal "$(cut -d ' ' -f 1 during | xargs)" "optimized stock"

    ./graft run fast -- app/witness >out 2>err
    has '^stock' out
    has 'witness: has changed.*graft refresh' err
    expect_equal "$(wc -l <err)" 1
done

# Through the loader, the command itself may upgrade the file.
bundle_witness
build_witness app/next -O1
expect_quietly "stock $PWD/app/witness" ./graft run fast -- sh -c 'mv app/next app/witness && app/witness'
