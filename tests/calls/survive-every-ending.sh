#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

ulimit -c 0
build_traced gcc "$programs/endings.c"
for ending in _exit:7 abort:134 crash:139 kill:137; do
    for rounds in 10 5000 30000; do # within the first page, and in each half of a buffer that was used before
        expect_status "${ending#*:}" trace "${ending%:*}" $rounds
        expect_counts work=$rounds end=1 never_reached=0
    done
    graft view | tail -n 3 | has '} end \(unfinished\)'
done

has_flushed() { [[ -n $(find . -name "*.calls" -size +200k) ]]; }

# A kill from outside comes at any instruction, also within a flush.
for _ in {1..5}; do
    rm -rf graft.data
    ./traced return 1000000000 &
    wait_for has_flushed
    kill -KILL $!
    expect_status 137 wait $!
    report_holds '.lost == 0 and (.tree | map(select(.name == "work")) | length == 1 and .[0].calls > 8000)' --tree
done
