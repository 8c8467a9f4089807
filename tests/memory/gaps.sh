#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_cases -static
fast_graft record memory -- ./cases other-code 0
few=$(total graft.data .gaps)
expect_true "$few < 5"
fast_graft record memory -- ./cases other-code 50
expect_equal "$(total graft.data .gaps)" $((few + 2 * 50)) # generated code, and the vDSO
graft view | grep -B 2 'gap code' | has 'run_other_code.*call'

grep -qw avx2 /proc/cpuinfo || skip "no AVX2"
fast_graft record memory -- ./cases masks 50
expect_equal "$(graft view | grep -A 1 ' use_masks+' | grep -c 'gap accesses')" $((2 * 50))
