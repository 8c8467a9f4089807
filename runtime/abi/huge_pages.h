/* What Graft tells the start-up code that --huge-pages and --huge-heap add to a file (runtime/huge_pages).
 * Freestanding, and also read by the assembler. */
#pragma once

/* The imports that --huge-heap hooks, by number. huge_heap_imports has their names. */
#define HOOK_MALLOC 0
#define HOOK_CALLOC 1
#define HOOK_REALLOC 2
#define HOOK_NEW 3
#define HOOK_NEW_ARRAY 4
#define HOOK_MMAP 5
#define HOOK_MMAP64 6
#define HOOK_PRCTL 7
#define HOOK_SYSCALL 8
#define HOOK_SECCOMP_LOAD 9
#define HOOK_MLOCKALL 10
#define HOOK_SETRLIMIT 11
#define HOOK_SETRLIMIT64 12
#define HOOK_PRLIMIT 13
#define HOOK_PRLIMIT64 14
#define HOOK_COUNT 15

/* The hooks below this number give huge pages. The others only watch for reasons to stop. */
#define HOOK_FIRST_WATCHER HOOK_PRCTL

#define HUGE_CONFIG_NEXT 0
#define HUGE_CONFIG_MEMORY 8
#define HUGE_CONFIG_SIZE 208

/* The writable memory that --huge-heap needs. */
#define HUGE_HEAP_MEMORY_SIZE 8192

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* Arrays, since the start-up code has no relocations and so can hold no pointers. */
static const char huge_heap_imports[HOOK_COUNT][16] = {
    [HOOK_MALLOC] = "malloc",           [HOOK_CALLOC] = "calloc",
    [HOOK_REALLOC] = "realloc",         [HOOK_NEW] = "_Znwm",
    [HOOK_NEW_ARRAY] = "_Znam",         [HOOK_MMAP] = "mmap",
    [HOOK_MMAP64] = "mmap64",           [HOOK_PRCTL] = "prctl",
    [HOOK_SYSCALL] = "syscall",         [HOOK_SECCOMP_LOAD] = "seccomp_load",
    [HOOK_MLOCKALL] = "mlockall",       [HOOK_SETRLIMIT] = "setrlimit",
    [HOOK_SETRLIMIT64] = "setrlimit64", [HOOK_PRLIMIT] = "prlimit",
    [HOOK_PRLIMIT64] = "prlimit64",
};

/* Addresses are distances from this structure, and zero stands for none. */
struct huge_pages_config {
    int64_t next;   /* the original entry point or initializer */
    int64_t memory; /* of HUGE_HEAP_MEMORY_SIZE zeroed bytes; none without --huge-heap */
    int64_t base;   /* the file's address zero */
    int64_t code;   /* the start of the code that is to lie on huge pages */
    uint64_t code_size;
    int64_t dynamic; /* the file's dynamic section, by which it finds itself among the loaded files */
    int64_t relro;   /* the pages that the loader makes read-only after relocating them */
    uint64_t relro_size;
    int64_t first_word; /* this, `bitmaps` and the addends behind those are as in struct packed_relocations */
    int64_t bitmaps;
    uint64_t bitmap_count;
    int64_t got_slots[HOOK_COUNT];
};

_Static_assert(sizeof(struct huge_pages_config) == HUGE_CONFIG_SIZE &&
                   offsetof(struct huge_pages_config, next) == HUGE_CONFIG_NEXT &&
                   offsetof(struct huge_pages_config, memory) == HUGE_CONFIG_MEMORY,
               "the assembler knows the layout");
#endif
