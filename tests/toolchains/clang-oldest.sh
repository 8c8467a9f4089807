#!/usr/bin/env bash
# labels: real long
# clang 8, and the oldest clang of Debian 12.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools clang-oldest
cc=$tools/clang-oldest/bin/clang cxx="$tools/clang-oldest/bin/clang++ --gcc-toolchain=/usr"
check_build '-fuse-ld=bfd' 'clang version 8\.'
check_build '-O0 -fPIE -pie -fuse-ld=gold -mretpoline' '__llvm_retpoline'

cc=clang-13 cxx=clang++-13
check_build '-O3 -fuse-ld=lld -static -fcf-protection' 'clang version 13\.'
