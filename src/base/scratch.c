#include "base/scratch.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Nesting is shallow: a work folder, a folder being merged, a file being written. */
static const char *volatile pending[8];
static pid_t owner;

static void remove_pending(void)
{
    for (size_t i = 0; i < COUNT_OF(pending) && getpid() == owner; i++)
        if (pending[i])
            path_remove(pending[i]);
}

static void clean_up_and_die(int number)
{
    remove_pending();
    raise(number); /* delivered on return, with the default action */
}

void scratch_clean_up_at_end(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = clean_up_and_die, .sa_flags = (int)SA_RESETHAND};
    owner = getpid();
    atexit(remove_pending);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

static void replace_pending(const char *old, const char *new)
{
    for (size_t i = 0; i < COUNT_OF(pending); i++) {
        if (pending[i] == old) {
            pending[i] = new;
            return;
        }
    }
}

/* A name is noted before its file exists, so that no signal can fall between the two. */
int scratch_create_file(char *name_template)
{
    replace_pending(NULL, name_template);
    int descriptor = mkostemp(name_template, O_CLOEXEC);
    if (descriptor < 0)
        replace_pending(name_template, NULL);
    return descriptor;
}

struct error *scratch_create_folder(const char *parent, char **path)
{
    if (!parent)
        parent = getenv("TMPDIR");
    char *absolute = path_absolute(parent && *parent ? parent : "/tmp");
    *path = text_format("%s/graft-XXXXXX", absolute);
    replace_pending(NULL, *path);
    struct error *error = mkdtemp(*path) ? NULL : error_from_errno("%s: cannot make a folder there", absolute);
    if (error) {
        replace_pending(*path, NULL);
        free(*path);
        *path = NULL;
    }
    free(absolute);
    return error;
}

void scratch_remove(const char *path)
{
    if (path) {
        path_remove(path);
        replace_pending(path, NULL);
    }
}
