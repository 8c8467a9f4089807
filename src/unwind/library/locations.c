/* Implements graft_locate. It describes each module once, in a table that only grows. Threads and signal handlers add
 * to it without a lock: each fills in a description, and then publishes it by a compare-and-swap. */
#include <graft/unwind.h>

#include "base/numbers.h"
#include "unwind/library/files.h"
#include "unwind/library/process.h"

#include <limits.h>
#include <link.h>
#include <string.h>

enum {
    BUCKETS = 1 << 15,
    MAX_PROBES = 256,
    ARENA_SIZE = 4 << 20, /* for about 20,000 modules; only the pages in use take memory */
};

/* The build ID and the path follow it. */
struct kept_module {
    struct graft_module module;
    uint64_t key;
};

static struct kept_module *table[BUCKETS];
static _Alignas(struct kept_module) uint8_t arena[ARENA_SIZE];
static uint64_t arena_used;

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof hash) {
        uint64_t word = 0;
        if (size - i >= sizeof word)
            memcpy(&word, (const uint8_t *)bytes + i, sizeof word);
        else
            memcpy(&word, (const uint8_t *)bytes + i, size - i);
        hash ^= word;
        hash = random_next(&hash);
    }
    return hash;
}

/* Tells modules apart by a name and their build ID. Without an ID, another library of the same name shows only in its
 * file's stamp. The program itself has no name, and never changes. */
static uint64_t key_of(const char *name, struct span id)
{
    uint64_t key = add_to_hash(0, name, strlen(name));
    if (id.size || !*name)
        return add_to_hash(key, id.bytes, id.size);
    struct file_stamp stamp = stamp_of_file(name);
    return add_to_hash(key, &stamp, sizeof stamp);
}

/* Returns NULL if the arena is full. */
static struct kept_module *describe(const char *path, struct span id, uint64_t key)
{
    size_t path_size = strlen(path) + 1;
    uint64_t size = align_up(sizeof(struct kept_module) + id.size + path_size, sizeof(uint64_t));
    uint64_t start = __atomic_fetch_add(&arena_used, size, __ATOMIC_RELAXED);
    if (start + size > ARENA_SIZE)
        return NULL;
    struct kept_module *kept = (struct kept_module *)&arena[start];
    uint8_t *bytes = (uint8_t *)(kept + 1);
    if (id.size)
        memcpy(bytes, id.bytes, id.size);
    memcpy(bytes + id.size, path, path_size);
    int64_t changed = id.size ? 0 : stamp_of_file(path).changed;
    *kept = (struct kept_module){{(const char *)bytes + id.size, bytes, id.size, changed}, key};
    return kept;
}

/* Finds the module with this key. If there is none, and `path` is not NULL, adds it. */
static const struct graft_module *find_module(uint64_t key, const char *path, struct span id)
{
    struct kept_module *fresh = NULL;
    for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
        struct kept_module **bucket = &table[(key + probe) % BUCKETS];
        struct kept_module *kept = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
        if (!kept) {
            fresh = fresh || !path ? fresh : describe(path, id, key);
            if (!fresh)
                return NULL;
            if (__atomic_compare_exchange_n(bucket, &kept, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
                kept = fresh;
        }
        if (kept->key == key)
            return &kept->module;
    }
    return NULL;
}

/* Takes the path from the kernel, since the loader's name may be relative to a folder that the process has left, or
 * lead to a newer file. Its key is then that other file's, so the module goes under the key of its path. */
__attribute__((noinline)) static const struct graft_module *add_module(const struct dl_find_object *object,
                                                                       struct span id, uint64_t key)
{
    char mapped[PATH_MAX];
    const char *name = object->dlfo_link_map->l_name;
    const char *path = mapped_path((uint64_t)object->dlfo_map_start, mapped, sizeof mapped) ? mapped : name;
    if (!id.size && *name) {
        uint64_t inode = stamp_of_file(name).inode;
        key = inode && inode == stamp_of_file(path).inode ? key : key_of(path, id);
    }
    return find_module(key, path, id);
}

static const struct graft_module *keep_module(const struct dl_find_object *object)
{
    const struct span id = loaded_build_id(object);
    const uint64_t key = key_of(object->dlfo_link_map->l_name, id);
    const struct graft_module *known = find_module(key, NULL, id);
    bool has_room = __atomic_load_n(&arena_used, __ATOMIC_RELAXED) < ARENA_SIZE;
    return known || !has_room ? known : add_module(object, id, key);
}

EXPORTED void graft_locate(void *const *addresses, size_t count, struct graft_location *locations)
{
    struct dl_find_object object = {0}; /* of the address before, which is often in the same module */
    const struct graft_module *module = NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = (uint64_t)addresses[i];
        if (!module || address < (uint64_t)object.dlfo_map_start || address >= (uint64_t)object.dlfo_map_end)
            module = _dl_find_object(addresses[i], &object) == 0 ? keep_module(&object) : NULL;
        locations[i] = (struct graft_location){module, module ? address - object.dlfo_link_map->l_addr : address};
    }
}
