/* The handlers that are in force during a launch, and what they replaced. */
#include "process/launch/signals.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* `timeout` signals Graft and then its whole group. A SIGTERM that follows another this soon is such an echo. */
#define ECHO_TIME (2 * NANOSECONDS)

static const int relayed_signals[] = {SIGINT, SIGTERM, SIGHUP};

static struct sigaction saved_actions[COUNT_OF(relayed_signals)];
static sigset_t saved_mask;

static volatile sig_atomic_t running_child;
static volatile sig_atomic_t received_signal;
static volatile sig_atomic_t owes_interrupt;

static struct sigaction action_after_echoes;
static volatile uint64_t end_of_echoes;

/* glibc takes this signal over when a second thread starts, and hides it from sigaction. The command must get it as
 * Graft inherited it, so the action is saved at start-up. */
enum {
    SIGNAL_OF_LIBC = 33
};

static uint64_t inherited_action[4];

__attribute__((constructor)) static void remember_inherited_action(void)
{
    syscall(SYS_rt_sigaction, SIGNAL_OF_LIBC, NULL, inherited_action, sizeof(uint64_t));
}

/* Passes a signal on to the command. The terminal sends its signals to the whole process group, so those have
 * reached the command already. */
static void relay_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (received_signal == 0 || received_signal == SIGINT)
        received_signal = number;
    if (details->si_code != SI_KERNEL && running_child > 0)
        kill(running_child, number);
    else if (details->si_code != SI_KERNEL && number == SIGINT)
        owes_interrupt = true;
    errno = saved_errno;
}

void launch_signals_take(void)
{
    struct sigaction relay = {.sa_sigaction = relay_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the status is lost */
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaddset(&relay.sa_mask, relayed_signals[i]);
    sigprocmask(SIG_BLOCK, &relay.sa_mask, &saved_mask);
    received_signal = owes_interrupt = 0;
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        if (sigaction(relayed_signals[i], NULL, &saved_actions[i]) == 0 && saved_actions[i].sa_handler != SIG_IGN)
            sigaction(relayed_signals[i], &relay, NULL);
}

void launch_signals_relay_to(pid_t child)
{
    running_child = child;
    sigprocmask(SIG_SETMASK, &saved_mask, NULL);
}

int launch_signals_received(void)
{
    return received_signal;
}

bool launch_signals_take_interrupt(void)
{
    return __atomic_exchange_n(&owes_interrupt, 0, __ATOMIC_RELAXED);
}

static void restore(void)
{
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaction(relayed_signals[i], &saved_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &saved_mask, NULL);
}

void launch_signals_restore_in_child(void)
{
    restore();
    syscall(SYS_rt_sigaction, SIGNAL_OF_LIBC, inherited_action, NULL, sizeof(uint64_t));
}

static void pass_over_echo(int number)
{
    if (monotonic_nanoseconds() < end_of_echoes)
        return;
    sigaction(number, &action_after_echoes, NULL);
    raise(number);
}

/* Has restore() put pass_over_echo in front of the handler for SIGTERM. */
static void expect_echoes(void)
{
    end_of_echoes = monotonic_nanoseconds() + ECHO_TIME;
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++) {
        if (relayed_signals[i] == SIGTERM && saved_actions[i].sa_handler != pass_over_echo) {
            action_after_echoes = saved_actions[i];
            saved_actions[i] = (struct sigaction){.sa_handler = pass_over_echo, .sa_flags = SA_RESTART};
        }
    }
}

bool launch_signals_give_back(bool sigterm_interrupts)
{
    running_child = 0;
    if (sigterm_interrupts && received_signal == SIGTERM)
        expect_echoes();
    restore();
    bool was_interrupted = received_signal == SIGINT || (sigterm_interrupts && received_signal == SIGTERM);
    if (received_signal && !was_interrupted)
        raise(received_signal);
    return was_interrupted;
}
