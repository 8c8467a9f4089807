/* The coding of packed chunks. Packing and unpacking update the same guesses in the same order, so those are never
 * stored. This is the packer's hot loop, and must keep up with the traced program. */
#include "recording/memory/codec.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <emmintrin.h>
#include <string.h>
#include <zstd.h>

/* The top two bits of a control byte: which of the previous run's remembered successors this entry is. Each of the six
 * bits below them is set if that value differs from the last time. */
enum successor {
    FIRST_SUCCESSOR,
    SECOND_SUCCESSOR,
    THIRD_SUCCESSOR,
    NEW_SUCCESSOR, /* none of them; the entry's word is its first correction */
};

/* The correction for a value is its difference from the last time, in zigzag coding (the sign in the lowest bit),
 * shifted left by LENGTH_BITS. Those low bits say how many bytes follow the first. */
enum {
    LENGTH_BITS = 3,
    LENGTH_OF_WHOLE = 7, /* instead, the plain difference follows as eight bytes */
    GUESS_BITS = 14,
    PREFETCH_DISTANCE = 2048,
    COMPRESSION_LEVEL = 1,
};

/* What is remembered of a run. It fills one cache line. Runs with the same hash share it, which only costs
 * compression. */
struct run_guess {
    uint32_t successors[NEW_SUCCESSOR + 1]; /* words of entries; the last only pads to a vector's size */
    uint64_t values[ENTRY_MAX_VALUES];
};

static void forget_guesses(struct trace_codec *codec)
{
    if (!codec->guesses) {
        codec->memory = reallocate(NULL, (1 << GUESS_BITS) + 1, sizeof *codec->guesses);
        codec->guesses = (void *)(codec->memory + -(uintptr_t)codec->memory % sizeof *codec->guesses);
    }
    memset(codec->guesses, 0, sizeof *codec->guesses << GUESS_BITS);
}

void coded_chunk_deinit(struct coded_chunk *chunk)
{
    vector_deinit(&chunk->controls);
    vector_deinit(&chunk->corrections);
}

void codec_deinit(struct trace_codec *codec)
{
    free(codec->memory);
    coded_chunk_deinit(&codec->chunk);
    *codec = (struct trace_codec){0};
}

/* Finds the guess for an entry's run. The hash keeps runs that are neighbours in the code close together, for the
 * cache. */
static struct run_guess *guess_for(struct run_guess *guesses, uint32_t word)
{
    uint32_t number = word >> ENTRY_COUNT_BITS;
    return &guesses[(number + (number >> GUESS_BITS) * 5077) % (1 << GUESS_BITS)];
}

static uint32_t find_successor(const struct run_guess *guess, uint32_t word)
{
    __m128i equal = _mm_cmpeq_epi32(_mm_set1_epi32((int32_t)word), _mm_loadu_si128((const void *)guess->successors));
    return (uint32_t)__builtin_ctz((uint32_t)_mm_movemask_ps(_mm_castsi128_ps(equal)) | 1 << NEW_SUCCESSOR);
}

static void learn_successor(struct run_guess *guess, uint32_t word)
{
    guess->successors[!guess->successors[0] ? 0 : (!guess->successors[1] ? 1 : 2)] = word;
}

static inline uint8_t *put_difference(uint64_t difference, uint8_t *output)
{
    uint64_t folded = difference << 1 ^ (uint64_t)((int64_t)difference >> 63);
    if (folded >> (8 * LENGTH_OF_WHOLE - LENGTH_BITS)) {
        *output = LENGTH_OF_WHOLE;
        return mempcpy(output + 1, &difference, sizeof difference);
    }
    uint32_t more = (uint32_t)(63 - __builtin_clzll(folded << LENGTH_BITS | 1)) / 8;
    memcpy(output, &(uint64_t){folded << LENGTH_BITS | more}, sizeof(uint64_t));
    return output + 1 + more;
}

static inline const uint8_t *add_difference(const uint8_t *input, uint64_t *value)
{
    uint32_t more = *input % (1 << LENGTH_BITS);
    uint64_t bits;
    if (more == LENGTH_OF_WHOLE) {
        memcpy(&bits, input + 1, sizeof bits);
        *value += bits;
        return input + 1 + sizeof bits;
    }
    memcpy(&bits, input, sizeof bits);
    uint64_t folded = (bits & UINT64_MAX >> (56 - 8 * more)) >> LENGTH_BITS;
    *value += folded >> 1 ^ -(folded & 1);
    return input + 1 + more;
}

/* Writes corrections for an entry's values, and returns the control's bits for them. The loop is unrolled so that each
 * value has branches of its own, which the processor predicts better. */
static inline uint32_t put_values(struct run_guess *guess, const uint8_t **input, uint32_t count, uint8_t **corrections)
{
    uint32_t changed = 0;
#pragma GCC unroll 6
    for (uint32_t i = 0; i < ENTRY_MAX_VALUES; i++, *input += sizeof(uint64_t)) {
        uint64_t value;
        if (i == count)
            break;
        memcpy(&value, *input, sizeof value);
        if (value == guess->values[i])
            continue;
        changed |= 1U << i;
        *corrections = put_difference(value - guess->values[i], *corrections);
        guess->values[i] = value;
    }
    return changed;
}

