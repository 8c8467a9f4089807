/* left_frames HOW: three times, leaves two frames in that way and then calls `afterwards`. */
#include "../programs/subject.h"

#include <setjmp.h>
#include <stdint.h>
#include <ucontext.h>

extern "C" void switch_stacks(uintptr_t **from, uintptr_t *to);
__asm__(".text\n"
        ".globl switch_stacks\n"
        ".type switch_stacks, @function\n"
        "switch_stacks: .cfi_startproc\n"
        ".irp name, rbx, rbp, r12, r13, r14, r15; push %\\name; .cfi_adjust_cfa_offset 8; .endr\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        ".irp name, r15, r14, r13, r12, rbp, rbx; pop %\\name; .cfi_adjust_cfa_offset -8; .endr\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size switch_stacks, . - switch_stacks\n");

static char how;
static jmp_buf start;
static ucontext_t contexts[2];
static uintptr_t *stack_pointers[2];
alignas(16) static uintptr_t other_stack[8192];

SEPARATE static void afterwards()
{
    BARRIER();
}

SEPARATE static void clean_up()
{
    BARRIER();
}

struct guard {
    __attribute__((always_inline)) ~guard()
    {
        clean_up();
    }
};

SEPARATE static void inner()
{
    if (how == 'e')
        throw 1;
    if (how == 'l')
        longjmp(start, 1);
    if (how == 'u')
        swapcontext(&contexts[1], &contexts[0]);
    else
        switch_stacks(&stack_pointers[1], stack_pointers[0]);
    afterwards();
    BARRIER();
}

SEPARATE static void guarded()
{
    guard unused;
    inner();
}

SEPARATE static void outer()
{
    do
        how == 'e' ? guarded() : inner();
    while (how);
}

/* Its frame is so large that the next call's place alone would not show that the others are gone. */
SEPARATE static void call_from_deep_frame()
{
    volatile char room[4096];
    room[0] = 0;
    afterwards();
    room[1] = room[0];
}

SEPARATE static void run_once()
{
    if (how == 'e') {
        try {
            outer();
        } catch (int) {
        }
    } else if (how == 'l') {
        if (setjmp(start) == 0)
            outer();
    } else if (how == 'u') {
        swapcontext(&contexts[0], &contexts[1]);
    } else {
        switch_stacks(&stack_pointers[0], stack_pointers[1]);
    }
    call_from_deep_frame();
    BARRIER();
}

/* NOLINTNEXTLINE(bugprone-exception-escape): run_once catches it, in the one case in which it is thrown */
int main(int count, char **words)
{
    require(count == 2, "usage: left_frames exception|longjmp|ucontext|switch");
    how = words[1][0];
    getcontext(&contexts[1]);
    contexts[1].uc_stack = {other_stack, 0, sizeof other_stack};
    makecontext(&contexts[1], outer, 0);
    stack_pointers[1] = &other_stack[4096];
    stack_pointers[1][6] = reinterpret_cast<uintptr_t>(outer); /* above the six saved registers */
    for (int round = 0; round < 3; round++)
        run_once();
    return 0;
}
