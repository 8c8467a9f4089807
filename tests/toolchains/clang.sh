#!/usr/bin/env bash
# labels: real
# Debian's usual clang, with each linker, and with its flags for hardening and code models.
. "$(dirname "$0")/../lib/toolchain.sh"

cc=clang cxx=clang++
check_build '-fuse-ld=lld -Wl,--icf=all -ffunction-sections' 'Linker: .*LLD'
is_whole_matrix || exit 0

check_build '-stdlib=libc++ -O3 -fuse-ld=mold' 'mold [0-9]' 'libc\+\+abi|libunwind'
check_build '-Oz -fuse-ld=gold -static' 'gold-version'
check_build '-fuse-ld=lld -mretpoline -Wl,-z,retpolineplt' '__llvm_retpoline'
check_build '-mspeculative-load-hardening' 'sar +.0x3f'
check_build -mlvi-hardening '__llvm_lvi_thunk'
check_build '-fuse-ld=lld -flto -fvisibility=hidden -fsanitize=cfi -fno-sanitize-ignorelist' 'ud1'
check_build '-fsanitize=safe-stack -fstack-clash-protection' '__safestack'
check_build '-mcmodel=large -fPIC -fuse-ld=lld' 'movabs'
check_build '-fbasic-block-sections=all -fuse-ld=lld -Wl,--shuffle-sections=*=1' '__part\.'
check_build '-fxray-instrument -fxray-instruction-threshold=1' 'xray_instr_map'
