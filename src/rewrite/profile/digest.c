/* Turns ranges and transfers into rows of four numbers, sorts them, adds up those that differ only in their counts, and
 * hashes the result. */
#include "rewrite/profile/digest.h"

#include "base/buffer.h"
#include "base/numbers.h"

/* The key of a range is its address, size and number of instructions. That of a transfer is its source, target and
 * kind. */
struct row {
    uint64_t key[3];
    uint64_t count;
};

typedef VECTOR(struct row) row_vector;

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(a->key); i++)
        order = compare_u64(a->key[i], b->key[i]);
    return order;
}

/* Appends the number of distinct rows and then those rows, all as LEB128. Leaves `rows` empty. */
static void put_rows(row_vector *rows, byte_buffer *form)
{
    size_t distinct = 0;
    vector_sort(rows, compare_rows);
    vector_for_each (row, rows) {
        if (distinct && compare_rows(&rows->items[distinct - 1], row) == 0)
            rows->items[distinct - 1].count += row->count;
        else
            rows->items[distinct++] = *row;
    }
    rows->count = distinct;
    buffer_uleb(form, distinct);
    vector_for_each (row, rows) {
        for (size_t i = 0; i < COUNT_OF(row->key); i++)
            buffer_uleb(form, row->key[i]);
        buffer_uleb(form, row->count);
    }
    vector_deinit(rows);
}

struct sha256 profile_digest(const struct profile *profile)
{
    row_vector rows = {0};
    byte_buffer form = {0};
    vector_for_each (range, &profile->ranges)
        vector_push(&rows, (struct row){{range->address, range->size, range->instructions}, range->count});
    put_rows(&rows, &form);
    vector_for_each (transfer, &profile->transfers)
        vector_push(&rows, (struct row){{transfer->from, transfer->to, transfer->kind}, transfer->count});
    put_rows(&rows, &form);
    const struct sha256 hash = sha256_of(buffer_span(&form, 0));
    vector_deinit(&form);
    return hash;
}
