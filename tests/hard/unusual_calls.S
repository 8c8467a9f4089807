/* Calls that are not the usual kind. */
#include "../programs/functions.inc"

function triple
    lea (%rdi,%rdi,2), %rax
    inc %rax
    ret
end triple

function tail_calls_if_odd
    test $1, %edi
    jnz triple
    returns 100
end tail_calls_if_odd

function tail_calls_import
    sub $4, %rdi
    js labs@PLT
    returns 101
end tail_calls_import

function calls_through_stack
    lea triple(%rip), %rax
    save %rax
    save $0
    call *8(%rsp)
    restore %rcx
    mov %rax, %rdi
    call *(%rsp)
    restore %rcx
    mov %rax, %rdi
    jmp *-8(%rsp)
end calls_through_stack

.macro retpoline
    call 2f
1:  pause
    lfence
    jmp 1b
2:  mov %rax, (%rsp)
    ret
.endm

function inline_retpoline
    lea triple(%rip), %rax
    retpoline
end inline_retpoline

function thunk
    retpoline
end thunk

function calls_thunk
    lea triple(%rip), %rax
    call thunk
    inc %rax
    ret
end calls_thunk

function finds_itself
    call 1f
1:  pop %rax
    lea finds_itself(%rip), %rcx
    sub %rcx, %rax
    ret
end finds_itself

/* The argument lies behind the call, and the callee steps over it. */
function passes_inline
    call takes_inline
    .long 0x90909090
    ret
end passes_inline

function takes_inline
    pop %rcx
    mov (%rcx), %eax
    add $4, %rcx
    jmp *%rcx
end takes_inline

function survives
    call ends_with_call
    ret
end survives

/* Its last call never returns, and another function starts at the return address. */
function ends_with_call
    mov %rsp, %rsi
    test $4, %edi
    jnz 1f
    returns 102
1:  call escapes
end ends_with_call
packed_function behind_call
    returns 103
end behind_call

function escapes
    mov %rsi, %rsp
    returns 104
end escapes

cases tail_calls_if_odd, tail_calls_import, calls_through_stack, inline_retpoline, calls_thunk, finds_itself, \
    passes_inline, survives, behind_call
