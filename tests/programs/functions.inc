/* Macros for the programs in assembly. Their symbols are local, so that calls are direct in a library too. */

/* With no alignment, for code that must lie right behind what comes before. */
.macro packed_function name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro function name
    .p2align 4
    packed_function \name
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro save register
    push \register
    .cfi_adjust_cfa_offset 8
.endm

.macro restore register
    pop \register
    .cfi_adjust_cfa_offset -8
.endm

.macro returns value
    mov $\value, %eax
    ret
.endm

/* The functions that call_cases.c calls. */
.macro cases names:vararg
    .section .data.rel.ro, "aw"
    .p2align 3
    .globl listed_cases
    .hidden listed_cases
listed_cases:
    .quad \names, 0
.endm

    .section .note.GNU-stack, "", @progbits
    .text
