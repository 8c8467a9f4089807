/* A child sends numbered signals, which queue, to the first thread. Each must come once, and in its turn. */
#include "../programs/commanded.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    MAX_WAITING = 200
};

static struct {
    atomic_int sent;
    atomic_int received;
    atomic_bool is_over;
} * shared;

static volatile sig_atomic_t disorders;

SEPARATE static void receive(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)context;
    disorders += details->si_value.sival_int != shared->received++;
}

static void send_until_over(pid_t receiver)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (; !shared->is_over; usleep(20))
        if (shared->sent - shared->received < MAX_WAITING &&
            sigqueue(receiver, SIGRTMIN, (union sigval){.sival_int = shared->sent}) == 0)
            shared->sent++;
    _exit(0);
}

int main(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = receive, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    pid_t sender = fork();
    if (!sender)
        send_until_over(getppid());
    for (introduce(); next_command(); say_whether(!disorders && shared->sent && shared->sent == shared->received)) {
        shared->is_over = true;
        waitpid(sender, NULL, 0);
    }
    return 0;
}
