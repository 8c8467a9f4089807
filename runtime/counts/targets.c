/* Counts the targets of indirect branches where the helpers' inline look-up does not suffice. */
#include "counts.h"

/* This serves a new pair, a pair that is not in its first bucket, and every pair of an exact recording. */
void add_target(uint64_t key)
{
    struct target_entry *table = config_place(graft_config.targets);
    for (uint64_t probe = 0; probe < TARGET_MAX_PROBES; probe++) {
        struct target_entry *entry = &table[(target_home(key) + probe) & graft_config.target_mask];
        uint64_t found = __atomic_load_n(&entry->key, __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&entry->key, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            found = key;
        if (found == key) {
            __atomic_fetch_add(&entry->count, 1, __ATOMIC_RELAXED);
            return;
        }
    }
    __atomic_fetch_add(&own_counter_file()->dropped, 1, __ATOMIC_RELAXED);
}
