/* Jump tables whose length the code does not give away. */
#include "../programs/functions.inc"

.macro dispatch table
    lea \table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
.endm

function unchecked
    dispatch unchecked_table
.Lone: returns 1
.Ltwo: returns 2
.Lthree: returns 3
end unchecked

/* Its entries lead to itself, to the byte past its end, and to the start and the middle of another function. */
function leaves
    dispatch leaves_table
.Lown: returns 4
end leaves
packed_function neighbour
    returns 5
end neighbour

function stranger
    xor %edi, %edi
.Lstranger_middle:
    lea 6(%rdi), %eax
    ret
end stranger

/* The pointers behind its table are not its own. */
function followed
    and $1, %edi
    call followed_dispatch
    ret
end followed
function followed_dispatch
    lea followed_table(%rip), %rdx
    jmp *(%rdx,%rdi,8)
.Leven: returns 7
.Lodd: lea 8(%rdi), %eax
    ret
end followed_dispatch

function calls_unrelated
    lea followed_table(%rip), %rax
    and $1, %edi
    jmp *16(%rax,%rdi,8)
end calls_unrelated

/* The nearest comparison is of another number, of an earlier value, of a part, or holds on one path only. */
function other_compared
    mov %edi, %ecx
    shr $2, %ecx
    cmp $1, %ecx
    ja .Lother_low
    dispatch other_table
.Lother_low: returns 9
.Lother_high: returns 10
end other_compared

function changed_after_check
    mov %edi, %ecx
    shr $2, %edi
    cmp $1, %edi
    ja .Lchanged_low
    and $3, %ecx
    lea (%rcx,%rdi,4), %edi
    dispatch changed_table
.Lchanged_low: returns 11
.Lchanged_high: returns 12
end changed_after_check

function byte_compared
    shl $8, %edi
    and $0x100, %edi
    cmp $1, %dil
    ja .Lbyte_low
    dispatch byte_table
.Lbyte_low: returns 13
.Lbyte_high: returns 14
end byte_compared

function check_bypassed
    test $4, %edi
    jnz 1f
    cmp $1, %edi
    ja .Lbypassed_low
1:  dispatch bypassed_table
.Lbypassed_low: returns 15
.Lbypassed_high: returns 16
end check_bypassed

/* Half of its entries lie ahead of the base. */
function negative_index
    sub $4, %rdi
    cmp $3, %rdi
    jg .Lahead
    dispatch negative_table
.Lahead: returns 17
.Lbehind: returns 18
end negative_index

.macro entries table, count, label
    .rept \count
    .long \label - \table
    .endr
.endm

.macro lopsided_table table, count, low, high
\table:
    entries \table, \count, \low
    entries \table, 6, \high
.endm

    .section .rodata
    .p2align 2
tables:
unchecked_table:
    .irp label, .Lone, .Ltwo, .Lthree, .Ltwo, .Lone, .Lone, .Ltwo, .Lthree
    .long \label - unchecked_table
    .endr
leaves_table:
    .irp label, .Lown, neighbour, stranger, .Lstranger_middle, .Lown, .Lstranger_middle, neighbour, stranger
    .long \label - leaves_table
    .endr
    lopsided_table other_table, 2, .Lother_low, .Lother_high
    lopsided_table changed_table, 2, .Lchanged_low, .Lchanged_high
    lopsided_table byte_table, 256, .Lbyte_low, .Lbyte_high
    lopsided_table bypassed_table, 2, .Lbypassed_low, .Lbypassed_high
    entries negative_table, 4, .Lahead
negative_table:
    entries negative_table, 4, .Lbehind
tables_end:

    .section .data.rel.ro, "aw"
    .p2align 3
followed_table:
    .quad .Leven, .Lodd, neighbour, stranger
followed_table_end:

cases unchecked, leaves, stranger, followed, calls_unrelated, other_compared, changed_after_check, byte_compared, \
    check_bypassed, negative_index
