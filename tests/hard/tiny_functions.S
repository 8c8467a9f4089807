/* Functions that are too short for a jump, with other functions or constants right behind them. */
#include "../programs/functions.inc"

function calls_directly
    mov %rdi, %rax
    call one_byte
    call two_bytes
    call three_bytes
    call four_bytes
    call last_byte
    ret
end calls_directly

function calls_through_pointers
    mov %rdi, %rax
    .irp name, one_byte, two_bytes, last_byte
    lea \name(%rip), %rcx
    call *%rcx
    .endr
    ret
end calls_through_pointers

    .fill 20, 1, 0xcc /* room for the long jumps that short ones lead to */

function one_byte
    ret
end one_byte
packed_function two_bytes
    cwtl
    ret
end two_bytes
packed_function three_bytes
    mov %edi, %eax
    ret
end three_bytes
packed_function four_bytes
    lea 4(%rdi), %eax
    ret
end four_bytes
packed_function last_byte
    ret
end last_byte
packed_function with_padding
    mov %edi, %eax
    ret
end with_padding

/* Each constant looks like padding. It lies behind its function's FDE, or inside it. */
.macro before_constant name, is_inside
function \name
    mov %edi, %eax
    ret
    .ifeq \is_inside
end \name
    .endif
\name\()_constant:
    .long 0x90cc90cc
    .if \is_inside
end \name
    .endif
.endm
    before_constant read_outside, 0
    before_constant read_inside, 1
    before_constant compared, 1
    before_constant loaded_far, 0

/* Only the function's own address leads to this one. */
function before_unnamed
    mov %edi, %eax
    ret
    .long 0x04030201
end before_unnamed

function reads_constants
    mov read_outside_constant(%rip), %esi
    lea read_inside_constant(%rip), %rax
    add (%rax), %esi
    lea before_unnamed(%rip), %rax
    add 3(%rax), %esi
#ifdef __PIC__
    mov loaded_far_constant(%rip), %eax
    cmpl $0x90cc90cc, compared_constant(%rip)
#else
    movabs loaded_far_constant, %eax
    cmpl $0x90cc90cc, compared_constant
#endif
    sete %cl
    add %cl, %al
    add %rsi, %rax
    ret
end reads_constants

cases calls_directly, calls_through_pointers, three_bytes, four_bytes, with_padding, read_outside, read_inside, \
    compared, loaded_far, before_unnamed, reads_constants
