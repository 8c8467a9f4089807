/* Single-steps through the cases that its arguments name, and compares the two unwinders at every instruction.
 * Each case has a landmark, which a step must land on. */
#include "libgcc_stack.h"

#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100
};

static volatile bool is_stepping, has_landed;
static volatile uintptr_t landmark, landmark_size = 1;

static void on_step(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)details;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct graft_unwind_result result = compare_stacks(context);
    has_landed |= (uintptr_t)registers[REG_RIP] - landmark < landmark_size && result.end == GRAFT_UNWIND_COMPLETE;
    registers[REG_EFL] = is_stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
}

SEPARATE static void use(void *memory)
{
    *(volatile char *)memory = 0;
}

/* gcc finds such a frame's CFA with an expression. */
SEPARATE static void realigned(size_t size)
{
    _Alignas(128) char aligned[128];
    use(aligned);
    use(alloca(size));
    BARRIER();
}

static void in_realigned(void)
{
    landmark = (uintptr_t)realigned;
    realigned(100);
}

/* Its CFA is the stack pointer plus 8, by an expression that takes a long way round. */
void roundabout(void);
__asm__(".pushsection .text\n"
        "roundabout: .cfi_startproc\n"
        ".cfi_escape 0x0f, 50, 0x77, 0\n"                  /* def_cfa_expression: rsp */
        ".cfi_escape 0x09, 0xfa, 0x19\n"                   /* const1s -6, abs: 6 */
        ".cfi_escape 0x0b, 0xfe, 0xff, 0x1e, 0x1f\n"       /* const2s -2, mul, neg: 12 */
        ".cfi_escape 0x0c, 3, 0, 0, 0, 0x14, 0x16, 0x1b\n" /* const4u 3, over, swap, div: 12 4 */
        ".cfi_escape 0x35, 0x17, 0x1c, 0x27\n"             /* lit5, rot, minus, xor: 13 */
        ".cfi_escape 0x12, 0x3d, 0x29, 0x28, 1, 0, 0x20\n" /* dup, lit13, eq, bra over a not: 13 */
        ".cfi_escape 0x10, 7, 0x1d, 0x31, 0x25\n"          /* constu 7, mod, lit1, shr: 3 */
        ".cfi_escape 0x11, 0x78, 0x31, 0x26, 0x1c\n"       /* consts -8, lit1, shra, minus: 7 */
        ".cfi_escape 0x15, 1, 0x13, 0x2f, 1, 0, 0x1f\n"    /* pick 1, drop, skip over a neg: 7 */
        ".cfi_escape 0x23, 1, 0x96, 0x22\n"                /* plus_uconst 1, nop, plus */
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");

static void in_expression(void)
{
    landmark = (uintptr_t)roundabout;
    roundabout();
}

static void in_plt(void)
{
    uintptr_t entry;
    __asm__("lea getppid@PLT(%%rip), %0" : "=r"(entry));
    landmark = entry;
    getppid();
}

static void in_vdso(void)
{
    struct timespec resolution;
    landmark = getauxval(AT_SYSINFO_EHDR);
    landmark_size = 8192;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    landmark_size = 1;
}

static void in_vfork(void)
{
    landmark = (uintptr_t)vfork;
    pid_t child = vfork();
    if (!child)
        _exit(0);
    int status;
    require(waitpid(child, &status, 0) == child && status == 0, "the child");
}

static void in_malloc(void)
{
    landmark = (uintptr_t)malloc;
    void *memory = malloc(1 << 20);
    use(memory);
    free(memory);
}

static void in_dlopen(void)
{
    landmark = (uintptr_t)dlopen;
    void *library = dlopen("./plugin.so", RTLD_NOW);
    require(library && dlclose(library) == 0, "plugin.so");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"realigned", in_realigned},  {"plt", in_plt},       {"vdso", in_vdso},
                 {"vfork", in_vfork},          {"malloc", in_malloc}, {"dlopen", in_dlopen},
                 {"expression", in_expression}};
    compare_stacks(NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    for (int word = 1; word < count; word++) {
        size_t i = 0;
        while (strcmp(cases[i].name, words[word]) != 0)
            require(++i < sizeof cases / sizeof *cases, words[word]);
        landmark = 0;
        has_landed = false;
        is_stepping = true;
        __asm__ volatile("int3");
        cases[i].run();
        is_stepping = false;
        require(has_landed, words[word]);
    }
}
