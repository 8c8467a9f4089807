/* A vector is a typed, growable array. A zeroed vector is empty, and growing one invalidates pointers into it. The
 * macros take a pointer to the vector, and may evaluate it more than once. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

typedef VECTOR(uint64_t) address_vector;
typedef VECTOR(uint32_t) index_vector;
typedef VECTOR(char *) text_vector;

/* Reallocates `items` for at least `needed` items, and updates the capacity. It serves the macros below. */
__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t item_size, size_t needed, size_t *capacity);

#define vector_reserve(vector, needed)                                                                                 \
    ((vector)->items && (needed) <= (vector)->capacity                                                                 \
         ? (void)0                                                                                                     \
         : (void)((vector)->items =                                                                                    \
                      vector_grow((vector)->items, sizeof *(vector)->items, (needed), &(vector)->capacity)))

#define vector_push(vector, ...)                                                                                       \
    (vector_reserve(vector, (vector)->count + 1), (void)((vector)->items[(vector)->count] = (__VA_ARGS__)),            \
     (void)(vector)->count++)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_for_each(item, vector)                                                                                  \
    for (__auto_type(item) = (vector)->items; (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_deinit(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* Frees the vector's spare capacity. */
#define vector_trim(vector)                                                                                            \
    ((vector)->capacity = 0,                                                                                           \
     (vector)->items = vector_grow((vector)->items, sizeof *(vector)->items, (vector)->count, &(vector)->capacity))

#define vector_sort(vector, compare)                                                                                   \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) : (void)0)

/* The macros for sorting and searching by key need items whose first member is a uint64_t key, such as an address. */

/* Sorts by key. Items with equal keys keep their order. */
#define vector_sort_by_key(vector) sort_by_key((vector)->items, (vector)->count, sizeof *(vector)->items)

/* How many items of a sorted vector have a key below `key`: the index of the first that is not. */
#define vector_lower_bound(vector, key) count_keys_below((vector)->items, (vector)->count, sizeof *(vector)->items, key)

/* The last item of a sorted vector whose key is at most `key`, or NULL. */
#define vector_floor(vector, key)                                                                                      \
    ((__typeof__((vector)->items))find_floor((vector)->items, (vector)->count, sizeof *(vector)->items, key))

/* The untyped functions behind those macros. They also serve plain arrays. */
void sort_by_key(void *items, size_t count, size_t item_size);
size_t count_keys_below(const void *items, size_t count, size_t item_size, uint64_t key);
void *find_floor(void *items, size_t count, size_t item_size, uint64_t key);

/* Sorts the addresses and removes duplicates. */
void addresses_sort_unique(address_vector *addresses);

/* Frees each text, then the vector. */
void texts_deinit(text_vector *texts);
