/* Leaf functions without unwind information. Each counts its argument down. */

.macro function name
    .globl \name
    .type \name, @function
\name:
.endm

.macro count_down
1:  dec %rdi
    jnz 1b
.endm

/* It leaves rbp alone, so the frame pointer would lead past its caller. */
function frameless
    count_down
    ret
    .size frameless, . - frameless

/* It changes rbp, which its caller's stack frame needs, and has a false return address on top of its stack. */
function saves_registers
    push %rbx
    push %rbp
    sub $24, %rsp
    mov %r12, 8(%rsp)
    mov decoy(%rip), %rbp
    mov %rbp, (%rsp)
    xor %r12d, %r12d
    count_down
    mov 8(%rsp), %r12
    add $24, %rsp
    pop %rbp
    pop %rbx
    ret
    .size saves_registers, . - saves_registers

/* Its way out cannot be followed, but its way in can. */
function leaves_by_register
    push %rbp
    lea 2f(%rip), %rbp
    count_down
    jmp *%rbp
2:  pop %rbp
    ret
    .size leaves_by_register, . - leaves_by_register

/* Neither can, so nothing tells how large its stack frame is. */
function opaque
    push decoy(%rip)
    lea 1f(%rip), %rax
    lea 2f(%rip), %rdx
    jmp *%rax
    count_down
    jmp *%rdx
2:  pop %rax
    ret
    .size opaque, . - opaque

/* Only its first two instructions tell that it has a frame pointer. */
function keeps_frame_pointer
    push %rbp
    mov %rsp, %rbp
    and $-64, %rsp
    lea 2f(%rip), %rdx
    count_down
    jmp *%rdx
2:  leave
    ret
    .size keeps_frame_pointer, . - keeps_frame_pointer

function passes_on_stack
    push %rbp
    mov %rsp, %rbp
    push $0
    push $0
    call moves_return_address
    leave
    ret
    .size passes_on_stack, . - passes_on_stack

/* It moves its return address to drop its arguments, as V8's built-in functions do. */
function moves_return_address
    push %rbp
    mov %rsp, %rbp
    lea 32(%rbp), %r11
    count_down
    leave
    pop %rcx
    mov %r11, %rsp
    push %rcx
    ret
    .size moves_return_address, . - moves_return_address

    .section .note.GNU-stack, "", @progbits
