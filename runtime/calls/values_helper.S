/* The helper that records a function's arguments or its result. values.h tells how. */
#include "../slow_path.inc"

        .text

slow_path graft_values_slow_path, record_values_slowly, values_would_be_lost

/* Argument: the word of the probe whose event comes next. Saves a struct pushed_values, and preserves all registers
 * and flags. The direction flag may be set, so the fast path uses no string instruction. */
function graft_trace_values
        save %rax
        lahf
        seto %al
        .irp register, %r11, %r10
        save \register
        .endr
        save 16(%rsp)
        mov %rax, 24(%rsp)
        .irp register, %r9, %r8, %rcx, %rdx, %rsi, %rdi
        save \register
        .endr
        mov %rsp, %rdi
        call record_values
        test %al, %al
        jnz 1f
        call graft_values_slow_path
1:      mov 72(%rsp), %eax
        add $127, %al
        sahf
        .irp register, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %rax, %r10, %r11
        load \register
        .endr
        lea 8(%rsp), %rsp
        .cfi_adjust_cfa_offset -8
        ret
end_function graft_trace_values

        .section .note.GNU-stack, "", @progbits
