/* Pins code that data lists by offsets, which need no relocations: `.long place - .` or `.long place - table`. Tables
 * of faulting loads, of return addresses and of places to patch all come in this form.
 *
 * Nothing marks such a table, so it is known by its accuracy (program/chance.h). */
#include "program/pins.h"

#include <string.h>

enum {
    NEAR_BYTES = 32,               /* between two entries of one table in ordinary data */
    FEWEST_ENTRIES = 2,            /* of such a table; a section of its own may hold just one */
    CODE_BYTES_PER_MISS = 1 << 16, /* large code draws chance hits, even where few misses show */
    BITS_OF_DOUBT = 2, /* since neighbouring numbers are often alike, and lead to the same few instructions */
};

/* Words near one another that all lead into the code. Their hits are a run of the scanner's `hits`. */
struct candidate {
    size_t first_hit;
    size_t hit_count;
    size_t word_count;
    int32_t bits;
    bool is_special;
};

struct scanner {
    struct program *program;
    address_vector jump_tables; /* their starts, sorted */
    address_vector hits;
    VECTOR(struct candidate) candidates;
    struct candidate current;
    uint64_t last_word;
    size_t misses;   /* the candidates that were no better than chance */
    bool is_special; /* the bytes are a section of their own */
};

static uint64_t offset_target(struct span bytes, uint64_t word, uint64_t base)
{
    int32_t offset;
    memcpy(&offset, bytes.bytes + (word - bytes.address), sizeof offset);
    return base + (uint64_t)(int64_t)offset;
}

static bool is_hit(const struct program *program, uint64_t target)
{
    const struct fragment *before = program_fragment_at(program, target - 1);
    return (program_marks(program, target) & MARK_INSTRUCTION) || (before && before->end == target);
}

static void add_word(struct scanner *scanner, uint64_t word, uint64_t target)
{
    struct candidate *current = &scanner->current;
    int32_t bits = chance_bits(scanner->program, target);
    scanner->last_word = word;
    current->word_count++;
    current->bits += current->bits > INT32_MIN / 2 && current->bits < INT32_MAX / 2 ? bits : 0;
    if (bits > 0)
        vector_push(&scanner->hits, target);
}

static void end_candidate(struct scanner *scanner)
{
    struct candidate *current = &scanner->current;
    current->hit_count = scanner->hits.count - current->first_hit;
    current->is_special = scanner->is_special;
    if (current->bits > 0 && (current->is_special || current->word_count >= FEWEST_ENTRIES)) {
        vector_push(&scanner->candidates, *current);
    } else {
        scanner->misses += current->word_count >= FEWEST_ENTRIES;
        scanner->hits.count = current->first_hit;
    }
    *current = (struct candidate){.first_hit = scanner->hits.count};
}

static void judge_candidate(const struct scanner *scanner, const struct candidate *candidate, held_address_vector *held)
{
    struct program *program = scanner->program;
    if (!candidate->is_special && !is_beyond_chance(candidate->bits - BITS_OF_DOUBT, scanner->misses))
        return;
    for (size_t i = 0; i < candidate->hit_count; i++) {
        uint64_t target = scanner->hits.items[candidate->first_hit + i];
        if (candidate->is_special && is_placeholder(program, target))
            pin_function_at(program, target, STAY_PATCH_SITE);
        else if (is_inner_address(program, target) && !candidate->is_special)
            vector_push(held, (struct held_address){target, .is_in_data = true});
        else if (is_inner_address(program, target))
            pin_function_at(program, target,
                            is_return_address(program, target) ? STAY_RETURN_ADDRESS_IN_DATA
                                                               : STAY_INNER_ADDRESS_IN_DATA);
    }
}

/* Returns the end of the jump table that starts at `start`. */
static uint64_t skip_jump_table(const struct program *program, struct span bytes, uint64_t start, uint64_t limit)
{
    uint64_t word = start;
    while (word + sizeof(int32_t) <= limit && is_hit(program, offset_target(bytes, word, start)))
        word += sizeof(int32_t);
    return word;
}

/* Masks and repeated constants are common in data, and no offsets. */
static bool is_plain_number(struct span bytes, uint64_t word)
{
    uint64_t number = offset_target(bytes, word, 0);
    return (number + 1) % 4096 <= 1 ||
           (word > bytes.address + 3 && number == offset_target(bytes, word - sizeof(int32_t), 0));
}

