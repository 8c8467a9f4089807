/* The library of the examples. */
#pragma once

#include <stddef.h>
#include <stdio.h>

struct tally {
    size_t words;
    size_t numbers;
    size_t lines;
};

/* Adds the rest of the file to the tally. */
void tally_file(FILE *file, struct tally *tally);
