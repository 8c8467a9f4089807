#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# of_function FUNCTION FILTER
of_function() {
    graft report --json --blocks | jq -c --arg name "$1" ".functions[] | select(.name == \$name) | $2"
}

gcc -O2 -pthread "$here/contention.c" -o subject
graft instrument counts subject -o counting --exact

./counting threads
expect_recorded graft.data work=2000000 work_rounds=4
expect_equal "$(of_function work_rounds '[.indirect_targets[].count] | add')" 2000000
expect_equal "$(of_function work_rounds '[.blocks[].count] | unique')" '[4,2000000]'

rm -r graft.data
./counting jumps
expect_equal "$(of_function fault_in_second_block '[.blocks[].count]')" '[1000,1000,0,0]'

progress() { od -An -td8 progress; }
has_progressed() { [[ -s progress ]] && (($(progress) > 1000)); }
for _ in 1 2 3; do
    rm -rf graft.data progress
    ./counting kill &
    wait_for has_progressed
    kill -KILL $!
    expect_status 137 wait $!
    ahead=$(($(figure graft.data work calls) - $(progress))) # the kill may fall between the call and its note
    expect_true "$ahead == 0 || $ahead == 1"
done
