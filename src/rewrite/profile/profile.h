/* A profile says how often the code of one file ran. It is the one form that the optimizer reads, whatever the code
 * was measured with: exact counts go straight in, and samples and branch records go through a raw profile
 * (rewrite/profile/raw_profile.h).
 *
 * It is keyed by address and not by block, so it fits any graph of the same code. A zeroed profile is empty. Once it
 * is filled, any thread may read it. */
#pragma once

#include "recording/counts/counts.h"
#include "rewrite/program/graph.h"

/* Straight-line code, of `size` bytes and so many `instructions`, that ran `count` times. */
struct profile_range {
    uint64_t address;
    uint64_t count;
    uint32_t size;
    uint32_t instructions;
};

enum transfer_kind {
    TRANSFER_FALL,            /* on to the next instruction */
    TRANSFER_TAKEN,           /* a jump, a taken branch, or a case of a jump table */
    TRANSFER_CALL,            /* a direct call */
    TRANSFER_UNRESOLVED_JUMP, /* an indirect jump that no recovered table explains */
    TRANSFER_INDIRECT_CALL,
};

/* Control went from one instruction to another `count` times. */
struct transfer {
    uint64_t from; /* the last byte of the instruction */
    uint64_t to;   /* zero outside the file */
    uint64_t count;
    enum transfer_kind kind;
};

/* Ranges and transfers are sorted by address. The same one may be there more than once, and then the counts add up. */
struct profile {
    VECTOR(struct profile_range) ranges;
    VECTOR(struct transfer) transfers;
    address_vector entries; /* sorted: the labels that add_label_entries chose as further entries */
    uint64_t instructions;  /* how many ran in all */
    uint64_t lost;          /* the processes and indirect branches that could not be recorded */
};

/* Adds what the recording holds for the image. It is an error if it knows only other builds. `path` is the
 * recording's, for messages. */
struct error *profile_add_counts(struct profile *profile, const struct counts_recording *recording, const char *path,
                                 const struct image *image);

/* The error for a profile at `path` that has the file `recorded` with another build ID than the image's. */
MAKES_ERROR struct error *profile_of_other_build(const char *path, const char *recorded,
                                                 const struct build_id *recorded_id, const struct image *image);

void profile_deinit(struct profile *profile);

/* Adds the counts of another profile of the same build. */
void profile_add_profile(struct profile *profile, const struct profile *other);

/* Splits ranges so that one starts at each address in `cuts`, which are sorted starts of instructions. */
void profile_cut_ranges(struct profile *profile, const struct program *program, const address_vector *cuts);

/* An array, by function number, of how many instructions each function ran. The caller frees it. */
uint64_t *profile_weigh_functions(const struct profile *profile, const struct program *program);

/* Fills in the counts of the graph's blocks and edges. */
void profile_weigh_graph(const struct profile *profile, const struct program *program, struct graph *graph);

/* A slice of a profile's transfers. `end` is one past the last. */
struct transfer_range {
    const struct transfer *first;
    const struct transfer *end;
};

/* The transfers whose `from` lies in the `size` bytes at `address`. */
struct transfer_range profile_transfers_from(const struct profile *profile, uint64_t address, uint64_t size);

/* The GOT slot that the transfer goes through, with or without the PLT; or NULL. */
const struct relocation *import_of_transfer(const struct program *program, const struct transfer *transfer);

/* Where the transfer ends up. For one through a GOT slot, that is the file's own definition of the import, if it has
 * one. */
uint64_t final_target(const struct program *program, const struct transfer *transfer);
