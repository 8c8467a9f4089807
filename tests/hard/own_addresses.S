/* Functions whose results depend on their own addresses, one for each sign by which Graft knows that. A copy of any of
 * them would give another result. The last two hold addresses inside themselves too, but only as labels and bases. */
#include "../programs/functions.inc"

#ifdef __PIC__
#define ADDRESS(name, register) lea name(%rip), register
#else
#define ADDRESS(name, register) mov $name, register
#endif

/* Its first act is something else, as with __builtin_return_address. */
function tell_caller
    save %rbx
    mov 8(%rsp), %rax
    restore %rbx
    ret
end tell_caller

.macro returns_flag condition
    set\condition %al
    movzbl %al, %eax
    ret
.endm

function checks_return
    call tell_caller
1:  ADDRESS(1b, %rcx)
    cmp %rcx, %rax
    returns_flag e
end checks_return

/* As a cancellation point is known to the handler that cancels. */
function has_window
    mov %rdi, %rcx
.Lwindow_start:
    call tell_caller
    add %rcx, %rcx
.Lwindow_end:
    ret
end has_window

function tests_window
    call has_window
    ADDRESS(.Lwindow_start, %rcx)
    ADDRESS(.Lwindow_end, %rdx)
    sub %rcx, %rax
    sub %rcx, %rdx
    cmp %rdx, %rax
    returns_flag b
end tests_window

/* Only one call of four is listed. */
function listed_by_pointer
    .rept 3
    call tell_caller
    .endr
    call tell_caller
.Lby_pointer:
    cmp return_pointer(%rip), %rax
    returns_flag e
end listed_by_pointer

