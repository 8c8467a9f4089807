/* What probes call. Each helper keeps every register and flag; its caller has stepped over the red zone. */
#include "recording/runtime_config.h"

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

/* Calls C with rcx as its argument. Without vector registers, the stack needs no alignment. */
.macro call_c name
        pushfq
        .cfi_adjust_cfa_offset 8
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

#define RETURN_ADDRESS 32(%rsp)
#define SITE 40(%rsp)
#define TARGET 48(%rsp)

/* Counts the pair of site and target. Leaves the flags in rax, the pair's key in rcx, the configuration in rdx. */
.macro enter_and_count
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
        mov SITE, %rsi
        shl $32, %rsi
        or %rsi, %rcx
        movabs $0x9e3779b97f4a7c15, %rsi /* as target_home */
        imul %rcx, %rsi
        shr $32, %rsi
        and CONFIG_TARGET_MASK(%rdx), %rsi
        shl $4, %rsi
        add CONFIG_TARGETS(%rdx), %rsi
        cmp %rcx, (%rdx, %rsi)
        jne 8f
        cmpb $0, CONFIG_IS_EXACT(%rdx)
        jne 8f
        incq 8(%rdx, %rsi)
9:
.endm

/* Makes the target the site's usual one, unless the site has another. */
.macro note_usual
        mov SITE, %rsi
        shl $5, %rsi
        lea graft_config - 32(%rip), %rdx
        add graft_config + CONFIG_USUAL_TARGETS(%rip), %rdx
        add %rdx, %rsi
        cmpq $0, (%rsi)
        jne 6f
        mov %rax, %rdx
        xor %eax, %eax
        lock cmpxchg %rcx, (%rsi)
        mov %rdx, %rax
6:      cmp %rcx, (%rsi)
        jne 7f
        lea graft_config(%rip), %rdx
        mov TARGET, %rcx
        sub %rdx, %rcx
        sub CONFIG_MODULE(%rdx), %rcx
        mov %rcx, 16(%rsi)
7:
.endm

.macro leave_and_return
        .cfi_remember_state
        add $127, %al
        sahf
        .irp register, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
        .cfi_restore_state
8:      call_c add_target
        jmp 9b
.endm

        .text
function graft_start
        call_c start_recording
        ret
end_function graft_start

function graft_report_target
        enter_and_count
        note_usual
        leave_and_return
end_function graft_report_target

/* Replaces the target by its landing, or else by the address behind the jump that follows the call. */
function graft_translate_target
        enter_and_count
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
        leave_and_return
2:      note_usual
        mov RETURN_ADDRESS, %rcx
        add $5, %rcx
        jmp 3b
end_function graft_translate_target

        .section .rodata
        .balign 64
        .globl graft_config
        .hidden graft_config
graft_config:
        .zero CONFIG_SIZE

        .section .note.GNU-stack, "", @progbits
