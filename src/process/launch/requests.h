/* Makes stand-ins while the command runs, for libraries that it opens and programs that it starts. The LD_AUDIT
 * library asks for them over a socket (runtime/abi/audit_protocol.h), and a thread of Graft's answers. */
#pragma once

#include "base/map.h"
#include "process/launch/pauses.h"
#include "process/launch/stand_in.h"

#include <pthread.h>

/* May add a stand-in for the file. It runs in the server's thread, once for each version of a file, while the
 * process that asked waits. */
typedef void stand_in_maker(void *context, const char *path);

/* A zeroed server is stopped. */
struct request_server {
    struct stand_ins *stand_ins;
    stand_in_maker *make;
    void *context;
    int listener;
    int detached_mirror; /* or -1; see open_detached_mount */
    pthread_t thread;
    bool asks_again;          /* call `make` each time, until there is a stand-in; set it before the command starts */
    struct pause_log *pauses; /* borrowed, or NULL; set it before the command starts */
    struct map answered;      /* the files that have been asked for, by file_version */
};

/* Starts the server's thread. Until request_server_stop, the server may not move, and that thread may add to
 * `stand_ins`. */
struct error *request_server_start(struct stand_ins *stand_ins, stand_in_maker *make, void *context,
                                   struct request_server *server);
void request_server_stop(struct request_server *server);
