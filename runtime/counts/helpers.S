/* The helpers that probes for counts call. helpers.inc gives the convention that they share. */
#include "../helpers.inc"

/* Counts the pair of site and target, after enter_for_target. Leaves the pair's key in rcx, and changes rsi. Unless
 * the pair is in its first bucket and a plain increment will do, it goes through count_target_slowly. */
.macro count_target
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
        testl $TARGET_REVIEW_INTERVAL - 1, 8(%rdx, %rsi)
        jz 8f
        incq 8(%rdx, %rsi)
9:
.endm

.macro count_target_slowly
8:      call_c add_target
        jmp 9b
.endm

/* Makes the target the site's usual one, which the probe then counts inline, unless the site has another. Expects
 * the key in rcx, and changes rcx, rdx and rsi. */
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

        .text
/* Called by a gate that is closed; starts the runtime. No arguments. Preserves all registers and flags. */
function graft_start
        .irp register, %rax, %rcx, %rdx, %rsi, %rdi
        save \register
        .endr
        call graft_slow_path
        .irp register, %rdi, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
end_function graft_start

/* Counts the target of an indirect branch. Arguments: the target, then the site's number plus one. Preserves all
 * registers and flags. */
function graft_report_target
        enter_for_target
        count_target
        note_usual
        leave_for_target
        count_target_slowly
end_function graft_report_target

/* Counts the target of an indirect jump, and replaces the pushed target by the address to go on at; see
 * translate_and_leave. Arguments: the target, then the site's number plus one. Preserves all registers and flags. */
function graft_translate_target
        enter_for_target
        count_target
        translate_and_leave note_usual
        count_target_slowly
end_function graft_translate_target

        .section .note.GNU-stack, "", @progbits
