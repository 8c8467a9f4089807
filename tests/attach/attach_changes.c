/* Forks, starts another program, unloads a library or loses its first thread, when told. */
#include "../programs/commanded.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

static char **arguments;
static void *library;

SEPARATE static unsigned own_step(unsigned value)
{
    for (unsigned i = 0; i < value % 4; i++)
        value = value * 33 + i;
    return value;
}

static bool work(void)
{
    unsigned (*library_step)(unsigned) = (unsigned (*)(unsigned))dlsym(library, "library_step");
    bool is_right = true;
    for (unsigned i = 0; i < 100; i++)
        is_right &= own_step(i) == library_step(i);
    return is_right;
}

static void load(const char *path)
{
    if (library)
        dlclose(library);
    library = dlopen(path, RTLD_NOW);
    require(library, path);
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* The grandchild has no parent left. It works now, again at SIGUSR1, and then ends. */
static void fork_orphan(void)
{
    pid_t child = fork();
    if (child) {
        waitpid(child, NULL, 0);
        return;
    }
    if (fork())
        _exit(0);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    require(work(), "the orphan's work");
    introduce();
    sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 60});
    say_whether(work());
    _exit(0);
}

static void *start_anew(void *mode)
{
    if (mode)
        usleep(2000);
    execl(arguments[0], arguments[0], arguments[1], mode, NULL);
    abort();
}

/* Each life is short, and ends with an exec by a thread other than the first, until the file `enough` is there. */
static void live_restlessly(void)
{
    if (access("enough", F_OK) == 0)
        return;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int i = 0; i < 4; i++)
        start_thread(idle, NULL);
    start_thread(start_anew, "restless");
    for (;; usleep(200))
        require(work(), "the restless work");
}

static void *serve(void *unused)
{
    for (introduce(); next_command();) {
        if (command_is("work")) {
            say_whether(work());
        } else if (command_is("load")) {
            load(strtok(command + strlen("load "), "\n"));
            say_whether(true);
        } else if (command_is("orphan")) {
            fork_orphan();
        } else if (command_is("exec")) {
            start_thread(start_anew, NULL);
            idle(NULL);
        } else if (command_is("restless")) {
            live_restlessly();
        } else {
            require(command_is("end-first-thread"), command);
            start_thread(serve, NULL);
            pthread_exit(NULL);
        }
    }
    exit(0);
    return unused;
}

int main(int count, char **words)
{
    require(count > 1, "usage: attach_changes LIBRARY");
    arguments = words;
    load(words[1]);
    if (count > 2)
        live_restlessly();
    serve(NULL);
}
