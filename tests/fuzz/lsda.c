/* Fuzzes the reader of exception tables. One that can be read must come back the same from Graft's own encoding. */
#include "binary/cfi/lsda.h"
#include "fuzz.h"

#include <string.h>

enum {
    CODE_ADDRESS = 0x10000,
    CODE_SIZE = 0x10000,
    TABLE_ADDRESS = 0x100000,
    COPY_ADDRESS = 0x200000,
};

struct exceptions {
    lsda_site_vector sites;
    struct lsda_handlers handlers;
};

static bool exceptions_init(struct span memory, struct exceptions *exceptions)
{
    *exceptions = (struct exceptions){0};
    const struct cfi_fde fde = {.start = CODE_ADDRESS, .size = CODE_SIZE, .lsda = memory.address};
    return lsda_read(memory, &fde, &exceptions->sites, &exceptions->handlers);
}

static void exceptions_deinit(struct exceptions *exceptions)
{
    vector_deinit(&exceptions->sites);
    vector_deinit(&exceptions->handlers.types);
}

/* In a real file, no landing pad is at the very start, and types lie within reach of a relative pointer. */
static bool is_in_reach(const struct exceptions *exceptions)
{
    bool is_near = true;
    vector_for_each (site, &exceptions->sites)
        is_near &= site->landing_pad != CODE_ADDRESS;
    vector_for_each (type, &exceptions->handlers.types)
        is_near &= *type < COPY_ADDRESS;
    return is_near;
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

static void check_copy(const struct exceptions *old)
{
    byte_buffer section = {0};
    struct exceptions new;
    lsda_write(&section, COPY_ADDRESS, CODE_ADDRESS, &old->sites, &old->handlers);
    require(exceptions_init(buffer_span(&section, COPY_ADDRESS), &new), "the copy can be read");
    require(same_bytes(old->sites.items, old->sites.count * sizeof *old->sites.items, new.sites.items,
                       new.sites.count * sizeof *new.sites.items),
            "the call sites survive");
    require(same_bytes(old->handlers.types.items, old->handlers.types.count * sizeof(uint64_t),
                       new.handlers.types.items, new.handlers.types.count * sizeof(uint64_t)),
            "the types survive");
    exceptions_deinit(&new);
    vector_deinit(&section);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct exceptions exceptions;
    if (exceptions_init((struct span){bytes, size, TABLE_ADDRESS}, &exceptions) && is_in_reach(&exceptions))
        check_copy(&exceptions);
    exceptions_deinit(&exceptions);
    return 0;
}
