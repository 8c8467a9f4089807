/* libgraft-symbolize: from addresses to functions, files, lines and inline frames.
 *
 * It reads DWARF from the file itself, or from a debug file found by build ID, by debuglink, or through debuginfod if
 * DEBUGINFOD_URLS is set; without DWARF it gives symbols alone. A symbolizer serves one thread at a time. It allocates,
 * so it is not for signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct graft_symbolizer graft_symbolizer;

/* Opens a symbolizer for addresses as they are in the ELF file at `path`, before any load bias. On failure it returns
 * NULL and, unless `message` is NULL, stores the reason there for the caller to free. */
graft_symbolizer *graft_symbolizer_open(const char *path, char **message);

/* Opens a symbolizer for addresses in this process. Each call of graft_symbolize sees the libraries loaded then. */
graft_symbolizer *graft_symbolizer_open_process(void);

void graft_symbolizer_close(graft_symbolizer *symbolizer);

enum graft_symbolize_flag {
    GRAFT_DEMANGLE = 1,         /* demangle C++ and Rust names */
    GRAFT_INLINE_FRAMES = 2,    /* also give the functions into which the code was inlined */
    GRAFT_RETURN_ADDRESSES = 4, /* look each address up one byte earlier, inside the call */
};

/* The source position of an address, in one function. A field that is not known is NULL or zero. */
struct graft_frame {
    size_t index; /* of the address in the array that was passed */
    const char *function;
    const char *file;
    const char *module;
    uint64_t module_address; /* the address as it is in the module's file */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    bool is_inlined; /* this function was inlined into that of the next frame */
};

/* Gives at least one frame for each address, in order, the innermost first. The frames and their texts are valid until
 * the next call with this symbolizer. */
const struct graft_frame *graft_symbolize(graft_symbolizer *symbolizer, const uint64_t *addresses, size_t count,
                                          uint32_t flags, size_t *frame_count);

struct graft_location;

/* As graft_symbolize, for the locations that libgraft's graft_locate has stored. Their modules need not be loaded
 * any more. If a module's file has been replaced, and no debug file has its build ID, its frames have no names. */
const struct graft_frame *graft_symbolize_locations(graft_symbolizer *symbolizer,
                                                    const struct graft_location *locations, size_t count,
                                                    uint32_t flags, size_t *frame_count);

#ifdef __cplusplus
}
#endif
