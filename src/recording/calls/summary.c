/* Copies a thread's table, and drains its last buffer into the copy, as the runtime would have. */
#include "recording/calls/summary.h"

#include "base/memory.h"
#include "recording/calls/summary_table.h"
#include "recording/calls/thread_file.h"

#include <string.h>

static const size_t table_size = SUMMARY_MAX_ROWS * sizeof(struct summary_row);

static void add_last_buffer(const struct summary *table, const struct thread_file *file,
                            const struct traced_process *process, struct thread_summary *summary)
{
    struct nesting *nesting = nesting_create(process);
    address_vector sifted = {0};
    if (uses_sieve(&file->header.options)) {
        thread_file_sift(file, process, &sifted);
        summary_take(table, nesting, sifted.items, sifted.count);
    } else {
        summary_take(table, nesting, words_of(file->buffer), word_count_of(file->buffer));
    }
    summary_finish(table, nesting);
    summary->cpu_time = nesting->bases.cpu_time;
    if (nesting->bases.cpu_time && !file->header.later_threads)
        summary->cpu_span = nesting->bases.nanoseconds - min_u64(nesting->bases.nanoseconds, file->header.first_time);
    vector_deinit(&sifted);
    nesting_destroy(nesting);
}

struct error *thread_summary_read(const struct traced_process *process, struct span bytes,
                                  struct thread_summary *summary)
{
    struct thread_file file;
    *summary = (struct thread_summary){allocate_sparse(table_size)};
    TRY(thread_file_parse(bytes, &file));
    if (!file.header.options.is_summary || file.flushed.size > table_size ||
        file.flushed.size % sizeof(struct summary_row))
        return recording_file_is_damaged();
    if (file.flushed.size)
        memcpy(summary->rows, file.flushed.bytes, file.flushed.size);
    const struct summary table = {allocate_sparse(sizeof *table.index), summary->rows, &file.header};
    bool is_whole = summary_adopt(&table);
    if (is_whole)
        add_last_buffer(&table, &file, process, summary);
    summary->row_count = is_whole ? summary_row_count(&table) : 0;
    free_sparse(table.index, sizeof *table.index);
    return is_whole ? NULL : recording_file_is_damaged();
}

void thread_summary_deinit(struct thread_summary *summary)
{
    free_sparse(summary->rows, table_size);
}