/* The jump table's entries are labels, and the return address is none. */
function listed_beside_switch
    and $1, %edi
    lea switch_table(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
.Leven:
    inc %edi
.Lodd:
    call tell_caller
.Lbeside_switch:
    cmp return_pointer+8(%rip), %rax
    returns_flag e
end listed_beside_switch

.macro listed_by_offset name, table
function \name
    call tell_caller
.L\name\()_first:
    call tell_caller
.L\name\()_second:
    ADDRESS(\table, %rcx)
    movslq (%rcx), %rdx
    add %rcx, %rdx
    sub %rdx, %rax
    ret
end \name
.endm

listed_by_offset listed_in_section, offsets_in_section
listed_by_offset listed_in_data, offsets_in_data
listed_by_offset listed_from_table, offsets_from_table

function skip_three_bytes
    save %rbp
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    addq $3, 8(%rbp)
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
end skip_three_bytes

function skip_by_tail_call
    mov %rdi, %rax
    jmp skip_three_bytes
end skip_by_tail_call

function is_resumed_late
    call skip_by_tail_call
    nopl (%rax)
    inc %rax
    add $5, %rax
    ret
end is_resumed_late

/* This one has no FDE. */
    .p2align 4
read_behind_call:
    push %rbx
    mov 8(%rsp), %rbx
    movzbl (%rbx), %eax
    pop %rbx
    ret

function has_data_behind_call
    call read_behind_call
    nopl 0x12(%rax)
    ret
end has_data_behind_call

function template
    lea 0x11223344(%rdi), %rax
    ret
end template

function reads_template
    ADDRESS(template, %rcx)
    mov (%rcx,%rdi), %eax
    ret
end reads_template

/* Nothing refers to the function in the middle of a range. */
.macro range name
function \name\()_first
    returns 1
end \name\()_first
function \name\()_middle
    call tell_caller
    ret
end \name\()_middle
function \name\()_last
    returns 3
end \name\()_last
.L\name\()_end:
    nop
.endm

range taken_range
range listed_range

function tests_taken_range
    call taken_range_middle
    ADDRESS(taken_range_first, %rcx)
    ADDRESS(.Ltaken_range_end, %rdx)
    sub %rcx, %rax
    sub %rcx, %rdx
    cmp %rdx, %rax
    returns_flag b
end tests_taken_range

function tests_listed_range
    call listed_range_middle
    cmp range_bounds+8(%rip), %rax
    returns_flag b
end tests_listed_range

function has_patch_site
    nopl 0(%rax,%rax)
    returns 7
end has_patch_site

/* Its tail call through a pointer does not make an interpreter of it. */
function listed_beside_tail_call
    mov %rdi, %rax
.Lbefore_tail_call:
    add %rax, %rax
.Lat_tail_call:
    jmp *patched_pointer(%rip)
end listed_beside_tail_call

/* One section each lists these, in forms that only a section of its own gives away. */
.macro listed_as name, entry:vararg
function \name
    mov (%rsp,%rdi,8), %rax
1:  returns 13
end \name
    .pushsection \name\()_sites, "a"
    \entry
    .popsection
.endm

/* An import makes the linker give the file a GOT. */
function calls_import
    jmp abort@PLT
end calls_import

listed_as listed_from_got, .quad 1b@GOTOFF
listed_as listed_by_immediate, .long 1b + 1 - .
listed_as listed_unaligned, .fill 1, 1, 0
    .pushsection listed_unaligned_sites, "a"
    .long 1b - .
    .popsection

function skip_by_register
    save %rbx
    mov 8(%rsp), %rbx
    mov $3, %eax
    lea (%rbx,%rax), %rbx
    mov %rbx, 8(%rsp)
    restore %rbx
    ret
end skip_by_register

function is_resumed_by_register
    call skip_by_register
    nopl (%rax)
    inc %rax
    add $5, %rax
    ret
end is_resumed_by_register

function checks_its_caller
    mov %rdi, %rax
    mov (%rsp), %rax
    cmp range_bounds(%rip), %rax
    returns_flag b
end checks_its_caller

function is_checked_by_callee
    call checks_its_caller
    ret
end is_checked_by_callee

function handed_template
    lea 0x55667788(%rdi), %rax
    ret
end handed_template

function read_argument
    add %rdi, %rsi
    mov (%rsi), %eax
    ret
end read_argument

function hands_template_on
    ADDRESS(handed_template, %rsi)
    call read_argument
    ret
end hands_template_on

/* It moves, but its callers read the bytes that it opens with. */
function opens_with_data
    jmp 1f
    .byte 0x76, 0x32, 0x65, 0x03, 0x00, 0x00
1:  lea 0x1000(%rdi), %rax
    ret
end opens_with_data

function reads_opening_data
    mov opening_pointer(%rip), %rcx
    mov (%rcx), %rax
    ret
end reads_opening_data

function keeps_label
    ADDRESS(1f, %rax)
    mov %rax, kept_label(%rip)
    jmp goes_to_label
1:  returns 9
end keeps_label

function goes_to_label
    jmp *kept_label(%rip)
end goes_to_label

function has_own_base
    mov %rdi, %rdx
1:  lea 1b(%rip), %rcx
    movabs $large_datum - 1b, %rax
    add %rax, %rcx
    mov (%rcx), %rax
    add %rdx, %rax
    ret
end has_own_base

    .p2align 4
large_datum: .quad 11

    .section .rodata
    .p2align 6
switch_table: .long .Leven - switch_table, .Lodd - switch_table
    .p2align 6
offsets_in_data: .long .Llisted_in_data_first - ., 16, .Llisted_in_data_second - ., 24
    .p2align 6
offsets_from_table: .long .Llisted_from_table_first - offsets_from_table, .Llisted_from_table_second - offsets_from_table

    .section returns, "a"
    .p2align 2
offsets_in_section: .long .Llisted_in_section_first - .

    .section patch_sites, "aw"
    .p2align 3
    .quad has_patch_site

    .section .data.rel.ro, "aw"
    .p2align 3
return_pointer: .quad .Lby_pointer, .Lbeside_switch, 0
tail_call_places: .quad .Lbefore_tail_call, .Lat_tail_call, 0
range_bounds: .quad listed_range_first, .Llisted_range_end, 0

    .data
    .p2align 3
opening_pointer: .quad opens_with_data
patched_pointer: .quad has_patch_site
kept_label: .quad 0

cases checks_return, tests_window, listed_by_pointer, listed_beside_switch, listed_in_section, listed_in_data, \
    listed_from_table, is_resumed_late, has_data_behind_call, template, reads_template, tests_taken_range, \
    tests_listed_range, has_patch_site, opens_with_data, reads_opening_data, keeps_label, has_own_base, \
    listed_beside_tail_call, is_resumed_by_register, is_checked_by_callee, handed_template, hands_template_on
