/* Holds a thread at a chosen instruction: in a long one, or under a signal handler that waits. */
#include "../programs/commanded.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100,
    ZEROS = 32 << 20,
};

/* In `pick`, instructions start at offsets 2 and 4. `wrap` has room for a short jump only behind its call. */
__asm__(".macro begin name\n.globl \\name\n.type \\name, @function\n.balign 16\n\\name: .cfi_startproc\n.endm\n"
        ".macro end name\n.cfi_endproc\n.size \\name, . - \\name\n.endm\n"
        ".text\n"
        "begin scan\n xor %eax, %eax\n repe scasb\n lea 42(%rcx), %rax\n ret\n end scan\n"
        "begin pick\n test %edi, %edi\n jz 1f\n jmp 2f\n1: mov $1, %eax\n ret\n2: mov $42, %eax\n ret\n end pick\n"
        "begin wrap\n push %rbx\n.cfi_def_cfa_offset 16\n mov $1, %edi\n call pick\n inc %eax\n"
        "3: dec %eax\n cmp $42, %eax\n jg 3b\n pop %rbx\n.cfi_def_cfa_offset 8\n ret\n end wrap\n"
        "begin step_through\n pushf\n orw $0x100, (%rsp)\n popf\n jmp *%rdi\n end step_through\n");

long scan(const void *bytes, long unused, long also_unused, long count);
int pick(int value);
int wrap(void);
int step_through(int (*function)(void));

static uintptr_t wanted_address;
static long steps_left;

static void wait_for_release(int number)
{
    (void)number;
    say_whether(true);
    /* NOLINTNEXTLINE(bugprone-signal-handler): the interrupted code is never inside the C library */
    require(next_command() && command_is("release"), "release");
}

/* The waiting is done by a second handler, on another stack. */
static void on_step(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)details;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (wanted_address ? (uintptr_t)registers[REG_RIP] != wanted_address : steps_left-- > 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    raise(SIGUSR1);
}

static void *scan_for_ever(void *zeros)
{
    for (;;)
        require(scan(zeros, 0, 0, ZEROS) == 42, "scan");
}

static void set_up_handlers(void)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_for_release, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
}

int main(void)
{
    void *zeros = mmap(NULL, ZEROS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    set_up_handlers();
    for (introduce(); next_command();) {
        wanted_address = command_is("hold-in-pick") ? (uintptr_t)pick + (uintptr_t)command_number() : 0;
        steps_left = command_number();
        if (command_is("scan-for-ever")) {
            start_thread(scan_for_ever, zeros);
            say_number((long)(uintptr_t)scan);
        } else if (command_is("call")) {
            say_whether(wrap() == 42);
        } else {
            say_whether(step_through(wrap) == 42);
        }
    }
    return 0;
}
