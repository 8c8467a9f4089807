/* Code in a section of its own ahead of .text, with branches and a jump table between the two. */
#include "../programs/functions.inc"

    .section .early, "ax", @progbits
function early
    and $1, %edi
    lea table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
.Lcalls:
    call late
    ret
.Ljumps:
    jmp .Llate_middle
end early

function early_leaf
    lea 1000(%rdi), %eax
    ret
end early_leaf

    .text
function late
    xor %edi, %edi
.Llate_middle:
    add $5, %edi
    jmp early_leaf
end late

    .section .rodata
    .p2align 2
table: .long .Lcalls - table, .Ljumps - table

cases early, late
