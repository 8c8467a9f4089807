/* The way into every slow path. The program's stack may have little room, so the work is done on a private one.
 *
 * All signals are blocked before the switch and unblocked after the switch back. No handler of the program therefore
 * runs on a private stack, sees one in its context, or leaves one claimed by a longjmp; and no fork happens there. */
#include "helpers.inc"

#include <asm/unistd.h>

#define SIG_SETMASK 2

#define FIRST_ARGUMENT -8(%rbp)
#define SECOND_ARGUMENT -16(%rbp)
#define WORK -24(%rbp)
#define MASK -32(%rbp)

.macro load_arguments
        mov FIRST_ARGUMENT, %rdi
        mov SECOND_ARGUMENT, %rsi
.endm

.macro load_memory register
        lea graft_config(%rip), \register
        add CONFIG_MEMORY(\register), \register
.endm

/* Exchanges MASK and the thread's mask of blocked signals. The kernel reads the new one before it writes the old. */
.macro prepare_to_swap_mask
        mov $__NR_rt_sigprocmask, %eax
        mov $SIG_SETMASK, %edi
        lea MASK, %rsi
        mov %rsi, %rdx
        mov $8, %r10d
.endm

        .text

.macro open_frame
        save %rbp
        .cfi_offset %rbp, -16
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        push %rdi
        push %rsi
        push %rdx
.endm

/* Called as C is; runtime.h describes it. */
function graft_call_aside
        open_frame
        jmp .Lblock_signals
end_function graft_call_aside

/* Called as C is, with two arguments, which it passes on to the three functions that runtime.h asks of each kind. */
function graft_slow_path
        lea take_slow_path(%rip), %rdx
        open_frame
        call try_without_system_calls
        test %al, %al
        jnz .Lleave

.Lblock_signals:
        call slow_path_is_forbidden
        test %al, %al
        jnz .Lcannot_block_signals
        call own_call_mark
        mov %rax, %r8
        push $-1
        prepare_to_swap_mask
        movw $__NR_rt_sigprocmask + 1, (%r8)
        syscall
        movw $0, (%r8)
        test %rax, %rax
        jnz .Lcannot_block_signals

        load_memory %r8
.Ltry_all_stacks:
        xor %edx, %edx
.Ltry_stack:
        mov $1, %al
        xchg %al, GATE_STACK_LOCKS(%r8, %rdx)
        test %al, %al
        jz .Lhas_stack
        inc %edx
        cmp $PRIVATE_STACK_COUNT, %edx
        jb .Ltry_stack
        mov $__NR_sched_yield, %eax
        syscall
        jmp .Ltry_all_stacks

.Lhas_stack:
        /* The stack opens with a struct private_stack_top. */
        imul $PRIVATE_STACK_SIZE, %edx, %eax
        lea RUNTIME_STACKS_OFFSET + PRIVATE_STACK_SIZE - PRIVATE_STACK_TOP_SIZE(%r8, %rax), %rcx
        lea GATE_STACK_LOCKS(%r8, %rdx), %rdx
        movabs $PRIVATE_STACK_MAGIC, %rax
        mov %rax, (%rcx)
        mov %rbp, 8(%rcx)
        movq $0, 16(%rcx)
        mov %rcx, %rsp
        push %rdx
        .irp register, %r15, %r14, %r13, %r12, (%rbp), %rbx
        pushq \register
        .endr
        load_arguments
        mov %rsp, %rdx
        call *WORK
        add $48, %rsp
        pop %rdx
        mov %rsp, %rcx
        lea MASK, %rsp
        movq $0, (%rcx)
        movb $0, (%rdx)

        prepare_to_swap_mask
        syscall
.Lleave:
        .cfi_remember_state
        leave
        .cfi_def_cfa %rsp, 8
        .cfi_restore %rbp
        ret
        .cfi_restore_state

.Lcannot_block_signals:
        load_arguments
        call do_without_slow_path
        jmp .Lleave
end_function graft_slow_path

        .section .note.GNU-stack, "", @progbits
