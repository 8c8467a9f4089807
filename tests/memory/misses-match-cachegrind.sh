#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

# Valgrind has no AVX-512, so libc would choose other string functions there.
export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW
head -c 400000 /usr/include/stb/stb_{image,truetype}.h >text

# compare COMMAND...
compare() {
    local instructions misses reads writes
    valgrind -q --tool=cachegrind --cache-sim=yes --I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64 \
        --cachegrind-out-file=cachegrind.out "$@" >expected 2>/dev/null
    read -r instructions misses reads writes < <(awk '$1 == "summary:" { print $2, $6 + $9, $6, $9 }' cachegrind.out)
    fast_graft record memory -- "$@" | cmp expected -
    fast_graft simulate --json >simulated
    echo "$1: cachegrind $instructions $misses; Graft $(jq -c '[.l1i.accesses, .l1d.misses]' simulated)"
    expect_near "$(jq .l1i.accesses simulated)" "$instructions" 1
    expect_near "$(jq .l1d.misses simulated)" "$misses" 3
    expect_near "$(jq .l1d.read_misses simulated)" "$reads" 3
    expect_near "$(jq .l1d.write_misses simulated)" "$writes" 3
    expect_equal "$(jq .lost simulated)" 0
    jq -r '[.functions[].module] | unique[]' simulated >modules
    has '/libc\.so' modules
    has '/ld-linux' modules
}

compare gzip -9 -c text
compare sort -S 8M --parallel=1 -k 2 text text text
