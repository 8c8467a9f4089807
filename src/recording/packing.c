#include "recording/packing.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

/* A control byte has a bit for each value that was guessed wrong, and above those one of these. */
enum successor {
    FIRST_SUCCESSOR,
    SECOND_SUCCESSOR,
    THIRD_SUCCESSOR,
    NEW_SUCCESSOR, /* its word is the first correction */
};

/* A value's correction has its length in its first byte's low bits: that many more bytes of a difference from the
 * last value, or one of these. */
enum {
    CORRECTION_BITS = 3,
    CORRECTION_IS_WHOLE = 6, /* eight bytes follow */
    CORRECTION_IS_COPY = 7,  /* the other bits give how many values back */
    RECENT_VALUES = 32,
    SEGMENT_BITS = 14,
    FINDER_BITS = 10,
    COMPRESSION_LEVEL = 1,
};

struct segment_guess {
    uint32_t successors[NEW_SUCCESSOR];
    uint8_t distances[ENTRY_MAX_VALUES]; /* of the recent value that this one copies; zero if it goes by its stride */
    int32_t strides[ENTRY_MAX_VALUES];
    uint64_t values[ENTRY_MAX_VALUES];
};

struct guesses {
    struct segment_guess segments[1 << SEGMENT_BITS]; /* those with one hash share theirs */
    uint64_t recent[RECENT_VALUES];
    uint8_t finder[1 << FINDER_BITS]; /* by a value's hash, where it last was among those */
};

static void start_frame(struct trace_codec *codec)
{
    if (!codec->guesses)
        codec->guesses = reallocate(NULL, 1, sizeof *codec->guesses);
    memset(codec->guesses, 0, sizeof *codec->guesses);
    codec->last_word = codec->value_count = 0;
}

void codec_deinit(struct trace_codec *codec)
{
    free(codec->guesses);
    vector_deinit(&codec->controls);
    vector_deinit(&codec->corrections);
    ZSTD_freeCCtx(codec->compressor);
    *codec = (struct trace_codec){0};
}

/* Neighbours in the code stay neighbours here. */
static struct segment_guess *guess_for(struct guesses *guesses, uint32_t word)
{
    uint32_t number = word >> ENTRY_COUNT_BITS;
    return &guesses->segments[(number + (number >> SEGMENT_BITS) * 5077) % COUNT_OF(guesses->segments)];
}

static uint64_t guess_value(const struct guesses *guesses, const struct segment_guess *guess, uint32_t i,
                            uint32_t count)
{
    uint64_t copied = guesses->recent[(count - guess->distances[i]) % RECENT_VALUES];
    uint64_t strided = guess->values[i] + (uint64_t)(int64_t)guess->strides[i];
    uint64_t is_strided = (uint64_t)(guess->distances[i] != 0) - 1;
    return (strided & is_strided) | (copied & ~is_strided);
}

/* Only a short step is taken for a stride. */
static void learn_difference(struct segment_guess *guess, uint32_t i, int64_t difference)
{
    guess->distances[i] = 0;
    guess->strides[i] = difference > 0 && difference <= 8 && !guess->strides[i] ? (int32_t)difference : 0;
}

static void learn_successor(struct segment_guess *guess, uint32_t word)
{
    guess->successors[!guess->successors[0] ? 0 : (!guess->successors[1] ? 1 : 2)] = word;
}

static uint8_t *put_correction(struct guesses *guesses, struct segment_guess *guess, uint32_t i, uint32_t count,
                               uint64_t value, uint8_t *output)
{
    uint32_t distance = (count - guesses->finder[target_home(value) % COUNT_OF(guesses->finder)]) % RECENT_VALUES;
    if (distance && guesses->recent[(count - distance) % RECENT_VALUES] == value && value != guess->values[i]) {
        guess->distances[i] = (uint8_t)distance;
        *output = (uint8_t)(distance << CORRECTION_BITS | CORRECTION_IS_COPY);
        return output + 1;
    }
    int64_t difference = (int64_t)(value - guess->values[i]);
    uint64_t folded = (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63);
    learn_difference(guess, i, difference);
    if (folded >> (8 * CORRECTION_IS_WHOLE - CORRECTION_BITS)) {
        *output = CORRECTION_IS_WHOLE;
        memcpy(output + 1, &value, sizeof value);
        return output + 1 + sizeof value;
    }
    uint32_t more = (uint32_t)(63 - __builtin_clzll(folded << CORRECTION_BITS | 1)) / 8;
    memcpy(output, &(uint64_t){folded << CORRECTION_BITS | more}, sizeof(uint64_t));
    return output + 1 + more;
}

