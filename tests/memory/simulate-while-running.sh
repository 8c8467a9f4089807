#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_accesses gcc
export TMPDIR=$PWD/tmp
mkdir tmp
graft simulate --json --l1d 4K,2,64 -- ./accesses >live.json
expect_equal "$(echo ./* tmp/*)" "./accesses ./live.json ./tmp tmp/*"
graft record memory -- ./accesses
graft simulate --json --l1d 4K,2,64 | cmp live.json -
expect_equal "$(jq '[.functions[].l1d_misses] | add' live.json)" "$(jq .l1d.misses live.json)"

build_cases -pie
fast_graft simulate --json --l1d 4K,2,64 --in cases -- ./cases threads 200000 >live.json
expect_equal "$(jq -r '.functions[0].name, (.lines[0] | "\(.line):\(.file)")' live.json | xargs)" \
    "work $(grep -n 'cells\[i \* i' "$here/traced_cases.c" | cut -d : -f 1):$here/traced_cases.c"
expect_status 1 graft simulate --in cases -- ./cases crash 10 | has L1D
