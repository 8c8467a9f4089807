/* Calls through pointers and through the PLT that pass r11 or the flags, as conventions outside the ABI do. The calls
 * are hot, so that they get guards and internal entries wherever those are allowed. */
#include "../programs/functions.inc"

/* With `adc` as its sum, the case reads the carry flag behind the call. */
.macro hot_case name, callee, sum=add
function \name
    save %rbx
    xor %ebx, %ebx
    mov $1000, %esi
1:  lea (%rsi,%rdi), %r11
    cmp $500, %esi
    call \callee
    \sum %r11, %rbx
    add %rax, %rbx
    dec %esi
    jnz 1b
    mov %rbx, %rax
    restore %rbx
    ret
end \name
.endm

/* Neither of these touches r11 or the flags, so only their callers and callees show that those are in use. */
.macro passes_on name, branch:vararg
function \name
    mov %rdi, %rax
    \branch
    ret
end \name
.endm

    .globl keeps_all
function keeps_all
    lea 1(%rdi), %rax
    ret
end keeps_all

function takes_r11
    .rept 100
    lea 1(%rax), %rax
    .endr
    add %r11, %rax
    ret
end takes_r11

    .globl keeps_r11
function keeps_r11
    add %rdi, %rax
    ret
end keeps_r11

function reads_flags_late
    .rept FLAGS_DISTANCE
    mov %edi, %eax
    .endr
    adc $0, %rax
    ret
end reads_flags_late

/* These set the flags that they read, each in a way of its own. Taking one for a reader would forbid every guard. */
.macro sets_flags name, setter:vararg
function \name
    mov $1, %ecx
    \setter
    setc %al
    ret
end \name
    .pushsection .data
    .p2align 3
    .quad \name
    .popsection
.endm

sets_flags by_bit_test, bt $3, %edi
sets_flags by_wide_shift, shr $32, %rdi
sets_flags by_x87, fcomi %st(1), %st
sets_flags by_repetition, repe cmpsb

passes_on calls_keeper, call *keeper(%rip)
passes_on jumps_to_keeper, jmp *keeper(%rip)
passes_on calls_taker, call *taker(%rip)
passes_on jumps_to_taker, jmp *taker(%rip)
passes_on calls_export, call keeps_r11@PLT
passes_on jumps_to_export, jmp keeps_all@PLT
passes_on calls_with_flags, call *keeper(%rip)
passes_on exports_with_flags, call keeps_all@PLT
passes_on calls_reader, call *reader(%rip)

/* The case itself has no use for r11, but the function that is inlined into it hands one on. */
function sets_r11
    lea (%rsi,%rdi), %r11
    jmp jumps_to_taker
end sets_r11

function from_inlined_code
    save %rbx
    .cfi_offset %rbx, -16
    xor %ebx, %ebx
    mov $1000, %esi
1:  call sets_r11
    add %rax, %rbx
    dec %esi
    jnz 1b
    mov %rbx, %rax
    restore %rbx
    .cfi_restore %rbx
    ret
end from_inlined_code

/* Its push is an argument on the stack, and no sign of the usual convention. */
function pushes_argument
    push %r14
    .cfi_adjust_cfa_offset 8
    mov %rdi, %rcx
    mov %rdi, %rax
    call *taker(%rip)
    lea 8(%rsp), %rsp
    .cfi_adjust_cfa_offset -8
    ret
end pushes_argument

hot_case past_push, pushes_argument
hot_case across_call, calls_keeper
hot_case across_jump, jumps_to_keeper
hot_case into_call, calls_taker
hot_case into_jump, jumps_to_taker
hot_case across_export, calls_export
hot_case across_jump_to_export, jumps_to_export
hot_case flags_across_call, calls_with_flags, adc
hot_case flags_across_export, exports_with_flags, adc
hot_case into_reader, calls_reader

    .data
    .p2align 3
keeper: .quad keeps_all
taker: .quad takes_r11
#if FLAGS_DISTANCE
reader: .quad reads_flags_late
#else
reader: .quad keeps_all
#endif

cases across_call, across_jump, into_call, into_jump, across_export, across_jump_to_export, \
    flags_across_call, flags_across_export, into_reader, from_inlined_code, past_push
