/* Language-specific data areas: the exception tables of C++, C, Rust and their kin.
 *
 * An LSDA holds call sites (code ranges, each with a landing pad and an action), a table of action chains, a
 * table of types that is indexed backwards from its end, and, behind that, exception specifications. Nothing
 * gives the sizes of the last three, so they are found by following every action. Landing pads compare type
 * indices with constants, so a copy must keep each index. Code in no call site may not throw at all, which is
 * different from a call site with no landing pad. */
#pragma once

#include "base/buffer.h"
#include "binary/cfi/record.h"

/* A call site: the code from `start` up to `end`, and where an exception that passes through it goes. */
struct lsda_site {
    uint64_t start;
    uint64_t end;
    uint64_t landing_pad; /* zero if none */
    uint64_t action;      /* one more than an offset into the actions; zero if it only cleans up */
};

typedef VECTOR(struct lsda_site) lsda_site_vector;

/* The tables of an LSDA other than the call sites, merged over a function's fragments. A zeroed value is empty. The
 * spans borrow the file's bytes, and the owner frees `types`. */
struct lsda_handlers {
    struct span actions;
    struct span specifications;
    address_vector types; /* index 1 first; zero catches everything */
    bool has_type_table;
    uint8_t type_encoding;
    uint8_t site_encoding; /* zero until a table was read */
};

/* Appends the call sites of `fde`, whose LSDA lies in `memory`, and adds its handlers to `handlers`.
 * Returns false if it cannot be read, or contradicts the handlers that are there. */
bool lsda_read(struct span memory, const struct cfi_fde *fde, lsda_site_vector *sites, struct lsda_handlers *handlers);

/* Appends an LSDA for code at `code_start` to a section at `section_address`, and returns its address.
 * No landing pad may lie at `code_start` itself, since an offset of zero means none. The encodings are those of the
 * original, which its personality routine is sure to read; but only ULEB128 can hold a landing pad below the code. */
uint64_t lsda_write(byte_buffer *section, uint64_t section_address, uint64_t code_start, const lsda_site_vector *sites,
                    const struct lsda_handlers *handlers);
