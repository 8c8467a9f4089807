#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

echo 'void _start(void) { for (;;); }' >start.c
for target in aarch64-linux-gnu i386-linux-gnu x86_64-linux-gnux32 powerpc64-linux-gnu; do
    clang --target="$target" -nostdlib -static -fuse-ld=lld start.c -o "$target"
    expect_file_refused "$target" 'is for another architecture'
done
