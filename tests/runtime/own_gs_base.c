/* own_gs_base HOW: works, aims GS at memory of its own, and works on while another thread does too. Prints the base
 * that it started with, what it reads through GS, and whether anything else has changed in that memory.
 * `generated` sets GS by a system call and uses it only in generated code; `instructions` has all in its own code. */
#include "../programs/subject.h"

#include <asm/prctl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROUNDS = 50000,
    WORDS = 64,
};

static uint64_t memory[WORDS];
static volatile uint64_t total;
static _Atomic bool is_done;

SEPARATE static void work(void)
{
    for (uint32_t round = 0; round < ROUNDS; round++)
        total += round;
}

static void *work_until_done(void *unused)
{
    for (uint32_t rounds = 0; !is_done && rounds < 20; rounds++)
        work();
    return unused;
}

SEPARATE static uint64_t use_generated_code(uint64_t *old_base)
{
    static const uint8_t code[] = {0x65, 0x48, 0x8b, 0x04, 0x25, 32, 0, 0, 0, 0xc3}; /* mov %gs:32, %rax; ret */
    void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(page != MAP_FAILED, "mmap");
    syscall(SYS_arch_prctl, ARCH_GET_GS, old_base);
    syscall(SYS_arch_prctl, ARCH_SET_GS, memory);
    work();
    return ((uint64_t(*)(void))memcpy(page, code, sizeof code))();
}

SEPARATE static uint64_t use_instructions(uint64_t *old_base)
{
    uint64_t value;
    __asm__ volatile("rdgsbase %0; wrgsbase %1" : "=&r"(*old_base) : "r"(memory) : "memory");
    work();
    __asm__ volatile("mov %%gs:32, %0" : "=r"(value));
    return value;
}

int main(int count, char **words)
{
    pthread_t thread;
    uint64_t old_base = 1;
    uint64_t sum = 0;
    memory[4] = 42;
    work();
    require(pthread_create(&thread, NULL, work_until_done, NULL) == 0, "pthread_create");
    uint64_t value =
        has_argument(count, words, "generated") ? use_generated_code(&old_base) : use_instructions(&old_base);
    is_done = true;
    pthread_join(thread, NULL);
    for (size_t i = 0; i < WORDS; i++)
        sum += memory[i];
    printf("%lu %lu %lu\n", old_base, value, sum);
}
