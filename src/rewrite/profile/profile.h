/* How often the code of one file ran, by address, whatever it was measured with. A zeroed profile is empty. */
#pragma once

#include "recording/counts/counts.h"
#include "rewrite/program/graph.h"

struct profile_range {
    uint64_t address;
    uint64_t count;
    uint32_t size;
    uint32_t instructions;
};

enum transfer_kind {
    TRANSFER_FALL,
    TRANSFER_TAKEN,
    TRANSFER_CALL,
    TRANSFER_UNRESOLVED_JUMP,
    TRANSFER_INDIRECT_CALL,
};

struct transfer {
    uint64_t from; /* the last byte of the instruction */
    uint64_t to;   /* zero outside the file */
    uint64_t count;
    enum transfer_kind kind;
};

/* Ranges and transfers are sorted. The same range or transfer may be there more than once; they add up. */
struct profile {
    VECTOR(struct profile_range) ranges;
    VECTOR(struct transfer) transfers;
    address_vector entries; /* that make_labels_entries chose, sorted */
    uint64_t instructions;
    uint64_t lost;
};

/* Adds what the recording from `path` holds for the image. It is an error if it knows only other builds. */
struct error *profile_add_counts(struct profile *profile, const struct counts_recording *recording, const char *path,
                                 const struct image *image);

MAKES_ERROR struct error *profile_of_other_build(const char *path, const char *recorded,
                                                 const struct build_id *recorded_id, const struct image *image);

void profile_deinit(struct profile *profile);

/* Makes a range start at each of the sorted instructions that lies inside one. */
void profile_cut_ranges(struct profile *profile, const struct program *program, const address_vector *cuts);

/* The instructions that each of the program's functions ran. The caller frees it. */
uint64_t *profile_weigh_functions(const struct profile *profile, const struct program *program);

/* Fills in the counts of the graph's blocks and edges. */
void profile_weigh_graph(const struct profile *profile, const struct program *program, struct graph *graph);

/* The transfers that start in `size` bytes at `address`. */
struct transfer_range {
    const struct transfer *first;
    const struct transfer *end;
};

struct transfer_range profile_transfers_from(const struct profile *profile, uint64_t address, uint64_t size);

/* The GOT slot that the transfer goes through, with or without the PLT; or NULL. */
const struct relocation *import_of_transfer(const struct program *program, const struct transfer *transfer);

/* Where the transfer ends up: past the PLT, if the file has its own definition. */
uint64_t final_target(const struct program *program, const struct transfer *transfer);