static void scan_from_each_word(struct scanner *scanner, struct span bytes, uint64_t start, uint64_t end)
{
    const struct program *program = scanner->program;
    for (uint64_t word = align_up(start, sizeof(int32_t)); word + sizeof(int32_t) <= end; word += sizeof(int32_t)) {
        uint64_t target = offset_target(bytes, word, word);
        if (target - program->code_start >= program->code_size ||
            (!scanner->is_special && is_plain_number(bytes, word)))
            continue;
        if (!scanner->is_special && word - scanner->last_word > NEAR_BYTES)
            end_candidate(scanner);
        add_word(scanner, word, target);
    }
    end_candidate(scanner);
}

static void scan_from_start(struct scanner *scanner, struct span bytes, uint64_t start, uint64_t end)
{
    const struct program *program = scanner->program;
    for (uint64_t word = start; word + sizeof(int32_t) <= end; word += sizeof(int32_t)) {
        uint64_t target = offset_target(bytes, word, start);
        if (target - program->code_start >= program->code_size || is_plain_number(bytes, word))
            break;
        add_word(scanner, word, target);
    }
    end_candidate(scanner);
}

/* Takes the data object by object, as far as the code's references to it tell them apart. */
static void scan_bytes(struct scanner *scanner, struct span bytes)
{
    const address_vector *starts = &scanner->program->table_starts;
    uint64_t limit = bytes.address + bytes.size;
    for (uint64_t start = bytes.address, end; start < limit; start = end) {
        size_t next = vector_lower_bound(starts, start + 1);
        end = next < starts->count && !scanner->is_special ? min_u64(starts->items[next], limit) : limit;
        const uint64_t *table = vector_floor(&scanner->jump_tables, start);
        if (table && *table == start) {
            next = (size_t)(table + 1 - scanner->jump_tables.items);
            uint64_t table_limit = next < scanner->jump_tables.count ? min_u64(table[1], limit) : limit;
            end = max_u64(skip_jump_table(scanner->program, bytes, start, table_limit), start + 1);
            continue;
        }
        scan_from_start(scanner, bytes, start, end);
        scan_from_each_word(scanner, bytes, start, end);
    }
}

/* A jump table's first entry leads into the function that takes its address, or into a stray part of that. */
static bool is_jump_table(const struct program *program, const struct link *link)
{
    const struct fragment *source = link->kind == LINK_DATA ? program_fragment_at(program, link->source) : NULL;
    if (!source || link->target % sizeof(int32_t))
        return false;
    struct cursor table = image_cursor(program->image, link->target);
    uint64_t first = link->target + (uint64_t)(int32_t)cursor_u32(&table);
    const struct fragment *target = program_fragment_at(program, first);
    const struct fragment *before = program_fragment_at(program, first - 1);
    bool is_own = (target && (target->function == source->function || target->starts_inside_frame)) ||
                  (before && before->function == source->function);
    for (const struct fragment *part = function_first_fragment(program, &program->functions.items[source->function]);
         is_own && part; part = fragment_next(program, part))
        if (part->has_indirect_jump)
            return true;
    return false;
}

static bool holds_unwind_tables(const struct section *section)
{
    return strncmp(section->name, ".eh_frame", strlen(".eh_frame")) == 0 || strcmp(section->name, ".sframe") == 0 ||
           strcmp(section->name, ".gcc_except_table") == 0;
}

void pin_for_listed_offsets(struct program *program, const link_vector *links, held_address_vector *held)
{
    const struct image *image = program->image;
    struct scanner scanner = {.program = program, .misses = program->code_size / CODE_BYTES_PER_MISS};
    vector_for_each (link, links)
        if (is_jump_table(program, link))
            vector_push(&scanner.jump_tables, link->target);
    addresses_sort_unique(&scanner.jump_tables);
    vector_for_each (section, &image->sections) {
        const Elf64_Shdr *header = &section->header;
        scanner.is_special = is_in_special_section(program, header->sh_addr);
        if (header->sh_type == SHT_PROGBITS && (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
            !holds_unwind_tables(section))
            scan_bytes(&scanner, image_section_bytes(image, section));
    }
    vector_for_each (segment, &image->segments)
        if (!image->sections.count && segment->p_type == PT_LOAD && !(segment->p_flags & PF_X))
            scan_bytes(&scanner, image_segment_bytes(image, segment));
    vector_for_each (candidate, &scanner.candidates)
        judge_candidate(&scanner, candidate, held);
    vector_deinit(&scanner.jump_tables);
    vector_deinit(&scanner.hits);
    vector_deinit(&scanner.candidates);
}
