/* Finds out when a function that ended by a tail call has returned. Its callee may have no probes, and the return
 * address must stay as it is. So the function leaves a note in the hub, and a probe behind the caller's call looks for
 * that note and records the exit.
 *
 * The notes lie in a hash table, by the place of the return address. No two threads share such a place, so the table
 * needs neither a lock nor a search for the thread. A note is one word:
 *
 *     63                              32 31                                                        0
 *     | a hash of place and its content | the probe's word for the exit, with the process's number |
 *
 * If another note takes the bucket meanwhile, the exit is not recorded, and the reader infers it from the next event. */
#include "../helpers.inc"
#include "calls.h"

#define FUNCTION_MASK ((1 << PROBE_KIND_SHIFT) - 1)

/* Where the arguments lie after enter_for_note, and the program's stack pointer if there is one argument. */
#define PROBE 40(%rsp)
#define PROGRAM_STACK (48 + 128)

/* Leaves the address of the runtime's memory in rsi. */
.macro find_memory
        lea graft_config(%rip), %rsi
        add CONFIG_MEMORY(%rsi), %rsi
.endm

/* Saves rax, rcx, rdx and rsi, keeps the flags in ax, and finds the runtime's memory. */
.macro enter_for_note
        .irp register, %rax, %rcx, %rdx, %rsi
        save \register
        .endr
        lahf
        seto %al
        find_memory
.endm

/* Restores what enter_for_note has saved, and leaves by the given instruction. */
.macro leave_by instruction:vararg
        .cfi_remember_state
        add $127, %al
        sahf
        .irp register, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        \instruction
        .cfi_restore_state
.endm

/* For the return address at PROGRAM_STACK, leaves the address of its bucket in rcx, and the high half of its note in
 * edx, which is never zero. Jumps to `none` if there is no hub. Neighbours on a stack get neighbouring
 * buckets. */
.macro find_bucket none
        mov RUNTIME_PRIVATE_OFFSET + CONTROL_HUB(%rsi), %rdx
        test %rdx, %rdx
        jz \none
        lea PROGRAM_STACK(%rsp), %rcx
        shr $TAIL_NOTE_BITS + 3, %rcx
        imul $THREAD_HASH_FACTOR, %ecx, %ecx
        shr $32 - TAIL_NOTE_BITS - 3, %ecx
        add %esp, %ecx
        and $((1 << TAIL_NOTE_BITS) - 1) << 3, %ecx
        lea HUB_TAIL_NOTES(%rdx, %rcx), %rcx
        mov PROGRAM_STACK(%rsp), %edx
        lea 1(%rsp, %rdx, 2), %edx
.endm

/* Jumps to `target` if the return address lies in the range that these two fields of the configuration give. */
.macro if_returns_to start, size, target
        lea graft_config(%rip), %rdx
        add \start(%rdx), %rdx
        mov PROGRAM_STACK(%rsp), %rcx
        sub %rdx, %rcx
        cmp graft_config + \size(%rip), %rcx
        jb \target
.endm

        .text

/* Leaves a note before a tail call. Argument: the probe's word. If its kind is EVENT_TAIL_CALL, that is recorded too.
 * An import's thunk passes EVENT_EXIT, and needs no event, since every import ends in this way.
 *
 * If the return address leads to code that has no probes of this module, the event is EVENT_UNWATCHED in either case.
 * When Graft has attached, return addresses lie in the original code, where patches lead to the probes. */
function graft_trace_tail_call
        enter_for_note
        find_bucket .Lis_noted
        shl $32, %rdx
        mov GATE_FIRST_FUNCTION(%rsi), %esi
        add PROBE, %esi
        and $~((PROBE_KIND_TAIL_CALL ^ PROBE_KIND_EXIT) << PROBE_KIND_SHIFT), %esi
        or %rsi, %rdx
        mov %rdx, (%rcx)
.Lis_noted:
        if_returns_to CONFIG_COPIES, CONFIG_COPIES_SIZE, .Lis_watched
        find_memory
        cmpq $0, RUNTIME_PRIVATE_OFFSET + CONTROL_ATTACHER(%rsi)
        je .Lis_unwatched
        if_returns_to CONFIG_MODULE, CONFIG_MODULE_SIZE, .Lis_watched
.Lis_unwatched:
        andl $FUNCTION_MASK, PROBE
        orl $PROBE_KIND_UNWATCHED << PROBE_KIND_SHIFT, PROBE
.Lrecord:
        leave_by jmp graft_trace_event
.Lis_watched:
        testl $(PROBE_KIND_TAIL_CALL ^ PROBE_KIND_EXIT) << PROBE_KIND_SHIFT, PROBE
        jnz .Lrecord
        leave_by ret
end_function graft_trace_tail_call

/* Runs behind a call, and records an exit if the callee has left a note. The arguments are those of
 * graft_trace_resume, for an EVENT_RETURN at the place of the return address that was just popped. With two arguments,
 * that place is PROGRAM_STACK again. If the note is of this module's function, its own EVENT_EXIT is recorded instead. */
function graft_trace_return
        enter_for_note
        find_bucket .Lhas_no_note
        mov (%rcx), %rsi
        rol $32, %rsi
        cmp %esi, %edx
        je .Lhas_note
.Lhas_no_note:
        leave_by ret
.Lhas_note:
        movq $0, (%rcx)
        shr $32, %rsi
        mov %esi, %edx
        find_memory
        sub GATE_FIRST_FUNCTION(%rsi), %edx
        mov %edx, %ecx
        and $FUNCTION_MASK, %ecx
        cmp graft_config + CONFIG_FUNCTION_COUNT(%rip), %rcx
        jae .Lis_of_other_module
        mov %edx, PROBE
        cmpq $0, graft_config + CONFIG_PROTOTYPES(%rip)
        jne .Lmay_have_result
.Lis_of_other_module:
        leave_by jmp graft_trace_resume
.Lmay_have_result:
        leave_by jmp trace_result_and_resume
end_function graft_trace_return

/* As graft_trace_resume, but first records the function's result. */
function trace_result_and_resume
        save 8(%rsp)
        call graft_trace_values
        lea 8(%rsp), %rsp
        .cfi_adjust_cfa_offset -8
        jmp graft_trace_resume
end_function trace_result_and_resume

        .section .note.GNU-stack, "", @progbits