size_t codec_add_buffer(struct trace_codec *codec, struct span buffer, struct record_counter *counter)
{
    struct coded_chunk *chunk = &codec->chunk;
    if (!chunk->controls.count)
        forget_guesses(codec);
    vector_reserve(&chunk->controls, chunk->controls.count + buffer.size / 4 + 1);
    vector_reserve(&chunk->corrections, chunk->corrections.count + 2 * buffer.size + ENTRY_MAX_SIZE);
    struct run_guess *const guesses = codec->guesses;
    struct run_guess *guess = guess_for(guesses, 0);
    struct count_state state = counter->state;
    uint8_t *controls = chunk->controls.items + chunk->controls.count;
    uint8_t *corrections = chunk->corrections.items + chunk->corrections.count;
    const uint8_t *input = buffer.bytes;
    const uint8_t *const checks_from = buffer.bytes + buffer.size - min_u64(buffer.size, ENTRY_MAX_SIZE);
    for (uint32_t word = 1; word;) {
        if (input < checks_from)
            memcpy(&word, input, sizeof word);
        if (input >= checks_from || word % (1 << ENTRY_COUNT_BITS) > ENTRY_MAX_VALUES)
            word = entry_at(buffer, (size_t)(input - buffer.bytes));
        uint32_t successor = find_successor(guess, word);
        if (successor == NEW_SUCCESSOR) {
            learn_successor(guess, word);
            corrections = mempcpy(corrections, &word, sizeof word);
        }
        __builtin_prefetch(input + PREFETCH_DISTANCE, 1); /* another core has just written it */
        input += sizeof word;
        state = record_counter_add(counter, state, word, input);
        guess = guess_for(guesses, word);
        *controls++ = (uint8_t)(successor << ENTRY_MAX_VALUES |
                                put_values(guess, &input, word % (1 << ENTRY_COUNT_BITS), &corrections));
    }
    chunk->controls.count = (size_t)(controls - chunk->controls.items);
    chunk->corrections.count = (size_t)(corrections - chunk->corrections.items);
    counter->state = state;
    return (size_t)(input - buffer.bytes) - sizeof(uint32_t);
}

static void put_compressed(ZSTD_CCtx *compressor, byte_buffer *plain, byte_buffer *packed)
{
    size_t room = ZSTD_compressBound(plain->count);
    vector_reserve(packed, packed->count + room);
    packed->count += ZSTD_compress2(compressor, packed->items + packed->count, room, plain->items, plain->count);
    plain->count = 0;
}

void coded_chunk_compress(struct coded_chunk *chunk, byte_buffer *packed)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, true);
    put_compressed(compressor, &chunk->controls, packed);
    put_compressed(compressor, &chunk->corrections, packed);
    ZSTD_freeCCtx(compressor);
}

static bool take_compressed(struct cursor *packed, byte_buffer *plain)
{
    struct cursor ahead = *packed;
    struct span rest = cursor_take(&ahead, cursor_remaining(&ahead));
    struct span chunk = cursor_take(packed, rest.size ? ZSTD_findFrameCompressedSize(rest.bytes, rest.size) : 1);
    uint64_t size = packed->failed ? UINT64_MAX : ZSTD_getFrameContentSize(chunk.bytes, chunk.size);
    if (size > 2 * (uint64_t)CHUNK_MAX_RAW_SIZE)
        return false;
    vector_reserve(plain, size + 2 * (size_t)ENTRY_MAX_SIZE); /* so that one entry's corrections need no checks */
    memset(plain->items + size, 0, 2 * (size_t)ENTRY_MAX_SIZE);
    plain->count = size;
    return ZSTD_decompress(plain->items, size, chunk.bytes, chunk.size) == size;
}

static bool restore_entries(const struct trace_codec *codec, size_t raw_size, byte_buffer *raw)
{
    const struct coded_chunk *chunk = &codec->chunk;
    struct run_guess *const guesses = codec->guesses;
    struct run_guess *guess = guess_for(guesses, 0);
    const uint8_t *corrections = chunk->corrections.items;
    const uint8_t *const corrections_end = corrections + chunk->corrections.count;
    const uint8_t *const output_end = raw->items + raw_size;
    uint8_t *output = raw->items;
    for (const uint8_t *next = chunk->controls.items, *end = next + chunk->controls.count; next < end; next++) {
        uint32_t control = *next;
        uint32_t word = guess->successors[control >> ENTRY_MAX_VALUES];
        if (control >> ENTRY_MAX_VALUES == NEW_SUCCESSOR) {
            memcpy(&word, corrections, sizeof word);
            corrections += sizeof word;
            learn_successor(guess, word);
        }
        if (output > output_end || corrections > corrections_end || entry_size(word) > ENTRY_MAX_SIZE)
            return false;
        guess = guess_for(guesses, word);
        memcpy(mempcpy(output, &word, sizeof word), guess->values, sizeof guess->values);
        for (uint32_t changed = control % (1 << ENTRY_MAX_VALUES); changed; changed &= changed - 1) {
            size_t i = (size_t)__builtin_ctz(changed);
            corrections = add_difference(corrections, &guess->values[i]);
            memcpy(output + sizeof word + i * sizeof(uint64_t), &guess->values[i], sizeof(uint64_t));
        }
        output += entry_size(word);
    }
    raw->count = (size_t)(output - raw->items);
    return output == output_end;
}

bool codec_unpack(struct trace_codec *codec, struct span packed, size_t raw_size, byte_buffer *raw)
{
    struct cursor cursor = cursor_over(packed);
    if (raw_size > CHUNK_MAX_RAW_SIZE || !take_compressed(&cursor, &codec->chunk.controls) ||
        !take_compressed(&cursor, &codec->chunk.corrections))
        return false;
    forget_guesses(codec);
    vector_reserve(raw, raw_size + 2 * (size_t)ENTRY_MAX_SIZE);
    return restore_entries(codec, raw_size, raw);
}
