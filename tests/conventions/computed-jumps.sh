#!/usr/bin/env bash
# A jump whose table has a form that Graft does not know may land anywhere, also next to where training saw it land.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >jumps.S <<'END'
#include "functions.inc"
.macro falls_through name
function \name
    xor %eax, %eax
    and $7, %edi
    cmp $3, %edi
    cmovb %eax, %edi
    jump_\name
.L\name:
    .rept 8
    inc %eax
    .endr
    ret
end \name
.endm

.macro jump_by_wide_offsets
    lea wide(%rip), %rdx
    add (%rdx,%rdi,8), %rdx
    jmp *%rdx
.endm

/* No instruction takes the table's address, and the sum is made in another block than the jump. */
.macro jump_by_hidden_offsets
    mov hidden_pointer(%rip), %rdx
    movswq (%rdx,%rdi,2), %rcx
    lea (%rdx,%rcx), %rcx
    jmp 1f
1:  mov %rcx, %rsi
    jmp *%rsi
.endm

falls_through by_wide_offsets
falls_through by_hidden_offsets

/* The function's first bytes read as offsets that lead into it. */
function looks_like_table
    add $0, %al
    add %al, (%rax)
    ret
end looks_like_table

    .section .rodata
    .p2align 3
wide:
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    .quad .Lby_wide_offsets + 2 * \i - wide
    .endr
hidden:
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    .short .Lby_hidden_offsets + 2 * \i - hidden
    .endr
    .data
    .p2align 3
hidden_pointer: .quad hidden
    .text
function takes_its_address
    lea looks_like_table(%rip), %rax
    returns 1
end takes_its_address
cases by_wide_offsets, by_hidden_offsets, takes_its_address
END
gcc -O2 -I"$programs" jumps.S "$programs/call_cases.c" -nostartfiles -fno-stack-protector -Wl,--no-as-needed -o named
strip -o subject named
expect_rewrites_alike ./subject
has '^0:8 8 8 5 4 3 2 1$' expected
has '^1:8 8 8 5 4 3 2 1$' expected
address=$(nm named | awk '$3 == "looks_like_table" { print "0x" $1 }')
objdump -d --start-address="$address" --stop-address=$((address + 5)) shuffled | has 'jmp .*<sub_'
