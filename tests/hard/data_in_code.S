/* Tables and strings among the instructions, as in hand-written cryptography. */
#include "../programs/functions.inc"

/* Hashes the bytes between two labels. */
.macro hash first, last
    lea \first(%rip), %rsi
    mov $\last - \first, %ecx
    call hash_bytes
.endm

function hash_bytes
1:  imul $31, %rdi, %rdi
    movzbl (%rsi), %eax
    add %rax, %rdi
    inc %rsi
    dec %ecx
    jnz 1b
    mov %rdi, %rax
    ret
end hash_bytes

/* Its data is no valid code. */
function jumps_over_data
    hash inner_data, inner_data_end
    jmp 1f
inner_data:
    .byte 0x06, 0x07, 0x0e, 0xff, 0xff, 0xe8, 0x0f
inner_data_end:
1:  inc %rax
    ret
end jumps_over_data

/* Read as code, its string runs on into the table behind the function. */
function ends_with_string
    hash first_table, first_table_end
    ret
    .ascii "SPRY"
end ends_with_string
first_table:
    .long 0x03020150, 0x07060504, 0x0b0a0908, 0xc3c3c3c3
first_table_end:

/* Read as code, these are a branch and a call to the middle of a table. */
function ends_with_branches
    hash second_table, second_table_end
    ret
    .byte 0x72, 10
    .quad 0x18e8
    .byte 0xc3
end ends_with_branches
second_table:
    .fill 40, 1, 0x50
    .byte 0xc3
second_table_end:

/* Read as code, these are a call and a load that no copy could repeat. */
function ends_with_wild_call
    returns 3
    .byte 0xe8
    .long -0x20000000
    .byte 0xc3
end ends_with_wild_call

function ends_with_wild_load
    returns 4
    .byte 0x8b, 0x05
    .long -0x7fffffff
    .byte 0xc3
end ends_with_wild_load

/* A table of offsets in the middle of the function that jumps through it. */
function holds_jump_table
    and $1, %edi
    lea inner_table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
inner_table:
    .long 1f - inner_table, 2f - inner_table
inner_table_end:
1:  returns 1
2:  hash inner_table, inner_table_end
    ret
end holds_jump_table

/* Its first instruction doubles as a constant. */
function is_own_constant
    mov $0x11223344, %ecx
#ifdef __PIC__
    mov is_own_constant(%rip), %eax
#else
    mov is_own_constant, %eax
#endif
    ret
end is_own_constant

function reads_exported
    hash exported_start, exported_end
    ret
end reads_exported

/* An exported symbol with no type may be data. */
    .p2align 4
    .globl exported_table
exported_table:
exported_start:
    .byte 0x50, 0x51, 0x52, 0x53, 0x54, 0x55, 0x56, 0xc3
exported_end:

cases jumps_over_data, ends_with_string, ends_with_branches, holds_jump_table, is_own_constant, reads_exported, \
      ends_with_wild_call, ends_with_wild_load
