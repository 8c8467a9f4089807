#include "recording/memory/codec.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <emmintrin.h>
#include <string.h>
#include <zstd.h>

/* A control byte has a bit for each value that has changed, and above those one of these. */
enum successor {
    FIRST_SUCCESSOR,
    SECOND_SUCCESSOR,
    THIRD_SUCCESSOR,
    NEW_SUCCESSOR, /* its word is the first correction */
};

/* A value's correction is its zigzag difference from the last, above three bits that say how many more bytes it has. */
enum {
    LENGTH_BITS = 3,
    LENGTH_OF_WHOLE = 7, /* the difference follows as eight bytes */
    GUESS_BITS = 14,
    PREFETCH_DISTANCE = 2048,
    COMPRESSION_LEVEL = 1,
};

/* One cache line. Segments with one hash share it. */
struct segment_guess {
    uint32_t successors[NEW_SUCCESSOR + 1]; /* the last is never used */
    uint64_t values[ENTRY_MAX_VALUES];
};

static void forget_guesses(struct trace_codec *codec)
{
    if (!codec->guesses)
        codec->guesses = reallocate(NULL, 1 << GUESS_BITS, sizeof *codec->guesses);
    memset(codec->guesses, 0, sizeof *codec->guesses << GUESS_BITS);
}

void coded_chunk_deinit(struct coded_chunk *frame)
{
    vector_deinit(&frame->controls);
    vector_deinit(&frame->corrections);
}

void codec_deinit(struct trace_codec *codec)
{
    free(codec->guesses);
    coded_chunk_deinit(&codec->frame);
    *codec = (struct trace_codec){0};
}

/* Neighbours in the code stay neighbours here. */
static struct segment_guess *guess_for(struct segment_guess *guesses, uint32_t word)
{
    uint32_t number = word >> ENTRY_COUNT_BITS;
    return &guesses[(number + (number >> GUESS_BITS) * 5077) % (1 << GUESS_BITS)];
}

static uint32_t find_successor(const struct segment_guess *guess, uint32_t word)
{
    __m128i equal = _mm_cmpeq_epi32(_mm_set1_epi32((int32_t)word), _mm_loadu_si128((const void *)guess->successors));
    return (uint32_t)__builtin_ctz((uint32_t)_mm_movemask_ps(_mm_castsi128_ps(equal)) | 1 << NEW_SUCCESSOR);
}

static void learn_successor(struct segment_guess *guess, uint32_t word)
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

/* Returns the control's bits for the values. Unrolled, each has branches of its own, which are predicted better. */
static inline uint32_t put_values(struct segment_guess *guess, const uint8_t **input, uint32_t count,
                                  uint8_t **corrections)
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

size_t codec_add_buffer(struct trace_codec *codec, struct span slot, struct record_tally *tally)
{
    struct coded_chunk *frame = &codec->frame;
    if (!frame->controls.count)
        forget_guesses(codec);
    vector_reserve(&frame->controls, frame->controls.count + slot.size / 4 + 1);
    vector_reserve(&frame->corrections, frame->corrections.count + 2 * slot.size + ENTRY_MAX_SIZE);
    struct segment_guess *const guesses = codec->guesses;
    struct segment_guess *guess = guess_for(guesses, 0);
    struct tally_point point = tally->point;
    uint8_t *controls = frame->controls.items + frame->controls.count;
    uint8_t *corrections = frame->corrections.items + frame->corrections.count;
    const uint8_t *input = slot.bytes;
    const uint8_t *const checks_from = slot.bytes + slot.size - min_u64(slot.size, ENTRY_MAX_SIZE);
    for (uint32_t word = 1; word;) {
        if (input < checks_from)
            memcpy(&word, input, sizeof word);
        if (input >= checks_from || word % (1 << ENTRY_COUNT_BITS) > ENTRY_MAX_VALUES)
            word = entry_at(slot, (size_t)(input - slot.bytes));
        uint32_t successor = find_successor(guess, word);
        if (successor == NEW_SUCCESSOR) {
            learn_successor(guess, word);
            corrections = mempcpy(corrections, &word, sizeof word);
        }
        __builtin_prefetch(input + PREFETCH_DISTANCE, 1); /* another core has just written it */
        input += sizeof word;
        point = tally_entry(tally, point, word, input);
        guess = guess_for(guesses, word);
        *controls++ = (uint8_t)(successor << ENTRY_MAX_VALUES |
                                put_values(guess, &input, word % (1 << ENTRY_COUNT_BITS), &corrections));
    }
    frame->controls.count = (size_t)(controls - frame->controls.items);
    frame->corrections.count = (size_t)(corrections - frame->corrections.items);
    tally->point = point;
    return (size_t)(input - slot.bytes) - sizeof(uint32_t);
}

static void put_compressed(ZSTD_CCtx *compressor, byte_buffer *plain, byte_buffer *packed)
{
    size_t room = ZSTD_compressBound(plain->count);
    vector_reserve(packed, packed->count + room);
    packed->count += ZSTD_compress2(compressor, packed->items + packed->count, room, plain->items, plain->count);
    plain->count = 0;
}

void coded_chunk_compress(struct coded_chunk *frame, byte_buffer *packed)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, true);
    put_compressed(compressor, &frame->controls, packed);
    put_compressed(compressor, &frame->corrections, packed);
    ZSTD_freeCCtx(compressor);
}

static bool take_compressed(struct cursor *packed, byte_buffer *plain)
{
    struct cursor ahead = *packed;
    struct span rest = cursor_take(&ahead, cursor_remaining(&ahead));
    struct span frame = cursor_take(packed, rest.size ? ZSTD_findFrameCompressedSize(rest.bytes, rest.size) : 1);
    uint64_t size = packed->failed ? UINT64_MAX : ZSTD_getFrameContentSize(frame.bytes, frame.size);
    if (size > 2 * (uint64_t)FRAME_MAX_RAW_SIZE)
        return false;
    vector_reserve(plain, size + 2 * (size_t)ENTRY_MAX_SIZE); /* so that one entry's corrections need no checks */
    memset(plain->items + size, 0, 2 * (size_t)ENTRY_MAX_SIZE);
    plain->count = size;
    return ZSTD_decompress(plain->items, size, frame.bytes, frame.size) == size;
}

static bool restore_entries(const struct trace_codec *codec, size_t raw_size, byte_buffer *raw)
{
    const struct coded_chunk *frame = &codec->frame;
    struct segment_guess *const guesses = codec->guesses;
    struct segment_guess *guess = guess_for(guesses, 0);
    const uint8_t *corrections = frame->corrections.items;
    const uint8_t *const corrections_end = corrections + frame->corrections.count;
    const uint8_t *const output_end = raw->items + raw_size;
    uint8_t *output = raw->items;
    for (const uint8_t *next = frame->controls.items, *end = next + frame->controls.count; next < end; next++) {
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
    if (raw_size > FRAME_MAX_RAW_SIZE || !take_compressed(&cursor, &codec->frame.controls) ||
        !take_compressed(&cursor, &codec->frame.corrections))
        return false;
    forget_guesses(codec);
    vector_reserve(raw, raw_size + 2 * (size_t)ENTRY_MAX_SIZE);
    return restore_entries(codec, raw_size, raw);
}
