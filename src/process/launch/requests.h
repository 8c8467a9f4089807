/* Makes stand-ins while the command runs, for libraries that it opens and programs that it starts. */
#pragma once

#include "base/map.h"
#include "process/launch/stand_in.h"

#include <pthread.h>

/* May add a stand-in for the file. It runs in a thread of its own, once for each file, while the asker waits. */
typedef void stand_in_maker(void *context, const char *path);

/* A zeroed server is stopped. */
struct request_server {
    struct stand_ins *stand_ins;
    stand_in_maker *make;
    void *context;
    int listener;
    int detached_mirror; /* or -1; see open_detached_mount */
    pthread_t thread;
    struct map answered; /* by version_of_file */
};

struct error *request_server_start(struct stand_ins *stand_ins, stand_in_maker *make, void *context,
                                   struct request_server *server);
void request_server_stop(struct request_server *server);
