/* Tells the unwinder what one file's instructions show and its unwind information does not. Answers are kept, since a
 * search takes far longer than a whole walk. Addresses are the file's own. */
#pragma once

#include "base/map.h"
#include "binary/elf/symbols.h"
#include "binary/x86/frames.h"
#include "unwind/walk.h"

struct function_symbol {
    uint64_t address;
    size_t index; /* in the symbol table */
};

struct inferred_frame {
    enum unwind_inference outcome;
    struct x86_frame frame;
};

/* A zeroed one is empty. */
struct inferred_frames {
    VECTOR(struct inferred_frame) frames;
    struct map frame_numbers;    /* by address, doubled, plus one if it is exact: an index into `frames`, plus one */
    struct map distances;        /* by address: see infer_frame_pointer */
    struct symbol_table symbols; /* read when first needed */
    VECTOR(struct function_symbol) functions; /* those with a size, sorted */
    bool has_symbols;
};

/* These two answer the callbacks of struct unwind_space that have their names. */
enum unwind_inference infer_row(struct inferred_frames *inferred, const struct image *image, uint64_t address,
                                bool is_exact, struct cfi_row *row);
bool infer_frame_pointer(struct inferred_frames *inferred, const struct image *image, struct span function,
                         uint64_t address, uint64_t *distance);

/* Finds that distance on `stack`, a copy of memory from the stack pointer up: the frame pointer points just below the
 * return address of a direct call of `function`. Fails unless there is exactly one, since others may be left over from
 * earlier calls. `bias` is what the process adds to the image's addresses. */
bool search_frame_pointer(const struct image *image, uint64_t bias, uint64_t function, struct span stack,
                          uint64_t *distance);

void inferred_frames_deinit(struct inferred_frames *inferred);
