/* The *sieve* leaves out the calls that --min-time and --within do not want, as a buffer is drained. Freestanding.
 *
 * It holds back a call's entry until the call has lasted long enough, and then encodes it anew. A call that is still
 * *undecided* at the buffer's end waits in the next buffer's checkpoint, with its values and its native stack. The
 * output is an ordinary stream, in which a tick is a nanosecond. */
#pragma once

#include "recording/calls/checkpoint.h"

enum {
    SIEVE_OUTPUT_WORDS = 1 << 18, /* one event may close or reopen many frames */
    SIEVE_CHECKPOINT_WORDS = 4096,
};

/* To start, set `options` in a zeroed sieve. */
struct sieve {
    struct call_options options;
    struct sifted_counts left_out; /* adds up over all buffers */
    uint64_t lost;                 /* events of the last buffer for which the output had no room */
    size_t checkpoint_count;       /* the output opens with a checkpoint of this many words */
    size_t count;                  /* of all its words */
    uint64_t output[SIEVE_OUTPUT_WORDS];
};

/* Sifts a buffer, which is its thread's last one. */
void sieve_take_last(struct sieve *sieve, struct nesting *nesting, const uint64_t *words, size_t count);

/* Sifts a buffer, and fills the empty list `start` with what the next buffer must open with. That is a checkpoint, and
 * then the last event, since more of its words may be to come. */
void sieve_take(struct sieve *sieve, struct nesting *nesting, const uint64_t *words, size_t count,
                struct word_list *start);

/* The thread's own time up to which all that is kept has been passed on. The next output starts there. */
uint64_t sieve_decided_time(const struct nesting *nesting);
