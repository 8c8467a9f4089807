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

    .section .note.GNU-stack, "", @progbits
