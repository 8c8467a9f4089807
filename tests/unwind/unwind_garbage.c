/* Walks from random contexts over a random stack between holes. The words are of the kinds that lead a walk on. */
#include "../programs/subject.h"

#include <errno.h>
#include <graft/unwind.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    STACK_SIZE = 2 * PAGE,
    CAPACITY = 64,
};

static char *stack;
static uint64_t signal_return;

static uint64_t random_word(void)
{
    uint64_t bits = (uint64_t)random() << 33 ^ (uint64_t)random();
    uint64_t words[] = {bits,
                        -(bits % 64),
                        signal_return,
                        (uint64_t)stack - 64 + bits % (STACK_SIZE + 128),
                        (uint64_t)stack + bits % STACK_SIZE / 8 * 8,
                        (uint64_t)&bits - (1 << 24) + bits % (1 << 25),
                        (uint64_t)printf - (1 << 18) + bits % (1 << 21),
                        (uint64_t)printf + bits % (1 << 19),
                        getauxval(AT_SYSINFO_EHDR) - (1 << 15) + bits % (1 << 16),
                        getauxval(AT_BASE) + bits % (1 << 18)};
    return words[(size_t)random() % (sizeof words / sizeof *words)];
}

static struct graft_unwind_result walk_garbage(void)
{
    ucontext_t context;
    void *frames[CAPACITY + 1] = {[CAPACITY] = &context};
    for (size_t i = 0; i < NGREG; i++)
        context.uc_mcontext.gregs[i] = (greg_t)random_word();
    for (size_t i = 0; i < 16; i++)
        ((uint64_t *)stack)[random() % (STACK_SIZE / 8)] = random_word();
    errno = EDOM;
    struct graft_unwind_result result = graft_unwind_detailed(&context, frames, NULL, CAPACITY);
    require(errno == EDOM, "errno is kept");
    require(result.count >= 1 && result.count <= CAPACITY && frames[CAPACITY] == &context, "the capacity holds");
    return result;
}

int main(void)
{
    struct sigaction action = {.sa_handler = exit};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    signal_return = (uint64_t)action.sa_restorer;
    stack = (char *)mmap(NULL, STACK_SIZE + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    require(mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE) == 0, "mprotect");
    size_t ends[GRAFT_UNWIND_BAD_STACK + 1] = {0};
    size_t deep = 0;
    for (size_t i = 0; i < 100000; i++) {
        struct graft_unwind_result result = walk_garbage();
        ends[result.end]++;
        deep += result.count > 3;
    }
    require(deep > 100 && ends[GRAFT_UNWIND_NO_RULE] && ends[GRAFT_UNWIND_BAD_STACK], "the garbage misleads");
}
