/* Checks a thread's header against the size of its file; see the header. */
#include "recording/calls/thread_file.h"

#include "base/memory.h"
#include "recording/calls/sieve.h"
#include "recording/folder.h"

bool calls_header_is_valid(const struct calls_header *header)
{
    return header->buffer_size >= PAGE_BYTES && header->buffer_size <= CALLS_BUFFER_SIZE &&
           header->buffer_size % PAGE_BYTES == 0 && header->options.is_summary <= 1 &&
           header->options.has_within <= 1 && !(header->options.is_summary && header->options.max_size);
}

static struct error *read_header(struct cursor *cursor, struct calls_header *header)
{
    struct file_header common = {0};
    struct cursor start = *cursor;
    cursor_read(&start, &common, sizeof common);
    *header = (struct calls_header){.buffer_size = CALLS_BUFFER_SIZE};
    TRY(file_header_read(cursor, CALLS_FORMAT, header,
                         common.version == 1 ? offsetof(struct calls_header, options) : sizeof *header));
    header->name[sizeof header->name - 1] = '\0';
    bool is_valid = calls_header_is_valid(header) && cursor->offset % sizeof(uint64_t) == 0 &&
                    cursor->offset <= header->buffer_size;
    return is_valid ? NULL : recording_file_is_damaged();
}

struct error *thread_file_parse(struct span bytes, struct thread_file *file)
{
    struct cursor cursor = cursor_over(bytes);
    const struct calls_header *header = &file->header;
    TRY(read_header(&cursor, &file->header));
    size_t start = cursor.offset;
    file->buffer = cursor_take(&cursor, min_u64(cursor_remaining(&cursor), header->buffer_size - start));
    if (header->stale)
        file->buffer.size = min_u64(file->buffer.size, header->stale - min_u64(header->stale, start));
    if (header->flushed % 2)
        file->buffer.size = 0;
    file->flushed = cursor_take(&cursor, header->options.max_size ? 0 : header->flushed / 2 * 2);
    bool is_cut = header->flushed < 2 && bytes.size % sizeof(uint64_t);
    return cursor.failed || is_cut || file->flushed.size % sizeof(uint64_t) ? recording_file_is_damaged() : NULL;
}

struct nesting *nesting_create(const struct traced_process *process)
{
    struct nesting *nesting = allocate_sparse(sizeof *nesting);
    nesting->bases.start_ticks = process->header.start_ticks;
    nesting->identities = process->identities.items;
    nesting->identity_count = process->identities.count;
    nesting->takes_checkpoint = true;
    return nesting;
}

void nesting_destroy(struct nesting *nesting)
{
    free_sparse(nesting, sizeof *nesting);
}

struct sifted_counts thread_file_sift(const struct thread_file *file, const struct traced_process *process,
                                      address_vector *words)
{
    struct nesting *nesting = nesting_create(process);
    struct sieve *sieve = allocate_sparse(sizeof *sieve);
    sieve->options = file->header.options;
    sieve->left_out = file->header.left_out;
    sieve_take_last(sieve, nesting, words_of(file->buffer), word_count_of(file->buffer));
    for (size_t i = 0; file->buffer.size && i < sieve->count; i++)
        vector_push(words, sieve->output[i]);
    struct sifted_counts left_out = sieve->left_out;
    free_sparse(sieve, sizeof *sieve);
    nesting_destroy(nesting);
    return left_out;
}
