/* Does what its first argument names, for as many rounds as the second gives. Each round of `work` stores once. */
#include "../programs/subject.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    CELLS = 1 << 14,
    THREADS = 3,
};

static volatile uint32_t cells[CELLS];
static volatile sig_atomic_t signals;
static pthread_barrier_t barrier;
static uint64_t rounds;

SEPARATE static void work(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        cells[i * i / 16 % CELLS] = (uint32_t)i;
}

static void *take_turns(void *unused)
{
    for (int turn = 0; turn < 4; turn++) {
        work(rounds / 4);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void work_in_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, take_turns, NULL) == 0, "pthread_create");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

SEPARATE static void on_alarm(int number)
{
    signals += number == SIGALRM;
}

static void (*volatile next_handler)(int) = on_alarm;

/* The tail call is no second signal. */
static void pass_signal_on(int number)
{
    next_handler(number);
}

static void work_under_signals(void)
{
    signal(SIGALRM, pass_signal_on);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    work(rounds);
    setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);
    printf("%d\n", signals);
}

SEPARATE static void run_other_code(void)
{
    uint8_t *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *code = 0xc3;
    for (uint64_t i = 0; i < rounds; i++) {
        ((void (*)(void))code)();
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    }
}

__attribute__((target("avx2"))) SEPARATE static void use_masks(void)
{
    for (uint64_t i = 0; i < rounds; i++)
        __asm__ volatile("vpxor %%xmm1, %%xmm1, %%xmm1\nvpcmpeqd %%xmm2, %%xmm2, %%xmm2\n"
                         "vmaskmovps %%xmm0, %%xmm2, (%0)\nvpgatherdd %%xmm2, (%0,%%xmm1,4), %%xmm0"
                         :
                         : "r"(cells)
                         : "xmm0", "xmm1", "xmm2", "memory");
}

static void outlive_parent(void)
{
    pid_t parent = getpid();
    if (fork() != 0)
        return;
    work(rounds);
    while (getppid() == parent)
        usleep(1000);
    work(rounds);
    fclose(fopen("finished", "w"));
}

int main(int count, char **words)
{
    rounds = strtoull(words[2], NULL, 10);
    if (has_argument(count, words, "threads"))
        work_in_threads();
    else if (has_argument(count, words, "signals"))
        work_under_signals();
    else if (has_argument(count, words, "other-code"))
        run_other_code();
    else if (has_argument(count, words, "masks"))
        use_masks();
    else if (has_argument(count, words, "daemon"))
        outlive_parent();
    else
        work(rounds);
    if (has_argument(count, words, "kill"))
        raise(SIGKILL);
    if (has_argument(count, words, "crash"))
        __builtin_trap();
    if (has_argument(count, words, "fork") && (fork() == 0 || wait(NULL) > 0))
        work(rounds);
    return 0;
}
