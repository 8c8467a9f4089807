/* A virtual machine's built-in routines: one block in .text, with symbols but no unwind information. They call each
 * other directly, and the machine enters them by their offsets, in place or in a copy of the block. */
.macro builtin name
        .balign 32, 0xcc
        .type \name, @function
\name:
.endm

        .text
        .balign 64
        .globl builtins_start, builtins_end, builtin_offsets
        .hidden builtins_start, builtins_end, builtin_offsets
builtins_start:
builtin builtin_double
        lea (%rdi, %rdi), %rax
        add $0, %rax
        ret
        .size builtin_double, . - builtin_double

builtin builtin_quadruple
        call builtin_double
        mov %rax, %rdi
        jmp builtin_double
        .size builtin_quadruple, . - builtin_quadruple

/* Calls back, as for a garbage collection, which looks up the return address. */
builtin builtin_call_runtime
        push %rbp
        mov %rsp, %rbp
        call *%rsi
        pop %rbp
        ret
        .size builtin_call_runtime, . - builtin_call_runtime
builtins_end:

        .section .rodata
        .balign 4
builtin_offsets:
        .long builtin_double - builtins_start, builtin_quadruple - builtins_start
        .long builtin_call_runtime - builtins_start

        .section .note.GNU-stack, "", @progbits
