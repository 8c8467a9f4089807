/* Finds, replaces and moves the uses of a table. */
#include "report/simulate/use_counts.h"

#include "base/memory.h"
#include "base/numbers.h"

enum {
    WAYS = 4,
    FIRST_CAPACITY = 64,
    FREE_CAPACITY = 1024,  /* any thread may have so many uses */
    ACCESSES_FOR_USE = 16, /* and one more for each so many accesses */
    MAX_CAPACITY = 1 << 16,
};

/* Returns the use with this key, or else the one to replace. */
static struct use_count *find_place(const struct use_table *table, uint64_t address, uint32_t step, uint32_t phase)
{
    uint64_t hash = (address + ((uint64_t)(step + phase) << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    struct use_count *set = &table->uses[(hash >> 40) * WAYS & (table->capacity - 1)];
    struct use_count *lowest = set;
    for (struct use_count *use = set; use < set + WAYS; use++) {
        if (use->address == address && use->step == step && use->phase == phase)
            return use;
        if (use->count + use->inherited < lowest->count + lowest->inherited)
            lowest = use;
    }
    return lowest;
}

/* Each set splits in two, so every use finds room. */
static void grow(struct use_table *table)
{
    const struct use_table old = *table;
    table->capacity = max_u64(2 * old.capacity, FIRST_CAPACITY);
    table->uses = allocate(table->capacity, sizeof *table->uses);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.uses[i].count)
            *find_place(table, old.uses[i].address, old.uses[i].step, old.uses[i].phase) = old.uses[i];
    free(old.uses);
}

static bool may_grow(const struct use_table *table)
{
    return table->capacity < min_u64(FREE_CAPACITY + table->accesses / ACCESSES_FOR_USE, MAX_CAPACITY);
}

void use_table_add(struct use_table *table, const struct trace_record *record, uint32_t phase,
                   const struct data_place *place)
{
    if (!table->accesses++)
        grow(table);
    struct use_count *use = find_place(table, record->address, record->step, phase);
    if (use->count && use->address == record->address && use->step == record->step && use->phase == phase) {
        use->count++;
        return;
    }
    if (use->count && may_grow(table)) {
        grow(table);
        use = find_place(table, record->address, record->step, phase);
    }
    *use = (struct use_count){record->address,
                              1,
                              use->count + use->inherited,
                              .step = record->step,
                              .phase = phase,
                              .size = record->size,
                              .is_write = record->type == ACCESS_STORE};
    if (use->is_write)
        use->place = *place;
}

void use_table_deinit(struct use_table *table)
{
    free(table->uses);
}
