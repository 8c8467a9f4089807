/* Flags that a call passes on: back to the caller, or to a callee that reads them late. No function whose address is
 * taken reads them on entry, so Graft may judge by that. */
#include "../programs/functions.inc"

/* Starts a block, where a probe may stand. */
.macro new_block
    jmp 9f
9:
.endm

function keeps_flags
    lea 1(%rdi), %rax
    ret
end keeps_flags

function keeps_by_tail_call
    jmp keeps_flags
end keeps_by_tail_call

function reads_late
    call keeps_by_tail_call
    call *keeper(%rip)
    new_block
    setz %al
    ret
end reads_late

/* The comparison comes first, so that the case itself reads no flags of its caller. */
.macro case_of name, call:vararg
function \name
    cmp $2, %rdi
    new_block
    \call
    new_block
    setz %al
    ret
end \name
.endm

case_of through_direct_call, call keeps_flags
case_of through_pointer, call *keeper(%rip)
case_of through_tail_call, call keeps_by_tail_call

function into_callee
    cmp $2, %rdi
    new_block
    call reads_late
    add %rax, %rax
    ret
end into_callee

/* The table's address comes from the stack, so a copy compares it while the flags are in use. */
function across_dispatch
    lea labels(%rip), %rdx
    save %rdx
    mov %edi, %eax
    mov %edi, %ecx
    and $1, %ecx
    mov (%rsp), %rsi
    cmp $2, %rdi
    jmp *(%rsi,%rcx,8)
.Leven:
    call *keeper(%rip)
    setz %al
.Lodd:
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    lea (%rcx,%rax,2), %rax
    ret
end across_dispatch

    .section .data.rel.ro, "aw"
    .p2align 3
labels: .quad .Leven, .Lodd, 0

    .data
    .p2align 3
keeper: .quad keeps_flags

cases through_direct_call, through_pointer, through_tail_call, into_callee, across_dispatch
