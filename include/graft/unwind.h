/* libgraft: takes the call stack of a thread, with or without frame pointers.
 *
 * No function needs a set-up call, takes a lock, allocates or changes errno. So all may be called in a signal handler,
 * inside malloc, and from any number of threads. A walk needs up to 8 KiB of stack, and never faults on a damaged
 * stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores up to `capacity` return addresses of this thread, the innermost first, as backtrace() does. frames[0] lies in
 * the caller. Returns how many were stored. */
size_t graft_unwind(void **frames, size_t capacity);

/* As graft_unwind, but starts from the context that a signal handler received or getcontext saved. frames[0] is the
 * context's own instruction pointer. */
size_t graft_unwind_context(const ucontext_t *context, void **frames, size_t capacity);

enum graft_unwind_end {
    GRAFT_UNWIND_COMPLETE,  /* the outermost frame was reached; any other value means a cut stack */
    GRAFT_UNWIND_FULL,      /* there are more frames than room */
    GRAFT_UNWIND_NO_RULE,   /* the last frame has neither unwind information nor a frame pointer */
    GRAFT_UNWIND_BAD_STACK, /* the last frame's rule leads to memory that cannot be read, or makes no progress */
};

struct graft_unwind_result {
    size_t count;
    enum graft_unwind_end end;
    bool used_frame_pointers; /* some code had no unwind information, so a frame may have been missed */
};

/* As graft_unwind_context, or with a NULL context as graft_unwind, and also tells why the walk ended. Unless `is_exact`
 * is NULL, it has room for `capacity` flags and gets one for each frame: whether that is the address of an interrupted
 * instruction. Any other is a return address, to be looked up one byte earlier. */
struct graft_unwind_result graft_unwind_detailed(const ucontext_t *context, void **frames, bool *is_exact,
                                                 size_t capacity);

/* A file that was loaded. One that graft_locate gives stays valid for as long as libgraft is loaded. A program may also
 * fill one in, to symbolize what another process has stored. */
struct graft_module {
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    int64_t changed; /* with no build ID: the file's ctime, in nanoseconds since 1970; zero for any */
};

/* An address in a form that keeps its meaning after its module is unloaded. */
struct graft_location {
    const struct graft_module *module; /* NULL if the address lies in no file */
    uint64_t offset;                   /* the address as it is in the module's file; with no module, unchanged */
};

/* Stores a location for each of `count` addresses, whose modules must still be loaded. libgraft-symbolize can name the
 * locations at any later time. */
void graft_locate(void *const *addresses, size_t count, struct graft_location *locations);

/* Totals over all threads, since the library was loaded. */
struct graft_unwind_statistics {
    uint64_t hits;       /* frames whose rule was in the cache */
    uint64_t misses;     /* frames for which unwind information was read */
    uint64_t resets;     /* rules that were dropped to make room, as those of unloaded libraries are */
    uint64_t cut_stacks; /* walks that ended before the outermost frame */
};

struct graft_unwind_statistics graft_unwind_get_statistics(void);

#ifdef __cplusplus
}
#endif
