#!/usr/bin/env bash
# labels: real long
# The newest clang and lld of Debian 12, and the newest clang of conda-forge.
. "$(dirname "$0")/../lib/toolchain.sh"

cc=clang-22 cxx=clang++-22
check_build '-O3 -flto=thin -fuse-ld=lld -Wl,-z,pack-relative-relocs' 'Linker: .*LLD 22'
check_build '-fuse-ld=lld -fsanitize=kcfi -mharden-sls=all -fzero-call-used-regs=used-gpr' '__cfi_'

# With this code model, the original does not catch its own exceptions.
cxx=
check_build '-fuse-ld=lld -mcmodel=large -fno-pie -no-pie' '\.ltext'

need_tools clang-newest
cc=$tools/clang-newest/bin/clang cxx="$tools/clang-newest/bin/clang++ -Wl,--enable-new-dtags"
check_build '-O3 -fcf-protection -fstack-protector-strong' 'clang version 23\.'
check_build '-Os --ld-path=/usr/bin/ld.lld-22 -mspeculative-load-hardening -static-libstdc++' 'sar +.0x3f'
