#!/usr/bin/env bash
# labels: real
# musl, linked in, and as the library that is also the loader.
. "$(dirname "$0")/../lib/toolchain.sh"

cc=musl-gcc
check_build -static '__syscall_cp_asm'

build_tour -Wl,--dynamic-linker="$subjects/libc.so"
cp /lib/ld-musl-x86_64.so.1 "$subjects/libc.so"
expect_sign "interpreter: $subjects/libc.so"
check_program 'musl-gcc, shared'
