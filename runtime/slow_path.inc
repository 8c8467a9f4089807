/* Macros that define the way into a slow path; slow_path.h lists the steps. The program's stack may have little
 * room, so the work is done on a private one.
 *
 * All signals are blocked before the switch and unblocked after the switch back. No handler of the program therefore
 * runs on a private stack, sees one in its context, or leaves one claimed by a longjmp; and no fork happens there.
 *
 * Every word on the program's stack counts. OCaml's fibers leave 240 bytes. The red zone takes 128 of them, and the
 * helper for calls, with the 40 bytes that are used here, takes the rest. Only a process that is losing records
 * takes more. */
#include "helpers.inc"

#include <asm/unistd.h>

#define SIG_SETMASK 2

/* The bytes between rsp and what the helper has pushed: the signal mask, r11, r10, the flags and the return address. */
#define SLOW_PATH_DEPTH 40

/* Loads the address of the module's writable memory, which opens with struct gate_page. Changes the flags. */
.macro load_memory register
        lea graft_config(%rip), \register
        add CONFIG_MEMORY(\register), \register
.endm

/* Loads the registers for an rt_sigprocmask that exchanges the top stack word with the thread's signal mask. One
 * word serves for both, since the kernel reads before it writes. */
.macro prepare_to_swap_mask
        mov $__NR_rt_sigprocmask, %eax
        mov $SIG_SETMASK, %edi
        mov %rsp, %rsi
        mov %rsp, %rdx
        mov $8, %r10d
.endm

/* Blocks all signals and pushes the old mask, with the system call marked in the tally. Leaves zero in rdi on
 * success. Changes rax, rcx, rdx, rsi, r10 and r11. */
.macro block_signals
        call own_breadcrumb
        mov %rax, %rcx
        save $-1
        prepare_to_swap_mask
        movw $__NR_rt_sigprocmask + 1, (%rcx)
        syscall
        mov %rax, %rdi
        load_memory %rax
        mov GATE_BREADCRUMB(%rax), %rax
        test %rax, %rax
        jz .Lhas_no_breadcrumb\@
        movw $0, (%rax)
.Lhas_no_breadcrumb\@:
.endm

/* Locks a free private stack, yielding the CPU until there is one. Leaves the address of its struct
 * private_stack_top in rcx, and that of its lock in rdx. Changes rax, rsi and r11. */
.macro claim_private_stack
        load_memory %rsi
.Ltry_all\@:
        xor %edx, %edx
.Ltry_one\@:
        mov $1, %al
        xchg %al, GATE_STACK_LOCKS(%rsi, %rdx)
        test %al, %al
        jz .Lclaimed\@
        inc %edx
        cmp $PRIVATE_STACK_COUNT, %edx
        jb .Ltry_one\@
        mov $__NR_sched_yield, %eax
        syscall
        jmp .Ltry_all\@
.Lclaimed\@:
        imul $PRIVATE_STACK_SIZE, %edx, %eax
        lea RUNTIME_STACKS_OFFSET + PRIVATE_STACK_SIZE - PRIVATE_STACK_TOP_SIZE(%rsi, %rax), %rcx
        lea GATE_STACK_LOCKS(%rsi, %rdx), %rdx
.endm

/* Calls work(pushed, registers) on a private stack, and frees that again. From the top down, the stack holds a
 * struct private_stack_top, the address of its lock, and a struct program_registers. Meanwhile r15 holds the
 * program's stack pointer, so that debuggers can unwind. */
.macro call_on_private_stack work
        claim_private_stack
        movabs $PRIVATE_STACK_MAGIC, %rax
        mov %rax, (%rcx)
        mov %rsp, 8(%rcx)
        movq $0, 16(%rcx)
        mov %rsp, %rdi
        .cfi_def_cfa_register %rdi
        mov %rcx, %rsp
        .irp register, %rdx, %r9, %r8, %r15, %r14, %r13, %r12, %rbp, %rbx
        push \register
        .endr
        mov %rdi, %r15
        .cfi_def_cfa_register %r15
        .cfi_undefined %r15
        add $SLOW_PATH_DEPTH, %rdi
        mov %rsp, %rsi
        call \work
        mov %r15, %rdi
        .cfi_def_cfa_register %rdi
        add $40, %rsp
        .irp register, %r15, %r8, %r9, %rdx
        pop \register
        .endr
        .cfi_restore %r15
        mov %rsp, %rcx
        mov %rdi, %rsp
        .cfi_def_cfa_register %rsp
        movq $0, (%rcx)
        movb $0, (%rdx)
.endm

/* Calls work(pushed) on the program's stack, and preserves r8 and r9. The signal mask must not be on the stack. */
.macro call_on_program_stack work
        lea SLOW_PATH_DEPTH - 8(%rsp), %rdi
        save %r8
        save %r9
        call \work
        load %r9
        load %r8
.endm

/* Defines a function that runs a slow path. `work`, and the optional `quick_try` and `fallback`, have the roles that
 * slow_path.h gives to take_slow_path, try_without_system_calls and do_without_slow_path.
 *
 * A helper calls the function with no arguments; the C code gets the address of what the helper has pushed. It
 * changes rax, rcx, rdx, rsi and rdi, and preserves all other registers and the flags. */
.macro slow_path name, work, quick_try, fallback
function \name
        save_flags_and_stop_stepping
        cld
        save %r10
        save %r11
        .ifnb \quick_try
        load_memory %rax
        cmpq $CONTROL_STAGE_OFF, RUNTIME_PRIVATE_OFFSET(%rax)
        je .Lquick_try\@
        cmpb $0, GATE_HAS_FAILED_STREAM(%rax)
        je .Lno_quick_try\@
.Lquick_try\@:
        call_on_program_stack \quick_try
        test %al, %al
        jnz .Lleave\@
.Lno_quick_try\@:
        .endif
        load_memory %rax
        mov RUNTIME_PRIVATE_OFFSET + STATE_FILTERS(%rax), %rax
        test %rax, %rax
        jz .Lis_allowed\@
        cmpb $0, FILTERS_FORBID_SLOW_PATH(%rax)
        jne .Lis_forbidden\@
.Lis_allowed\@:
        block_signals
        test %rdi, %rdi
        jnz .Ldrop_mask\@
        call_on_private_stack \work
        prepare_to_swap_mask
        syscall
        xor %edi, %edi
.Ldrop_mask\@:
        load %rax
        test %rdi, %rdi
        jnz .Lis_refused\@
.Lleave\@:
        .cfi_remember_state
        load %r11
        load %r10
        popfq
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_restore_state
.Lis_forbidden\@:
        call_on_program_stack note_forbidden_slow_path
.Lis_refused\@:
        .ifnb \fallback
        call_on_program_stack \fallback
        .endif
        jmp .Lleave\@
end_function \name
.endm
