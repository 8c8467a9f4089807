/* Macros for the helpers, the assembly functions that probes call. All helpers share one convention:
 *
 *     lea -128(%rsp), %rsp      the probe steps over the red zone,
 *     push $argument            pushes each argument as a word,
 *     call helper
 *     lea 128+8*N(%rsp), %rsp   and drops the red zone and its N arguments itself
 *
 * A helper returns nothing in registers. It preserves every register and flag, and needs no stack alignment. Where it
 * changes only the status flags, it keeps them in ax, which is much faster than pushfq and popfq:
 *
 *     lahf; seto %al            save
 *     add $127, %al; sahf       restore; the addition overflows just if al is 1 */
#include "runtime/abi/config.h"

/* `save` and `load` push and pop, and keep the unwind table right. */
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

/* Pushes the flags, and then clears the trap flag. A program that single-steps itself would die of its own SIGTRAP
 * while signals are blocked. */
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

/* Calls a C function on the program's stack, with rcx as its argument, and preserves all registers and flags. The
 * runtime uses no vector registers, so the stack needs no alignment. */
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

/* The probe before an indirect branch pushes the branch's target, and then the number of its site plus one. This is
 * where those lie after enter_for_target. */
#define RETURN_ADDRESS 32(%rsp)
#define SITE 40(%rsp)
#define TARGET 48(%rsp)

/* Saves rax, rcx, rdx and rsi. Leaves the flags in ax, the configuration's address in rdx, and in rcx the target's
 * distance from the module's start, or TARGET_OUTSIDE. */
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

/* Restores what enter_for_target has saved, and returns. */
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

/* Looks up the target's landing, which is the place in a copy where an indirect jump to that original address goes
 * on. It expects rax, rcx and rdx as enter_for_target leaves them. The probe continues like this:
 *
 *     notrack jmp *8(%rsp)      5 bytes; jumps through TARGET
 *     lea 144(%rsp), %rsp       a landing starts with this too
 *     (the original jump)
 *
 * So TARGET is replaced by the landing. If there is none, `on_miss` runs, and TARGET becomes the address of the
 * `lea` above. */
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
