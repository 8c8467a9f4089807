/* A small server on the Unix socket `socket`, and its client.
 *
 *     server ask N     sends N requests, and prints how many were answered
 *     server say C     sends the one request C: `q` makes the server exit, and `c` makes it crash
 *     server TRAIT...  serves, until SIGTERM
 *
 * Its traits are: `daemon` forks away twice; `nobody` changes user; `late` listens only after a while; `stubborn`
 * ignores SIGTERM; `grumpy` exits with 9 at SIGTERM; `forking` serves each client in a child that it never waits for,
 * and that first uses 0.3 seconds of CPU time. The server adds its process ID to the file `pids`. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static const struct sockaddr_un address = {AF_UNIX, "socket"};
static char **traits;

static bool has(const char *trait)
{
    for (char **word = traits; *word; word++)
        if (strcmp(*word, trait) == 0)
            return true;
    return false;
}

__attribute__((noinline)) int ask_server(char request, long count)
{
    int channel = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(channel, (const struct sockaddr *)&address, sizeof address) != 0) {
        perror("connect");
        return 1;
    }
    long answered = 0;
    for (char answer; answered < count && write(channel, &request, 1) == 1 && read(channel, &answer, 1) == 1;)
        answered++;
    printf("%ld answered\n", answered);
    return answered != count;
}

__attribute__((noinline)) void handle_request(int channel, char request)
{
    volatile unsigned sum = 0;
    for (unsigned i = 0; i < 100000; i++)
        sum += i;
    if (write(channel, &request, 1) != 1 || request == 'q')
        exit(0);
    if (request == 'c')
        raise(SIGSEGV);
}

static void serve_client(int channel)
{
    for (char request; read(channel, &request, 1) == 1;)
        handle_request(channel, request);
}

static void exit_with_9(int number)
{
    (void)number;
    _exit(9);
}

static void take_on_traits(void)
{
    if (has("daemon") && (fork() || setsid() < 0 || fork()))
        exit(0);
    FILE *pids = fopen("pids", "a");
    if (!pids || fprintf(pids, "%d\n", getpid()) < 0 || fclose(pids) != 0)
        exit(1);
    if (has("nobody") && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        exit(1);
    if (has("stubborn"))
        signal(SIGTERM, SIG_IGN);
    if (has("grumpy"))
        signal(SIGTERM, exit_with_9);
    if (has("forking"))
        signal(SIGCHLD, SIG_IGN);
    if (has("late"))
        usleep(300000);
}

int main(int argc, char **argv)
{
    traits = argv + 1;
    if (argc == 3 && has("ask"))
        return ask_server('r', strtol(argv[2], NULL, 10));
    if (argc == 3 && has("say"))
        return ask_server(argv[2][0], 1);
    take_on_traits();
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(address.sun_path);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 || listen(listener, 8) != 0)
        return 1;
    for (int channel; (channel = accept(listener, NULL, NULL)) >= 0; close(channel)) {
        if (!has("forking")) {
            serve_client(channel);
        } else if (fork() == 0) {
            while (clock() < CLOCKS_PER_SEC * 3 / 10)
                ;
            serve_client(channel);
            exit(0);
        }
    }
    return 1;
}
