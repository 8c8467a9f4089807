#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -pie
counts_as_fdata 100000
sample timer.perf -- ./subject 30000000
graft record samples -o own.data --frequency 5000 -- ./subject 30000000 >/dev/null

# With the misjudged branches turned round, the division is in the hot part and the error is not.
expect_hot_path_first() {
    expect_same_run fast
    objdump -d -j .graft.text --disassemble=classify fast >hot
    has 'div ' hot
    not grep on_error hot
    nm fast | has ' t classify\.warm$'
}

strip subject -o stripped
for profile in timer.perf own.data; do
    graft optimize subject -o fast --profile $profile --json >summary
    expect_true "$(jq '.hot_share_moved' summary) > 0.99"
    expect_true "$(jq '.taken_branches_after / .taken_branches_before' summary) < 0.7"
    expect_hot_path_first
    not grep ' t classify\.cold$' <(nm fast) # what has no samples is not taken for cold
    graft optimize stripped -o fast-stripped --profile $profile >/dev/null
    expect_same_run fast-stripped
done

# Stacks tell where an indirect call goes.
objdump -d -j .graft.text --disassemble=dispatch fast | has 'cmp .*%r11'

# Samples of the rewrite serve the original, also once the rewrite has gone from where it ran.
cp fast deployed
sample again.perf -N -- ./deployed 30000000
rm deployed
graft optimize subject -o fast --profile again.perf >/dev/null
expect_hot_path_first
expect_error 1 'again.perf: has no samples in subject, nor in a rewrite' \
    graft optimize subject -o other --profile again.perf

printf 'no_lbr cpu-clock:\n1 classify 0 8\n1 dispatch 0 1\n1 main 0 1\n' >few.fdata
graft optimize subject -o fast --profile few.fdata 2>&1 | has 'samples are few: about 20% '
