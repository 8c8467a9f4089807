/* Ways to land in the first five bytes of a function. Where old code does the landing, a patch there would be fatal. */
#include "../programs/functions.inc"

/* Keeps a function in place, so that its branches lead to old code. */
.macro stays
    call 9f
9:  add $8, %rsp
.endm

function loop_at_two
    xor %eax, %eax
.Lloop_head:
    add %rdi, %rax
    dec %rdi
    jg .Lloop_head
    ret
end loop_at_two

function enters_loop
    stays
    mov $100, %eax
    jmp .Lloop_head
end enters_loop

function has_middle
    xor %edi, %edi
.Lmiddle:
    lea 1000(%rdi), %eax
    ret
end has_middle

function jumps_to_middle
    add $7, %edi
    jmp .Lmiddle
end jumps_to_middle

function jumps_from_old_code
    stays
    jmp .Lmiddle
end jumps_from_old_code

function falls
    add %edi, %edi
end falls
packed_function fallen_into
    lea 2000(%rdi), %eax
    ret
end fallen_into

function skips_lock
    test $1, %edi
    jz 1f
    lock
1:  addq $3, total(%rip)
    mov total(%rip), %rax
    ret
end skips_lock

/* The first function is only a prefix for the second, so a patch on the second would become a `lock jmp`. */
function locked_add
    .byte 0xf0
end locked_add
packed_function plain_add
    add %rdi, total(%rip)
    mov total(%rip), %rax
    ret
end plain_add

/* The same inside one function, whose second entry is called. */
function locked_subtract
    lock
plain_subtract:
    sub %rdi, total(%rip)
    shr %edi
    jnz plain_subtract
    mov total(%rip), %rax
    ret
end locked_subtract

function calls_plain_subtract
    call plain_subtract
    ret
end calls_plain_subtract

/* The immediate of its first instruction is a jump, for those who come in at the second byte. */
function hides_jump
    .byte 0xb8
.Lhidden_jump:
    .byte 0xeb, .Lhidden_target - .Lhidden_jump - 2, 0, 0
    ret
end hides_jump

function has_hidden_landing
    xor %edi, %edi
.Lhidden_target:
    lea 3000(%rdi), %eax
    ret
end has_hidden_landing

function enters_hidden_jump
    jmp .Lhidden_jump
end enters_hidden_jump

/* Only a difference of labels leads to the second instruction. */
function label_at_two
    xor %eax, %eax
1:  inc %eax
    xor %ecx, %ecx
    dec %edi
    sets %cl
    lea differences(%rip), %rdx
    movsbq (%rdx,%rcx), %rcx
    lea 2f(%rip), %rdx
    add %rdx, %rcx
    jmp *%rcx
2:  ret
end label_at_two
    .pushsection .rodata
differences: .byte 1b - 2b, 0
    .popsection

/* The same, where the known label is the entry, and the sum passes through memory. */
function label_from_entry
    xor %eax, %eax
    inc %eax
    dec %edi
    js 1f
    lea label_from_entry(%rip), %rdx
    add $2, %rdx
    mov %rdx, -8(%rsp)
    jmp *-8(%rsp)
1:  ret
end label_from_entry

/* No padding is near its entry, but for a long `nop` that old code runs through. */
function far_before
    .fill 130, 1, 0xf8 /* clc */
    returns 0
end far_before
packed_function far_from_padding
    xor %eax, %eax
.Lfar_loop:
    .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    add %rdi, %rax
    dec %rdi
    jg .Lfar_loop
    .fill 130, 1, 0xf8
    ret
end far_from_padding

function enters_far_loop
    stays
    mov $100, %eax
    jmp .Lfar_loop
end enters_far_loop

    .data
    .p2align 3
total: .quad 0

cases loop_at_two, enters_loop, has_middle, jumps_to_middle, jumps_from_old_code, falls, fallen_into, skips_lock, \
    locked_add, plain_add, locked_subtract, calls_plain_subtract, has_hidden_landing, enters_hidden_jump, \
    label_at_two, label_from_entry, far_from_padding, enters_far_loop
