/* The command line of `graft run`: its help, and the exec with which it ends. */
#include "jobs/deploy/run.h"

#include "cli/command.h"
#include "cli/messages.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A shell's statuses for a command that it cannot start. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

static struct error *run(struct arguments *arguments, int *status)
{
    char **command = arguments->command;
    if (!command)
        return error_usage("give a command after --");
    TRY(enter_bundle(arguments->operands.items[0], command, &terminal_listener));
    execvp(command[0], command);
    *status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    say("%s: cannot run it: %s", command[0], strerror(errno));
    return NULL;
}

const struct command run_command = {
    .name = "run",
    .summary = "run a command with a bundle's optimized files",
    .usage = "graft run DIR -- COMMAND...",
    .description = "COMMAND and all that it starts find the files of the bundle DIR at their original paths.\n"
                   "Graft becomes COMMAND, so the process ID, the signals and the exit status are COMMAND's own.\n"
                   "A file whose original has changed is passed over with a warning, until `graft refresh`.",
    .example = "graft run fast -- make CC=clang",
    .min_operands = 1,
    .max_operands = 1,
    .takes_command = true,
    .run = run,
};
