/* Finds the process's hub. Modules know nothing of each other, and any fixed address may be the program's.
 *
 * So the first module maps a beacon, wherever the kernel likes: a private page of the recording's marker file, which
 * later modules recognize by its name in /proc/self/maps, and into which it writes the hub's address. If two modules
 * start at once, each maps a beacon and then looks again, so at least one sees the other's. The one with the lower
 * address makes the hub, unless the other has decided to do so already. */
#include "hub.h"

#include "unwind/readable.h"

#include <linux/mman.h>
#include <linux/time_types.h>

enum {
    NAP = 100000, /* nanoseconds */
    MAX_NAPS = 20000,
};

struct beacon {
    struct recording_marker marker; /* as in the file */
    uint64_t signature;             /* of the recording's folder, and of the hub's layout */
    int64_t hub;                    /* zero until it is known; minus an errno if there can be none */
    bool defers;                    /* its module has seen a lower beacon, and will make no hub */
};

struct beacon_search {
    uint64_t signature;
    struct beacon *own; /* NULL before this module has mapped one */
    int64_t hub;
};

static bool is_beacon(const struct mapping *mapping, uint64_t signature)
{
    static const char name[] = "/" RECORDING_MARKER_NAME;
    const char *last_slash = NULL;
    for (const char *letter = mapping->path; *letter; letter++)
        last_slash = *letter == '/' ? letter : last_slash;
    return last_slash && __builtin_memcmp(last_slash, name, sizeof name - 1) == 0 &&
           __builtin_memcmp(mapping->permissions, "rw-p", 4) == 0 && !mapping->offset &&
           page_is_readable(mapping->start) &&
           __atomic_load_n(&((const struct beacon *)mapping->start)->signature, __ATOMIC_SEQ_CST) == signature;
}

/* Waits until the other beacon's module has a hub or, if that beacon is the higher one, defers to this one. The wait is
 * bounded, since a fork may have left the beacon without its thread. */
static int64_t await_decision(const struct beacon *other, bool is_lower)
{
    for (uint32_t naps = 0; naps < MAX_NAPS; naps++) {
        if (__atomic_load_n(&other->hub, __ATOMIC_ACQUIRE) ||
            (!is_lower && __atomic_load_n(&other->defers, __ATOMIC_ACQUIRE)))
            break;
        SYSTEM_CALL(__NR_nanosleep, (&(struct __kernel_timespec){.tv_nsec = NAP}), NULL);
    }
    return __atomic_load_n(&other->hub, __ATOMIC_ACQUIRE);
}

/* Takes the hub from another module's beacon, if this mapping is one. Lower beacons are visited first. */
static bool consult_beacon(void *context, const struct mapping *mapping)
{
    struct beacon_search *search = context;
    const struct beacon *other = (const struct beacon *)mapping->start;
    if (other == search->own || !is_beacon(mapping, search->signature))
        return true;
    bool is_lower = mapping->start < (uint64_t)search->own;
    if (is_lower)
        __atomic_store_n(&search->own->defers, true, __ATOMIC_RELEASE);
    search->hub = await_decision(other, is_lower);
    return !search->hub;
}

static int64_t map_beacon(struct runtime_state *state)
{
    set_marker_path(state);
    int64_t descriptor = system_open(state->path.bytes, O_RDONLY);
    if (descriptor < 0)
        return descriptor;
    int64_t beacon = SYSTEM_CALL(__NR_mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
    system_close(descriptor);
    return beacon;
}

static int64_t make_hub(struct runtime_state *state, struct beacon_search *search)
{
    int64_t beacon = map_beacon(state);
    if (beacon < 0)
        return beacon;
    search->own = (struct beacon *)beacon;
    __atomic_store_n(&search->own->signature, search->signature, __ATOMIC_SEQ_CST);
    visit_mappings(state, consult_beacon, search);
    if (!search->hub) {
        void *hub = map_memory(CALLS_HUB_SIZE);
        search->hub = hub ? (int64_t)hub : -ENOMEM;
    }
    __atomic_store_n(&search->own->hub, search->hub, __ATOMIC_RELEASE);
    return search->hub;
}

int64_t find_hub(struct runtime_state *state)
{
    uint64_t layout = offsetof(struct hub, threads) + sizeof(struct thread) + CALLS_HUB_SIZE;
    struct beacon_search search = {hash_bytes(layout, state->folder.bytes, (int64_t)state->folder.length) | 1};
    int64_t failure = visit_mappings(state, consult_beacon, &search);
    if (failure)
        return failure;
    return search.hub ? search.hub : make_hub(state, &search);
}
