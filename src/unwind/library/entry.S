/* The entry points of libgraft that unwind their own caller. They are in assembly, so that they can take the caller's
 * registers before compiled code changes any. */

/* Builds a struct unwind_registers on the stack, and calls `function` with that as its fifth argument. */
.macro entry name, function
        .globl \name
        .type \name, @function
        .balign 32
\name:
        .cfi_startproc
        endbr64
        mov (%rsp), %rax
        lea 8(%rsp), %r8
        sub $152, %rsp
        .cfi_adjust_cfa_offset 152
        mov %rbx, 3 * 8(%rsp)
        mov %rbp, 6 * 8(%rsp)
        mov %r8, 7 * 8(%rsp)
        mov %r12, 12 * 8(%rsp)
        mov %r13, 13 * 8(%rsp)
        mov %r14, 14 * 8(%rsp)
        mov %r15, 15 * 8(%rsp)
        mov %rax, 16 * 8(%rsp)
        movq $(1 << 3 | 3 << 6 | 31 << 12), 17 * 8(%rsp) /* `known`: a bit for each register stored above */
        mov %rsp, %r8
        call \function
        add $152, %rsp
        .cfi_adjust_cfa_offset -152
        ret
        .cfi_endproc
        .size \name, . - \name
.endm

        .text
entry graft_unwind, unwind_caller
entry graft_unwind_detailed, unwind_in_detail

        .section .note.GNU-stack, "", @progbits
