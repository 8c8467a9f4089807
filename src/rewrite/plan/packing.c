/* An element of either array is much like the one before it. So it is cut into 16-bit words, and stored as a mask of
 * the words that differ, followed by those words. */
#include "rewrite/plan/packing.h"

#include "base/memory.h"

#include <string.h>

enum {
    WORD_SIZE = sizeof(uint16_t),
    MAX_ELEMENT_SIZE = 64 * WORD_SIZE, /* a mask has 64 bits */
};

_Static_assert(sizeof(struct plan_block) <= MAX_ELEMENT_SIZE && sizeof(struct item) <= MAX_ELEMENT_SIZE,
               "a mask must cover an element");

static const uint8_t before_first[MAX_ELEMENT_SIZE];

static size_t mask_size(size_t element_size)
{
    return (element_size / WORD_SIZE + 7) / 8;
}

/* Returns the end of what it wrote. Differences cannot be predicted, so it writes every word and steps over only those
 * that differ. */
static inline uint8_t *pack_array(const void *elements, size_t count, size_t size, uint8_t *output)
{
    const uint8_t *previous = before_first;
    for (const uint8_t *element = elements; count--; previous = element, element += size) {
        uint8_t *mask_place = output;
        uint64_t mask = 0;
        output += mask_size(size);
        for (size_t word = 0; word < size / WORD_SIZE; word++) {
            uint64_t differs = memcmp(element + word * WORD_SIZE, previous + word * WORD_SIZE, WORD_SIZE) != 0;
            memcpy(output, element + word * WORD_SIZE, WORD_SIZE);
            output += differs * WORD_SIZE;
            mask |= differs << word;
        }
        memcpy(mask_place, &mask, mask_size(size));
    }
    return output;
}

/* Returns a new array, and advances `*input`. */
static inline void *unpack_array(const uint8_t **input, size_t count, size_t size)
{
    uint8_t *elements = reallocate(NULL, count, size);
    const uint8_t *previous = before_first;
    const uint8_t *next = *input;
    for (uint8_t *element = elements; count--; previous = element, element += size) {
        uint64_t mask = 0;
        memcpy(&mask, next, mask_size(size));
        memcpy(element, previous, size);
        for (next += mask_size(size); mask; mask &= mask - 1, next += WORD_SIZE)
            memcpy(element + (size_t)__builtin_ctzll(mask) * WORD_SIZE, next, WORD_SIZE);
    }
    *input = next;
    return elements;
}

static void drop_plain_arrays(struct plan_function *function)
{
    free(function->blocks.items);
    free(function->items.items);
    function->blocks.items = NULL;
    function->items.items = NULL;
}

void plan_function_pack(struct plan_function *function)
{
    size_t plain_size =
        function->blocks.count * sizeof(struct plan_block) + function->items.count * sizeof(struct item);
    uint8_t *scratch = reallocate(NULL, plain_size, 2);
    uint8_t *end = pack_array(function->blocks.items, function->blocks.count, sizeof(struct plan_block), scratch);
    end = pack_array(function->items.items, function->items.count, sizeof(struct item), end);
    function->packed = memcpy(reallocate(NULL, (size_t)(end - scratch), 1), scratch, (size_t)(end - scratch));
    free(scratch);
    drop_plain_arrays(function);
    vector_trim(&function->entries);
}

struct visit {
    const struct plan *plan;
    parallel_task *task;
    void *context;
};

static void visit_function(void *context, size_t index, size_t worker)
{
    const struct visit *visit = context;
    struct plan_function *function = &visit->plan->functions.items[index];
    const uint8_t *input = function->packed;
    if (function->packed) {
        function->blocks.items = unpack_array(&input, function->blocks.count, sizeof(struct plan_block));
        function->items.items = unpack_array(&input, function->items.count, sizeof(struct item));
    }
    visit->task(visit->context, index, worker);
    if (function->packed)
        drop_plain_arrays(function);
}

void plan_for_each_in_parallel(const struct plan *plan, parallel_task *task, void *context)
{
    parallel_for(plan->functions.count, visit_function, &(struct visit){plan, task, context});
}
