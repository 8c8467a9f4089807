#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

grep -qw avx /proc/cpuinfo || skip 'the processor has no AVX'

check_input() {
    code_of runs_round | has 'vmovdqu.*%ymm15'
}

check_rewritten() {
    expect_counted "$2" 'calls == 2048' runs_round
}

hard_assembly_case "$here/machine_state.S" -DWIDE
