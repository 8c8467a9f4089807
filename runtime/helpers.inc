/* For the helpers that probes call. Each keeps every register and flag; its caller has stepped over the red zone. */
#include "runtime/abi/config.h"

.macro save register
        push \register
        .cfi_adjust_cfa_offset 8
.endm

.macro load register
        pop \register
        .cfi_adjust_cfa_offset -8
.endm

.macro function name
        .globl \name
        .hidden \name
        .type \name, @function
        .balign 32
\name:
        .cfi_startproc
.endm

.macro end_function name
        .cfi_endproc
        .size \name, . - \name
.endm

#define TRAP_FLAG 0x100

/* A program that steps itself would die of its own trap while signals are held back. */
.macro save_flags_and_stop_stepping
        pushfq
        .cfi_adjust_cfa_offset 8
        testl $TRAP_FLAG, (%rsp)
        jz .Lnot_stepping\@
        save (%rsp)
        andl $~TRAP_FLAG, (%rsp)
        popfq
        .cfi_adjust_cfa_offset -8
.Lnot_stepping\@:
.endm

/* Calls C on the program's stack, with rcx as its argument. Without vector registers, the stack needs no alignment. */
.macro call_c name
        save_flags_and_stop_stepping
        cld
        .irp register, %rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9, %r10, %r11
        save \register
        .endr
        mov %rcx, %rdi
        call \name
        .irp register, %r11, %r10, %r9, %r8, %rdi, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        popfq
        .cfi_adjust_cfa_offset -8
.endm

/* The helpers for an indirect branch. */
#define RETURN_ADDRESS 32(%rsp)
#define SITE 40(%rsp)
#define TARGET 48(%rsp)

/* Leaves the flags in rax, the configuration in rdx, and in rcx the target's distance from the module's start, or
 * TARGET_OUTSIDE. */
.macro enter_for_target
        .irp register, %rax, %rcx, %rdx, %rsi
        save \register
        .endr
        lahf
        seto %al
        lea graft_config(%rip), %rdx
        mov TARGET, %rcx
        sub %rdx, %rcx
        sub CONFIG_MODULE(%rdx), %rcx
        mov $0xffffffff, %esi
        cmp CONFIG_MODULE_SIZE(%rdx), %rcx
        cmovae %rsi, %rcx
.endm

.macro leave_for_target
        .cfi_remember_state
        add $127, %al
        sahf
        .irp register, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
        .cfi_restore_state
.endm

/* Replaces the target by its landing; or else runs `on_miss`, and replaces it by the address behind the jump that
 * follows the call. */
.macro translate_and_leave on_miss
        imul $LANDING_HASH_FACTOR, %ecx, %esi
        shr $LANDING_HASH_SHIFT, %esi
        add CONFIG_LANDINGS(%rdx), %rdx
1:      and graft_config + CONFIG_LANDING_MASK(%rip), %rsi
        cmpl $0, (%rdx, %rsi, 8)
        je 2f
        inc %rsi
        cmp %ecx, -8(%rdx, %rsi, 8)
        jne 1b
        mov -4(%rdx, %rsi, 8), %ecx
        lea graft_config(%rip), %rdx
        add CONFIG_MODULE(%rdx), %rcx
        add %rdx, %rcx
3:      mov %rcx, TARGET
        leave_for_target
2:      \on_miss
        mov RETURN_ADDRESS, %rcx
        add $5, %rcx
        jmp 3b
.endm
