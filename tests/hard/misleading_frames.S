/* FDEs that do not match their functions, and functions that have none. */
#include "../programs/functions.inc"

/* As glibc's return from a signal: the FDE starts a byte early. Unwinders know it by these very bytes. */
    .p2align 4
signal_frame:
    .cfi_startproc
    .cfi_signal_frame
    nop
returns_from_signal:
    mov $15, %rax
    syscall
    .cfi_endproc
signal_frame_end:

function handles_signal
    incq handled(%rip)
    ret
end handles_signal

function raises_signal
    mov $13, %eax /* rt_sigaction, for SIGUSR1 */
    mov $10, %edi
    lea action(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    mov $39, %eax /* getpid */
    syscall
    mov %eax, %edi
    mov $10, %esi
    mov $62, %eax /* kill */
    syscall
    mov handled(%rip), %rax
    ret
end raises_signal

/* This FDE starts in the last byte of the padding, which swallows the first instruction. */
    .p2align 4
    .byte 0x0f, 0x1f, 0x40
early_frame:
    .cfi_startproc
    .byte 0
starts_late:
    jmp .Lsecond_instruction
    ret
    .cfi_endproc

function landed_in
    xor %edi, %edi
.Lsecond_instruction:
    lea 1000(%rdi), %eax
    ret
end landed_in

/* As glibc's `clone`: the FDE stops short, and the rest branches back. */
function stops_short
    xor %eax, %eax
1:  add $3, %rax
    .cfi_endproc
    dec %edi
    jg 1b
    ret
    .size stops_short, . - stops_short

function shares_frame
    returns 1
second_in_frame:
    returns 2
end shares_frame

function calls_frameless
    call frameless
    call second_in_frame
    add %rdi, %rax
    ret
end calls_frameless

.macro frameless_function name
    .p2align 4
    .type \name, @function
\name:
.endm

frameless_function frameless
    test $1, %edi
    jz 1f
    call frameless_leaf
1:  ret
    .size frameless, . - frameless

frameless_function frameless_leaf
    imul $1000, %edi, %edi
    ret
    .size frameless_leaf, . - frameless_leaf

/* Only a pointer leads here. */
frameless_function frameless_callback
    add $5, %edi
    jmp .Lsecond_instruction
    .size frameless_callback, . - frameless_callback

    .data
    .p2align 3
handled: .quad 0
action: .quad handles_signal, 0x04000000 /* SA_RESTORER */, returns_from_signal, 0

cases raises_signal, starts_late, landed_in, stops_short, shares_frame, calls_frameless, frameless_callback
