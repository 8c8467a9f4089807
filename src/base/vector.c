/* The untyped functions behind the vector macros: growing, a stable merge sort, and binary search. */
#include "base/vector.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum {
    SMALL_SIZE = 1024, /* in bytes; a smaller vector grows fourfold, as moving it costs more than spare room */
    MANY_ITEMS = 512,  /* see count_keys_below */
};

void *vector_grow(void *items, size_t item_size, size_t needed, size_t *capacity)
{
    size_t grown = *capacity * item_size < SMALL_SIZE ? 4 * *capacity : *capacity + *capacity / 2;
    *capacity = max_u64(max_u64(needed, 4), grown);
    return reallocate(items, *capacity, item_size);
}

static uint64_t key_at(const void *items, size_t item_size, size_t index)
{
    uint64_t key;
    memcpy(&key, (const char *)items + index * item_size, sizeof key);
    return key;
}

/* `spare` must have room for half of the items. */
static void merge_sort(char *items, size_t count, size_t size, char *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, half, size, spare);
    merge_sort(items + half * size, count - half, size, spare);
    if (key_at(items, size, half - 1) <= key_at(items, size, half))
        return;
    memcpy(spare, items, half * size);
    for (size_t left = 0, right = half, next = 0; left < half; next++) {
        bool from_right = right < count && key_at(items, size, right) < key_at(spare, size, left);
        memcpy(items + next * size, from_right ? items + right++ * size : spare + left++ * size, size);
    }
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
    size_t sorted = 1;
    while (sorted < count && key_at(items, item_size, sorted - 1) <= key_at(items, item_size, sorted))
        sorted++;
    if (sorted >= count)
        return;
    char *spare = reallocate(NULL, count / 2, item_size);
    merge_sort(items, count, item_size, spare);
    free(spare);
}

/* A binary search in two loops. Comparisons cannot be predicted, so a short range is searched without branches. In a
 * long range cache misses cost more, and there a branch lets the processor fetch the next key speculatively. */
size_t count_keys_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t low = 0;
    for (; count > MANY_ITEMS; count -= count / 2)
        if (__builtin_expect_with_probability(key_at(items, item_size, low + count / 2 - 1) < key, true, 0.99))
            low += count / 2;
    for (; count > 1; count -= count / 2)
        low += (count / 2) & -(size_t)(key_at(items, item_size, low + count / 2 - 1) < key);
    return low + (count && key_at(items, item_size, low) < key);
}

void *find_floor(void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t at_most = key == UINT64_MAX ? count : count_keys_below(items, count, item_size, key + 1);
    return at_most ? (char *)items + (at_most - 1) * item_size : NULL;
}

void addresses_sort_unique(address_vector *addresses)
{
    vector_sort_by_key(addresses);
    size_t kept = 0;
    vector_for_each (address, addresses)
        if (!kept || addresses->items[kept - 1] != *address)
            addresses->items[kept++] = *address;
    addresses->count = kept;
}

void texts_deinit(text_vector *texts)
{
    vector_for_each (text, texts)
        free(*text);
    vector_deinit(texts);
}
