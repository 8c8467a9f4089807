/* The memo is a hash table without locks. A bucket holds what an outline needs, and the number of an entry that
 * holds the rest of the instruction. Displacements and immediates are read afresh from the code at each look-up. */
#include "binary/x86/memo.h"

#include "base/numbers.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MAX_HEAD_SIZE = 5,
    BUCKET_BITS = 15,
    MAX_ENTRIES = 3 << (BUCKET_BITS - 2),
    NUMBER_BITS = 16, /* of an entry's number */
    BEING_FILLED = 1, /* in `key_and_number`: a thread has claimed the bucket, and it matches no key yet */
    SHIFT_COUNT_MASK = 31,
};

/* All that an outline needs, in a quarter of a cache line. The displacement follows the head, and the immediate ends
 * the instruction. */
struct bucket {
    _Atomic uint64_t key_and_number; /* the head's key, shifted above the entry's number; zero if free */
    uint16_t traits;
    uint8_t size;
    uint8_t flow;
    uint8_t condition;
    uint8_t field_offset;
    uint8_t displacement_size : 3;
    uint8_t immediate_size : 4;
    bool is_signed : 1;
    bool is_relative;
};

/* Which field of the encoding gives an operand's value. */
enum operand_source {
    FROM_NOTHING,
    FROM_DISPLACEMENT,
    FROM_IMMEDIATE,
    FROM_TARGET,
    SOURCES,
};

enum {
    OPERANDS_OFFSET = offsetof(struct x86_instruction, destination)
};

struct entry {
    _Alignas(64) uint8_t rest[sizeof(struct x86_instruction) - OPERANDS_OFFSET]; /* all that follows the outline */
    uint8_t sources[2]; /* an enum operand_source for the destination, and one for the source */
    bool is_shift;      /* it is a shift, so the entry is true only if the count is not zero */
};

static struct bucket buckets[1 << BUCKET_BITS]; /* open addressing */
static struct entry entries[MAX_ENTRIES];
static atomic_uint entry_count;
static _Atomic bool has_modrm[2 * 256]; /* by opcode, as far as that has been seen */

static uint64_t load_word(const uint8_t *bytes, size_t available)
{
    uint64_t word = 0;
    if (available >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    else
        memcpy(&word, bytes, available);
    return word;
}

struct head {
    uint64_t key; /* the head's bytes, with a 1 bit above them to tell its size */
    uint32_t prefix_count;
    uint32_t opcode;
    uint32_t size;
};

/* Finds the head among an instruction's first eight bytes. It may be wrong about unusual encodings, which does no
 * harm: only instructions for which it is right are added, so a wrong key finds nothing. */
static inline struct head guess_head(uint64_t word)
{
    uint32_t size = (uint8_t)word == 0x66 || (word & 0xfe) == 0xf2;
    size += (word >> 8 * size & 0xf0) == 0x40;
    uint32_t prefix_count = size;
    bool is_escaped = (uint8_t)(word >> 8 * size) == 0x0f;
    size += is_escaped;
    uint32_t opcode = (uint32_t)is_escaped << 8 | (uint8_t)(word >> 8 * size++);
    uint8_t modrm = (uint8_t)(word >> 8 * size);
    size += (uint32_t)atomic_load_explicit(&has_modrm[opcode], memory_order_relaxed)
            << ((modrm < 0xc0) & (modrm % 8 == 4));
    uint64_t end = UINT64_C(1) << 8 * size;
    return (struct head){(word & (end - 1)) | end, prefix_count, opcode, size};
}

/* The first bucket to try for the key. */
static size_t home_of(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS);
}

/* Reads a number of `size` bytes, without branching on the size. A size of zero gives zero. */
static inline uint64_t read_field(const uint8_t *bytes, size_t available, uint32_t size, bool is_signed)
{
    uint32_t unused_bits = (64 - 8 * size) % 64;
    uint64_t bits = (load_word(bytes, available) << unused_bits) & -(uint64_t)(size != 0);
    return is_signed ? (uint64_t)((int64_t)bits >> unused_bits) : bits >> unused_bits;
}

static inline const struct bucket *find_bucket(uint64_t key)
{
    for (size_t place = home_of(key);; place++) {
        const struct bucket *bucket = &buckets[place % COUNT_OF(buckets)];
        uint64_t found = atomic_load_explicit(&bucket->key_and_number, memory_order_acquire);
        if (!found || found >> NUMBER_BITS == key)
            return found ? bucket : NULL;
    }
}

/* Makes the outline as make_outline in decode.c would, and fills `values` by enum operand_source. Returns NULL if
 * the memo does not know the instruction. */
__attribute__((always_inline)) static inline const struct bucket *
recall(struct span code, uint64_t address, struct x86_outline *outline, uint64_t values[SOURCES])
{
    if (address - code.address >= code.size)
        return NULL;
    const uint8_t *bytes = code.bytes + (address - code.address);
    size_t available = code.size - (address - code.address);
    struct head head = guess_head(load_word(bytes, available));
    const struct bucket *bucket = find_bucket(head.key);
    if (!bucket || bucket->size > available)
        return NULL;
    uint32_t immediate_at = head.size + bucket->displacement_size;
    uint64_t displacement = read_field(bytes + head.size, available - head.size, bucket->displacement_size, true);
    uint64_t immediate =
        read_field(bytes + immediate_at, available - immediate_at, bucket->immediate_size, bucket->is_signed);
    uint64_t target = (address + bucket->size + (bucket->is_relative ? immediate : displacement)) &
                      -(uint64_t)(bucket->field_offset != 0);
    uint64_t wide = displacement & -(uint64_t)((bucket->displacement_size == 4) & !bucket->field_offset);
    uint64_t constant = immediate & -(uint64_t)((bucket->immediate_size >= 4) & !bucket->is_relative);
    int16_t stack_offset = (int16_t)(displacement & -(uint64_t)((bucket->traits & X86_IS_ON_STACK) != 0));
    *outline = (struct x86_outline){address,
                                    target,
                                    constant ? constant : wide,
                                    wide,
                                    bucket->traits,
                                    stack_offset,
                                    bucket->size,
                                    bucket->flow,
                                    bucket->condition,
                                    bucket->field_offset};
    values[FROM_DISPLACEMENT] = displacement;
    values[FROM_IMMEDIATE] = immediate;
    values[FROM_TARGET] = target;
    return bucket;
}