size_t codec_add_slot(struct trace_codec *codec, struct span slot)
{
    if (!codec->controls.count)
        start_frame(codec);
    vector_reserve(&codec->controls, codec->controls.count + slot.size / 4 + 1);
    vector_reserve(&codec->corrections, codec->corrections.count + 2 * slot.size + ENTRY_MAX_SIZE);
    struct guesses *guesses = codec->guesses;
    struct segment_guess *guess = guess_for(guesses, codec->last_word);
    uint8_t *controls = codec->controls.items + codec->controls.count;
    uint8_t *corrections = codec->corrections.items + codec->corrections.count;
    uint32_t count = codec->value_count;
    size_t offset = 0;
    for (uint32_t word = 1; word; offset += entry_size(word)) {
        word = entry_at(slot, offset);
        uint32_t control = (uint32_t)__builtin_ctz((uint32_t)(word == guess->successors[0]) |
                                                   (uint32_t)(word == guess->successors[1]) << 1 |
                                                   (uint32_t)(word == guess->successors[2]) << 2 | 1 << NEW_SUCCESSOR);
        if (control == NEW_SUCCESSOR) {
            learn_successor(guess, word);
            corrections = mempcpy(corrections, &word, sizeof word);
        }
        control <<= ENTRY_MAX_VALUES;
        guess = guess_for(guesses, word);
        for (uint32_t i = 0; i < word % (1 << ENTRY_COUNT_BITS); i++, count++) {
            uint64_t value;
            memcpy(&value, slot.bytes + offset + sizeof word + i * sizeof value, sizeof value);
            if (value != guess_value(guesses, guess, i, count)) {
                control |= 1U << i;
                corrections = put_correction(guesses, guess, i, count, value, corrections);
            }
            guess->values[i] = guesses->recent[count % RECENT_VALUES] = value;
            guesses->finder[target_home(value) % COUNT_OF(guesses->finder)] = (uint8_t)count;
        }
        *controls++ = (uint8_t)control;
    }
    codec->controls.count = (size_t)(controls - codec->controls.items);
    codec->corrections.count = (size_t)(corrections - codec->corrections.items);
    codec->value_count = count;
    return offset - sizeof(uint32_t);
}

static void put_compressed(struct trace_codec *codec, byte_buffer *plain, byte_buffer *packed)
{
    size_t room = ZSTD_compressBound(plain->count);
    vector_reserve(packed, packed->count + room);
    packed->count += ZSTD_compress2(codec->compressor, packed->items + packed->count, room, plain->items, plain->count);
    plain->count = 0;
}

void codec_finish_frame(struct trace_codec *codec, byte_buffer *packed)
{
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, true);
    put_compressed(codec, &codec->controls, packed);
    put_compressed(codec, &codec->corrections, packed);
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

static const uint8_t *take_correction(const struct guesses *guesses, struct segment_guess *guess, uint32_t i,
                                      uint32_t count, const uint8_t *input, uint64_t *value)
{
    uint32_t more = *input % (1 << CORRECTION_BITS);
    if (more == CORRECTION_IS_COPY) {
        guess->distances[i] = *input >> CORRECTION_BITS;
        *value = guesses->recent[(count - guess->distances[i]) % RECENT_VALUES];
        return input + 1;
    }
    uint64_t bits;
    memcpy(&bits, input + (more == CORRECTION_IS_WHOLE), sizeof bits);
    uint64_t folded = (bits & UINT64_MAX >> (56 - 8 * more)) >> CORRECTION_BITS;
    *value = more == CORRECTION_IS_WHOLE ? bits : guess->values[i] + (folded >> 1 ^ -(folded & 1));
    learn_difference(guess, i, (int64_t)(*value - guess->values[i]));
    return input + 1 + (more == CORRECTION_IS_WHOLE ? sizeof bits : more);
}

bool codec_unpack(struct trace_codec *codec, struct span packed, size_t raw_size, byte_buffer *raw)
{
    struct cursor cursor = cursor_over(packed);
    if (raw_size > FRAME_MAX_RAW_SIZE || !take_compressed(&cursor, &codec->controls) ||
        !take_compressed(&cursor, &codec->corrections))
        return false;
    start_frame(codec);
    vector_reserve(raw, raw_size + 2 * (size_t)ENTRY_MAX_SIZE);
    struct guesses *guesses = codec->guesses;
    struct segment_guess *guess = guess_for(guesses, 0);
    const uint8_t *corrections = codec->corrections.items;
    const uint8_t *const corrections_end = corrections + codec->corrections.count;
    uint8_t *output = raw->items;
    uint32_t count = 0;
    for (const uint8_t *next = codec->controls.items, *end = next + codec->controls.count; next < end; next++) {
        uint32_t control = *next;
        uint32_t word = guess->successors[(control >> ENTRY_MAX_VALUES) % NEW_SUCCESSOR];
        if (control >> ENTRY_MAX_VALUES == NEW_SUCCESSOR) {
            memcpy(&word, corrections, sizeof word);
            corrections += sizeof word;
            learn_successor(guess, word);
        }
        if (output > raw->items + raw_size || corrections > corrections_end || entry_size(word) > ENTRY_MAX_SIZE)
            return false;
        output = mempcpy(output, &word, sizeof word);
        guess = guess_for(guesses, word);
        for (uint32_t i = 0; i < word % (1 << ENTRY_COUNT_BITS); i++, count++) {
            uint64_t value = guess_value(guesses, guess, i, count);
            if (control >> i & 1)
                corrections = take_correction(guesses, guess, i, count, corrections, &value);
            guess->values[i] = guesses->recent[count % RECENT_VALUES] = value;
            output = mempcpy(output, &value, sizeof value);
        }
    }
    raw->count = (size_t)(output - raw->items);
    return raw->count == raw_size;
}
