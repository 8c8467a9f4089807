/* Hashes instructions one by one, with each address replaced by a hash of what it leads to. */
#include "rewrite/profile/saved/fingerprint.h"

#include "binary/x86/opcode.h"

#include <string.h>
#include <xxhash.h>

enum {
    MIN_STRING_SIZE = 3,
    MAX_STRING_SIZE = 64, /* the rest of a longer string is ignored */
    ADDRESS_FIELD_SIZE = 4,
};

/* The hashes of a sequence of instructions so far. */
struct hashes {
    uint64_t strict;
    uint64_t loose;
    uint32_t instructions;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

static uint64_t hash_name(const char *name)
{
    return name && *name ? XXH3_64bits(name, strcspn(name, "@")) : 0;
}

/* Zero unless constant data that looks like a C string lies at `address`. */
static uint64_t hash_string_at(const struct program *program, uint64_t address)
{
    if (program_code_at(program, address).size || !image_is_constant(program->image, address, 1))
        return 0;
    struct cursor cursor = image_cursor(program->image, address);
    struct span text = cursor_take(&cursor, min_u64(cursor_remaining(&cursor), MAX_STRING_SIZE));
    size_t size = 0;
    while (size < text.size && (in_range(text.bytes[size], ' ', 0x7f - ' ') || in_range(text.bytes[size], '\t', 2)))
        size++;
    return size >= MIN_STRING_SIZE && (size == text.size || !text.bytes[size]) ? XXH3_64bits(text.bytes, size) : 0;
}

/* In a file at a fixed address, a constant may be an address too. */
static uint64_t absolute_address(const struct program *program, const struct x86_outline *outline)
{
    const struct image *image = program->image;
    if (program->is_position_independent)
        return 0;
    if (in_range(outline->constant, image->base, image->end - image->base))
        return outline->constant;
    return in_range(outline->displacement, image->base, image->end - image->base) ? outline->displacement : 0;
}

/* A hash of the import or the string that the instruction uses; zero if it uses neither. The names of the file's own
 * functions are left out, since one of the two builds may be stripped. */
static uint64_t hash_reference(const struct program *program, const struct x86_outline *outline)
{
    if (outline->flow != X86_NEXT) {
        const struct relocation *import = program_import_of_branch(program, outline);
        return import ? hash_name(import_name(program->image, import)) : 0;
    }
    uint64_t address = outline->traits & X86_TAKES_ADDRESS ? outline->target : absolute_address(program, outline);
    return address ? hash_string_at(program, address) : 0;
}

static uint64_t hash_without_addresses(const struct program *program, const struct x86_outline *outline,
                                       struct span bytes)
{
    if (x86_is_direct(outline))
        return (uint64_t)outline->flow << 8 | (outline->flow == X86_BRANCH ? outline->condition : 0);
    if (absolute_address(program, outline))
        return (uint64_t)x86_loose_opcode(bytes) << 8 | outline->size;
    uint8_t copy[X86_MAX_INSTRUCTION_SIZE + ADDRESS_FIELD_SIZE];
    memcpy(copy, bytes.bytes, bytes.size);
    if (outline->field_offset)
        memset(copy + outline->field_offset, 0, ADDRESS_FIELD_SIZE);
    return XXH3_64bits(copy, bytes.size);
}

/* Returns the instruction's hash_reference. A branch and its inverse are the same to the loose hash, and a jump is
 * nothing to it, since both depend on how the compiler ordered the blocks. */
static uint64_t add_instruction(const struct program *program, const struct x86_outline *outline, struct hashes *hashes)
{
    if (x86_is_padding(outline))
        return 0;
    struct span bytes = image_bytes(program->image, outline->address, outline->size);
    uint64_t reference = hash_reference(program, outline);
    uint64_t operation = outline->flow == X86_BRANCH ? 1 + outline->condition / 2U
                         : outline->flow == X86_JUMP ? 0
                                                     : x86_loose_opcode(bytes);
    hashes->strict = mix(hashes->strict, hash_without_addresses(program, outline, bytes) + reference);
    hashes->loose += operation + reference ? mix(operation, reference) : 0;
    hashes->instructions++;
    return reference;
}

struct block_fingerprint fingerprint_block(const struct program *program, uint64_t address, uint32_t size)
{
    struct span code = program_code_at(program, address);
    struct hashes hashes = {0};
    uint8_t ending = 0;
    struct x86_outline outline;
    for (uint64_t at = address; at < address + size && x86_decode_outline(code, at, &outline); at = x86_end(&outline)) {
        add_instruction(program, &outline, &hashes);
        ending = (uint8_t)(outline.flow << 4 | (outline.flow == X86_BRANCH ? outline.condition & 0xf : 0));
    }
    return (struct block_fingerprint){(uint16_t)hashes.strict, (uint8_t)hashes.loose, ending};
}

struct function_fingerprint fingerprint_function(const struct program *program, const struct function *function)
{
    struct hashes hashes = {0};
    address_vector references = {0};
    struct instruction_walk walk;
    instruction_walk_init(program, function, &walk);
    for (struct x86_outline outline; next_instruction(&walk, &outline);) {
        uint64_t reference = add_instruction(program, &outline, &hashes);
        if (reference)
            vector_push(&references, reference);
    }
    addresses_sort_unique(&references);
    uint64_t all_references = 0;
    vector_for_each (reference, &references)
        all_references += *reference;
    vector_deinit(&references);
    return (struct function_fingerprint){(uint32_t)hash_name(function->name), (uint32_t)hashes.strict,
                                         (uint32_t)hashes.loose, (uint32_t)all_references, hashes.instructions};
}