bool memo_recall_outline(struct span code, uint64_t address, struct x86_outline *outline)
{
    uint64_t unused[SOURCES];
    return recall(code, address, outline, unused);
}

bool memo_recall(struct span code, uint64_t address, struct x86_instruction *instruction)
{
    uint64_t values[SOURCES] = {0};
    const struct bucket *bucket = recall(code, address, &instruction->outline, values);
    if (!bucket)
        return false;
    const struct entry *entry = &entries[(uint16_t)atomic_load_explicit(&bucket->key_and_number, memory_order_relaxed)];
    memcpy((uint8_t *)instruction + OPERANDS_OFFSET, entry->rest, sizeof entry->rest);
    instruction->destination.value |= (int64_t)values[entry->sources[0]];
    instruction->source.value |= (int64_t)values[entry->sources[1]];
    return !entry->is_shift || (values[FROM_IMMEDIATE] & SHIFT_COUNT_MASK);
}

static uint32_t head_size_of(const ZydisDecodedInstruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    if (raw->disp.size)
        return raw->disp.offset;
    return raw->imm[0].size ? raw->imm[0].offset : decoded->length;
}

static bool is_shift(const ZydisDecodedInstruction *decoded)
{
    return decoded->raw.imm[0].size &&
           (decoded->mnemonic == ZYDIS_MNEMONIC_SHL || decoded->mnemonic == ZYDIS_MNEMONIC_SHR ||
            decoded->mnemonic == ZYDIS_MNEMONIC_SAR);
}

/* Leaves out instructions whose last bytes decide more than an operand's value: long `nop`s, shifts by zero, and
 * those with prefixes that guess_head does not know, which include accesses through fs. */
bool memo_takes(const uint8_t *bytes, const ZydisDecodedInstruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || raw->disp.size > 32 || raw->imm[1].size ||
        raw->prefix_count > guess_head(load_word(bytes, decoded->length)).prefix_count ||
        decoded->opcode_map > ZYDIS_OPCODE_MAP_0F ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_NOP && raw->disp.size == 32) ||
        (is_shift(decoded) && !(raw->imm[0].value.u & SHIFT_COUNT_MASK)))
        return false;
    uint64_t word = load_word(bytes, decoded->length);
    if ((decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && !has_modrm[guess_head(word).opcode])
        has_modrm[guess_head(word).opcode] = true;
    return guess_head(word).size == head_size_of(decoded) && head_size_of(decoded) <= MAX_HEAD_SIZE &&
           atomic_load_explicit(&entry_count, memory_order_relaxed) < MAX_ENTRIES;
}

/* Zeroes the operand's value if that comes from a field after the head. Returns the enum operand_source. */
static uint8_t clear_value(const ZydisDecodedInstructionRaw *raw, const ZydisDecodedOperand *zydis,
                           struct x86_operand *operand)
{
    uint8_t source = FROM_NOTHING;
    if (operand->kind == X86_OPERAND_IMMEDIATE && raw->imm[0].size && zydis->encoding != ZYDIS_OPERAND_ENCODING_NONE)
        source = FROM_IMMEDIATE;
    else if (operand->kind == X86_OPERAND_MEMORY && raw->disp.size && zydis->mem.disp.has_displacement)
        source = operand->is_rip_relative ? FROM_TARGET : FROM_DISPLACEMENT;
    operand->value = source == FROM_NOTHING ? operand->value : 0;
    return source;
}

static struct bucket *claim_bucket(uint64_t key)
{
    size_t place = home_of(key);
    while (!atomic_compare_exchange_strong(&buckets[place % COUNT_OF(buckets)].key_and_number, &(uint64_t){0},
                                           BEING_FILLED))
        place++;
    return &buckets[place % COUNT_OF(buckets)];
}

void memo_add(const uint8_t *bytes, const struct decoded *decoded, const struct x86_instruction *instruction)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->instruction.raw;
    struct x86_instruction model = *instruction;
    uint32_t number = atomic_fetch_add(&entry_count, 1);
    if (number >= MAX_ENTRIES)
        return;
    entries[number].sources[0] = clear_value(raw, &decoded->operands[0], &model.destination);
    entries[number].sources[1] = clear_value(raw, &decoded->operands[1], &model.source);
    entries[number].is_shift = is_shift(&decoded->instruction);
    memcpy(entries[number].rest, (const uint8_t *)&model + OPERANDS_OFFSET, sizeof entries[number].rest);
    uint64_t key = guess_head(load_word(bytes, model.outline.size)).key;
    struct bucket *bucket = claim_bucket(key);
    bucket->traits = model.outline.traits;
    bucket->size = model.outline.size;
    bucket->flow = model.outline.flow;
    bucket->condition = model.outline.condition;
    bucket->field_offset = model.outline.field_offset;
    bucket->displacement_size = raw->disp.size / 8U & 7U;
    bucket->immediate_size = raw->imm[0].size / 8U & 15U;
    bucket->is_signed = raw->imm[0].is_signed;
    bucket->is_relative = raw->imm[0].is_relative;
    atomic_store_explicit(&bucket->key_and_number, key << NUMBER_BITS | number, memory_order_release);
}
