#!/usr/bin/env bash
# Each access to a block is counted for its allocation site, whichever function of the allocator made it.
. "$(dirname "$0")/../lib/data.sh"

build_data_cases cases -O2
objdump -d --disassemble=by_tail_call cases | has 'jmp.*malloc'
check_allocators --in cases -- ./cases
check_allocators --in cases --in "$(gcc -print-file-name=libc.so.6)" -- ./cases

# A block from before the window is still known.
by_data --in cases --start-after 2000000 -- ./cases late
expect_bytes by_early heap 8192 4096
