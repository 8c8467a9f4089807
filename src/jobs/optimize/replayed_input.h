/* Gives several runs of a command the same standard input.
 *
 * A file is read again from where it stood. What comes through a pipe or a socket is copied as the first run takes it,
 * since reading to its end beforehand would hang on one that stays open. All runs share a terminal or other device. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* It must stay at one address. A zeroed one needs no replayed_input_deinit. */
struct replayed_input {
    int descriptor; /* for the next run */
    off_t start;    /* where that run must begin to read; negative for a device */
    char *copy_path;
    int copy;
    int pipe[2];
    pthread_t feeder;
    bool is_feeding;
    bool is_incomplete; /* the copy could not be written */
};

/* Prepares the input of the first run. The copy goes into the folder `scratch`. */
struct error *replayed_input_init(const char *scratch, struct replayed_input *input);

/* Prepares the input of any later run. */
struct error *replayed_input_rewind(struct replayed_input *input);
void replayed_input_deinit(struct replayed_input *input);
