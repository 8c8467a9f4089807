/* Counts the targets of indirect branches where the helpers' inline look-up does not suffice, and keeps each site's
 * usual target a frequent one. */
#include "counts.h"

/* The bucket for a pair of site and target, which is claimed if the pair is new; or NULL if there is no room. */
static struct target_entry *bucket_for(uint64_t key)
{
    struct target_entry *table = config_place(graft_config.targets);
    for (uint64_t probe = 0; probe < TARGET_MAX_PROBES; probe++) {
        struct target_entry *entry = &table[(target_home(key) + probe) & graft_config.target_mask];
        uint64_t found = __atomic_load_n(&entry->key, __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&entry->key, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            found = key;
        if (found == key)
            return entry;
    }
    return NULL;
}

/* A site's first target is often one from start-up. So a pair that has become twice as frequent as the usual one takes
 * its place, and the old one's count moves to the hash table. The helper then fills in the new distance. */
static void review_usual(uint64_t key, uint64_t count)
{
    struct usual_target *usual = (struct usual_target *)config_place(graft_config.usual_targets) + (key >> 32) - 1;
    uint64_t old_key = __atomic_load_n(&usual->entry.key, __ATOMIC_RELAXED);
    struct target_entry *old = old_key && old_key != key ? bucket_for(old_key) : NULL;
    if (!old || count / 2 <= old->count + usual->entry.count)
        return;
    __atomic_store_n(&usual->distance, 0, __ATOMIC_SEQ_CST); /* no target lies there, so probes stop counting in line */
    __atomic_fetch_add(&old->count, __atomic_exchange_n(&usual->entry.count, 0, __ATOMIC_SEQ_CST), __ATOMIC_RELAXED);
    __atomic_store_n(&usual->entry.key, key, __ATOMIC_SEQ_CST);
}

/* This serves a new pair, a pair that is not in its first bucket, a pair whose count is a multiple of
 * TARGET_REVIEW_INTERVAL, and every pair of an exact recording. */
void add_target(uint64_t key)
{
    struct target_entry *entry = bucket_for(key);
    uint64_t count = __atomic_fetch_add(entry ? &entry->count : &own_counter_file()->dropped, 1, __ATOMIC_RELAXED);
    if (entry && count && count % TARGET_REVIEW_INTERVAL == 0 && !graft_config.is_exact)
        review_usual(key, count);
}
