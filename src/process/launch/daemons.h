/* Decides whether training should wait for the processes that its command has left behind. A daemon that does the
 * work is waited for; a helper that merely lingers, such as ssh-agent, is not. */
#pragma once

#include "process/launch/stand_in.h"

struct daemon_watch {
    pid_t keeper;          /* the processes are its descendants */
    const char *command;   /* the name of the command's program */
    const char *recording; /* the folder that instrumented code writes to */
    bool finds_files;      /* as in struct launch: the daemon's files may not be instrumented yet */
    uint64_t next_look;    /* on the monotonic clock, as is the next */
    uint64_t last_work;
    uint64_t ticks;  /* their CPU time at the last look */
    bool began_idle; /* all the processes together had done next to no work at the first look */
    bool has_told;
};

/* Whether some process has been at work within the last second, which allows for a script that is about to start the
 * daemon. A process is at work if it has the recording mapped. Where that cannot be told, it is at work if it uses the
 * CPU, or if it runs the command's own program and the command has done nothing but start it. The first time, `warn`
 * hears what Graft waits for. */
bool daemons_are_at_work(struct daemon_watch *watch, warning_function *warn);

/* Names one of the processes for a message, as in "nginx (process 12)". The caller frees the text. */
char *daemons_name_one(const struct daemon_watch *watch);
