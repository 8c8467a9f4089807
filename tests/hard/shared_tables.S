/* Jump tables, and registers of a dispatch, that have other uses too. */
#include "../programs/functions.inc"

function switches
    cmp $7, %rdi
    ja .Llow
    lea table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
.Llow: returns 1
.Lhigh: returns 2
end switches

/* As for `numbers[index - 4]`: the base that the compiler takes lies inside the table ahead of the array. */
function reads_biased
    lea numbers - 16(%rip), %rax
    mov 16(%rax,%rdi,4), %eax
    ret
end reads_biased

/* The same, where nothing else tells how long the table is. */
function cut_short
    lea unchecked_table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
.Lbefore_cut: returns 3
.Lafter_cut:
    lea more_numbers - 16(%rip), %rax
    mov (%rax,%rdi,4), %eax
    ret
end cut_short

function fixed_entry
    lea fixed_table(%rip), %rdx
    test $1, %edi
    jz 1f
    jmp *fixed_table + 16(%rip)
1:  and $2, %edi
    jmp *(%rdx,%rdi,8)
.Lfixed_first: returns 4
.Lfixed_last: returns 5
end fixed_entry

/* The cases read the base, the index, the loaded entry and the sum. */
function reuses_offsets
    and $1, %edi
    lea reused_offsets(%rip), %rdx
    movslq (%rdx,%rdi,4), %rcx
    lea (%rdx,%rcx), %rsi
    jmp *%rsi
.Lreads_entry:
    movslq 4(%rdx), %rax
    sub %rcx, %rax
    ret
.Lreads_sum:
    lea reuses_offsets(%rip), %rax
    sub %rsi, %rax
    add %rdi, %rax
    ret
end reuses_offsets

function reuses_pointers
    and $1, %edi
    lea reused_pointers(%rip), %rax
    mov (%rax,%rdi,8), %rax
    jmp *%rax
.Lreads_pointer:
    sub reused_pointers + 8(%rip), %rax
    ret
.Lreads_index:
    lea 30(%rdi), %eax
    ret
end reuses_pointers

/* One jump serves two tables, and only the cases of one of them read the flags. */
.macro two_tables name, first, second
function \name
    lea \name\()_\first(%rip), %rdx
    test $4, %edi
    jz 1f
    lea \name\()_\second(%rip), %rdx
1:  mov %edi, %ecx
    and $1, %ecx
    cmp $2, %edi
    jmp *(%rdx,%rcx,8)
2:  xor %eax, %eax
    ret
3:  seta %al
    setp %ah
    movzwl %ax, %eax
    ret
end \name
    .pushsection .data.rel.ro, "aw"
    .p2align 3
\name\()_plain: .quad 2b, 2b
\name\()_reading: .quad 3b, 3b
    .popsection
.endm
    two_tables flags_in_second, plain, reading
    two_tables flags_in_first, reading, plain

/* As with a global register variable: the callee changes a register that the ABI would have it keep. */
function keeps_global
    save %r15
    call base_is_global
    restore %r15
    ret
end keeps_global

function base_is_global
    lea usual_mode(%rip), %r15
    call switch_mode
    and $1, %edi
    jmp *(%r15,%rdi,8)
.Lusual: returns 6
.Lspecial: returns 7
end base_is_global

function switch_mode
    test $4, %edi
    jz 1f
    lea special_mode(%rip), %r15
1:  ret
end switch_mode

function rewrites_table
    lea writable_table(%rip), %rdx
    mov (%rdx), %rax
    xchg %rax, 8(%rdx)
    mov %rax, (%rdx)
    and $2, %edi
    shr %edi
    jmp *(%rdx,%rdi,8)
.Lwritable_first: returns 8
.Lwritable_second: returns 9
end rewrites_table

    .section .rodata
    .p2align 2
table:
    .irp label, .Llow, .Llow, .Lhigh, .Llow, .Lhigh, .Llow, .Lhigh, .Lhigh
    .long \label - table
    .endr
numbers:
    .long 10, 11, 12, 13, 14, 15, 16, 17
unchecked_table:
    .irp label, .Lbefore_cut, .Lafter_cut
    .rept 4
    .long \label - unchecked_table
    .endr
    .endr
more_numbers:
    .long 20, 21, 22, 23
reused_offsets:
    .long .Lreads_entry - reused_offsets, .Lreads_sum - reused_offsets
tables_end:

    .section .data.rel.ro, "aw"
    .p2align 3
fixed_table: .quad .Lfixed_first, .Lfixed_first, .Lfixed_last
reused_pointers: .quad .Lreads_pointer, .Lreads_index
usual_mode: .quad .Lusual, .Lusual
special_mode: .quad .Lspecial, .Lspecial

    .data
    .p2align 3
writable_table: .quad .Lwritable_first, .Lwritable_second

cases switches, reads_biased, cut_short, fixed_entry, reuses_offsets, reuses_pointers, flags_in_second, \
    flags_in_first, keeps_global, rewrites_table
