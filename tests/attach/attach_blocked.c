/* The first thread, which Graft borrows, blocks in the call that is named; other threads block in all of them. */
#include "../programs/commanded.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static const char *const calls[] = {"read", "nanosleep", "futex", "epoll_wait", "ppoll", "sigtimedwait", "recv"};
static const struct timespec hour = {.tv_sec = 3600};

SEPARATE static long block_in(const char *call)
{
    int ends[2];
    int word = 0;
    sigset_t none;
    struct epoll_event event;
    sigemptyset(&none);
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    if (strcmp(call, "read") == 0)
        return read(ends[0], &word, 1);
    if (strcmp(call, "nanosleep") == 0)
        return nanosleep(&hour, NULL);
    if (strcmp(call, "futex") == 0)
        return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &hour);
    if (strcmp(call, "epoll_wait") == 0)
        return epoll_wait(epoll_create1(0), &event, 1, -1);
    if (strcmp(call, "ppoll") == 0)
        return ppoll(NULL, 0, &hour, &none);
    if (strcmp(call, "sigtimedwait") == 0)
        return sigtimedwait(&none, NULL, &hour);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = hour.tv_sec}, sizeof(struct timeval));
    return recv(ends[0], &word, 1, 0);
}

static __thread volatile sig_atomic_t was_woken;

static void wake(int number)
{
    was_woken = number;
}

static void *block_until_woken(void *call)
{
    require(block_in(call) == -1 && errno == EINTR && was_woken, call);
    return NULL;
}

/* A real signal must still interrupt each call. */
static void *direct(void *first_thread)
{
    pthread_t threads[sizeof calls / sizeof *calls + 1] = {*(pthread_t *)first_thread};
    for (size_t i = 1; i < sizeof threads / sizeof *threads; i++)
        threads[i] = start_thread(block_until_woken, (void *)calls[i - 1]);
    introduce();
    next_command();
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_kill(threads[i], SIGUSR1);
    for (size_t i = 1; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t self = pthread_self();
    require(count == 2, "usage: attach_blocked CALL");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wake}, NULL);
    pthread_t director = start_thread(direct, &self);
    block_until_woken(words[1]);
    return pthread_join(director, NULL);
}
