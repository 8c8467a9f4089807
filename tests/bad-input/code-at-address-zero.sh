#!/usr/bin/env bash
# A null pointer reads as address zero, which here is an instruction. It must still end a table of pointers.
. "$(dirname "$0")/../lib/harness.sh"

cat >library.s <<'END'
        .type first, @function
first:  ret
        .size first, . - first
dispatch:
        .cfi_startproc
        call first
        lea table(%rip), %rax
        jmp *(%rax,%rdi,8)
        .cfi_endproc
        .data
table:  .quad 0
END
echo 'SECTIONS { .text 0 : { *(.text) } }' >layout.ld
gcc -shared -nostdlib -Wl,-T,layout.ld,-z,noexecstack,--build-id=none library.s -o library.so
nm library.so | has '^0+ t first'
timeout 60 "$build/graft-sanitized" inspect library.so | has 'dispatch'
