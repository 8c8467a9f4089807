/* Instructions that no decoder knows yet, on a path that this processor does not take, or steps over. */
#include "../programs/functions.inc"

function has_unknown
    cmp $100, %edi
    jb 1f
    .byte 0x0f, 0x04, 0xc0
1:  call known
    ret
end has_unknown

function known
    lea 1000(%rdi), %eax
    ret
end known

/* A handler of SIGILL emulates this one. Its last byte, read as an opcode, swallows the jump that follows. */
function emulated
    .byte 0x0f, 0x04, 0xb8
    jmp .Lsecond_instruction
    .fill 4, 1, 0xcc
end emulated

function landed_in
    xor %edi, %edi
.Lsecond_instruction:
    lea 2000(%rdi), %eax
    ret
end landed_in

function steps_over
    addq $3, 168(%rdx) /* the context's rip */
    ret
end steps_over

function returns_from_signal
    .cfi_signal_frame
    mov $15, %eax
    syscall
end returns_from_signal

function installs_handler
    mov $13, %eax /* rt_sigaction, for SIGILL */
    mov $4, %edi
    lea action(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    ret
end installs_handler

    .data
    .p2align 3
action: .quad steps_over, 0x04000004 /* SA_RESTORER | SA_SIGINFO */, returns_from_signal, 0

cases has_unknown, installs_handler, emulated, landed_in
