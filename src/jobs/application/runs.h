/* Runs an application's command, to choose its files and to get their profiles.
 *
 * Named files are counted in a single run. Otherwise the first run is sampled, and the second counts the files that
 * turned out to matter. But many commands do their work only once: a second `make` has nothing to do. Two things help
 * there. When a process of the first run loads a file that is hot already, it waits while the counting copy is made,
 * so the rest of a build is counted in the first run. And where counts are still lacking, the samples fill in. */
#pragma once

#include "jobs/application/files.h"
#include "jobs/optimize/replayed_input.h"
#include "process/launch/requests.h"

/* It must stay at one address. A zeroed one has not run, and needs no runs_deinit. */
struct runs {
    struct application_files *files;
    struct trainer trainer;
    struct time_sampler times;
    struct request_server server;
    struct replayed_input input;
    struct timespec start; /* files that were made from then on are the command's own */
    struct outcome first;  /* of the first run */
    bool has_run;
    bool has_counted_all; /* some run did all of the work with the counting copies in place */
};

/* Runs the command, gives each file its share, and judges the files. After a failure, what was sampled and counted
 * until then can still be read. */
struct error *runs_perform(struct application_files *files, struct runs *runs);
void runs_deinit(struct runs *runs);

/* Adds what the runs have found out about a file to its profile. */
struct error *runs_add_profile(const struct runs *runs, struct application_file *file, const struct program *program,
                               struct profile *profile);
