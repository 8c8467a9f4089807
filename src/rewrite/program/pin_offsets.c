/* Pins code that data lists by offsets, which need no relocations: `.long place - .`, `.long place - table`, and the
 * like. Tables of faulting loads, of return addresses and of places to patch all come in this form.
 *
 * Nothing marks such a table, so it is known by how accurately its words lead to instructions
 * (rewrite/program/chance.h). All data is scanned for candidates first. They are judged at the end, when the number
 * of misses is known. */
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    NEAR_BYTES = 32,                /* the most between two entries of one table in ordinary data */
    CODE_BYTES_PER_MISS = 1 << 16,  /* large code draws chance hits, so this much of it counts as one miss */
    DOUBT = 4,                      /* neighbouring numbers are often alike, so each miss counts this many times */
    MOST_MISSES_FOR_ABSOLUTE = 256, /* beyond that, tables of ordinary numbers pass for tables of 32-bit addresses */
    FEW_WORDS = 32,                 /* if no more words of a special section lead into the code, even misses count */
    SMALL_SECTION_BYTES =
        1 << 20, /* a special section up to this size is also read unaligned, and from other origins */
};

/* An "origin" is the address that offsets count from. This one stands for the address of each offset's own word. */
#define EACH_WORD UINT64_MAX

/* A possible table: words near one another that all lead into the code. Its targets are a slice of the scanner's
 * `hits`. */
struct candidate {
    size_t first_hit;
    size_t hit_count;
    size_t word_count;
    int32_t bits;     /* the sum of its words' scores */
    bool is_special;  /* it lies in a special section (is_in_special_section) */
    bool is_absolute; /* its origin is zero */
};

struct scanner {
    struct program *program;
    address_vector jump_tables; /* their starts, sorted */
    address_vector hits;
    VECTOR(struct candidate) candidates;
    struct candidate current;
    uint64_t last_word; /* the address of the last word added to `current` */
    size_t misses[2];   /* the candidates that were no better than chance: [0] those of one word, [1] longer ones */
    bool counts_misses; /* a candidate of up to FEW_WORDS keeps all its targets, hit or miss */
    bool is_special;    /* a special section is being scanned */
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

/* A word that has another likely explanation is no evidence for a table, but counts as an entry if others are. */
static void add_word(struct scanner *scanner, uint64_t word, uint64_t target)
{
    struct candidate *current = &scanner->current;
    int32_t bits = chance_bits(scanner->program, target);
    scanner->last_word = word;
    current->word_count++;
    bool is_evidence = bits < 0 || scanner->is_special || !current->is_absolute || !may_be_two_small_numbers(target);
    current->bits += is_evidence && current->bits > INT32_MIN / 2 && current->bits < INT32_MAX / 2 ? bits : 0;
    if (bits > 0 || (scanner->counts_misses && current->word_count <= FEW_WORDS))
        vector_push(&scanner->hits, target);
}

static void end_candidate(struct scanner *scanner)
{
    struct candidate *current = &scanner->current;
    current->hit_count = scanner->hits.count - current->first_hit;
    current->is_special = scanner->is_special;
    if (current->bits > 0 || (scanner->counts_misses && current->word_count <= FEW_WORDS)) {
        vector_push(&scanner->candidates, *current);
    } else {
        scanner->misses[current->word_count > 1] += current->word_count && !scanner->is_special;
        scanner->hits.count = current->first_hit;
    }
    *current = (struct candidate){.first_hit = scanner->hits.count};
}

static void pin_listed_place(struct program *program, uint64_t target)
{
    if (is_return_address(program, target) && is_inner_address(program, target))
        pin_function_at(program, target, STAY_RETURN_ADDRESS_IN_DATA);
    else if (is_patch_site(program, target))
        pin_function_at(program, target, STAY_PATCH_SITE);
    else if (is_inner_address(program, target) || may_be_known_by_start(program, target))
        pin_function_at(program, target, STAY_INNER_ADDRESS_IN_DATA);
}

static void judge_candidate(const struct scanner *scanner, const struct candidate *candidate, held_address_vector *held)
{
    struct program *program = scanner->program;
    size_t misses = scanner->misses[candidate->word_count > 1] + program->code_size / CODE_BYTES_PER_MISS;
    size_t doubt = candidate->word_count > 1 ? DOUBT : 2 * DOUBT;
    bool is_drowned = candidate->is_absolute && misses > MOST_MISSES_FOR_ABSOLUTE;
    if (!candidate->is_special && (is_drowned || !is_beyond_chance(candidate->bits, misses * doubt)))
        return;
    for (size_t i = 0; i < candidate->hit_count; i++) {
        uint64_t target = scanner->hits.items[candidate->first_hit + i];
        if (candidate->is_special)
            pin_listed_place(program, target);
        else if (is_inner_address(program, target))
            vector_push(held, (struct held_address){target, .is_in_data = true});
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

/* Returns where the jump table at `table` begins, but not below `limit`. Entries for negative indexes lie before it. */
static uint64_t start_of_jump_table(const struct program *program, struct span bytes, uint64_t table, uint64_t limit)
{
    const struct function *function = program_function_at(program, offset_target(bytes, table, table));
    uint64_t start = table;
    for (; start >= limit + sizeof(int32_t); start -= sizeof(int32_t)) {
        uint64_t target = offset_target(bytes, start - sizeof(int32_t), table);
        if (!is_hit(program, target) || program_function_at(program, target) != function)
            break;
    }
    return start;
}

/* Masks and repeated constants are common in data, and no offsets. */
static bool is_plain_number(struct span bytes, uint64_t word)
{
    uint64_t number = offset_target(bytes, word, 0);
    return (number + 1) % 4096 <= 1 ||
           (word > bytes.address + 3 && number == offset_target(bytes, word - sizeof(int32_t), 0));
}

/* Whether a word that is read with an origin of zero is the low half of an aligned pointer. In a file at a fixed
 * address, pin_pointers.c has judged those already. */
static bool is_pointer(struct span bytes, uint64_t word, uint64_t origin)
{
    return !origin && word % sizeof(uint64_t) == 0 && word + sizeof(uint64_t) <= bytes.address + bytes.size &&
           !offset_target(bytes, word + sizeof(int32_t), 0);
}

/* Reads each word that lies `start` plus a multiple of four, up to `end`, as an offset from `origin`. */
static void scan_words(struct scanner *scanner, struct span bytes, uint64_t start, uint64_t end, uint64_t origin)
{
    const struct program *program = scanner->program;
    for (uint64_t word = start; word + sizeof(int32_t) <= end; word += sizeof(int32_t)) {
        uint64_t target = offset_target(bytes, word, origin == EACH_WORD ? word : origin);
        if (target - program->code_start >= program->code_size ||
            (!program->is_position_independent && is_pointer(bytes, word, origin)) ||
            (is_plain_number(bytes, word) && !(scanner->is_special && is_hit(program, target))) ||
            (!origin && !scanner->is_special && looks_like_plain_number(target)))
            continue;
        if (!scanner->is_special && word - scanner->last_word > NEAR_BYTES)
            end_candidate(scanner);
        scanner->current.is_absolute = !origin;
        add_word(scanner, word, target);
    }
    end_candidate(scanner);
}

/* Takes the whole of a special section for one table, and tries each likely origin. */
static void scan_special_section(struct scanner *scanner, struct span bytes)
{
    const struct program *program = scanner->program;
    const uint64_t origins[] = {EACH_WORD, bytes.address, program->image->base, 0, program->movables.got_address};
    uint64_t end = bytes.address + bytes.size;
    bool is_small = bytes.size <= SMALL_SECTION_BYTES;
    scanner->is_special = true;
    for (size_t i = 0; i < (is_small ? COUNT_OF(origins) : 1); i++) {
        scanner->counts_misses = origins[i] == EACH_WORD;
        scan_words(scanner, bytes, bytes.address, end, origins[i]);
    }
    for (uint64_t shift = 1; is_small && shift < sizeof(int32_t); shift++)
        scan_words(scanner, bytes, bytes.address + shift, end, EACH_WORD);
    scanner->is_special = scanner->counts_misses = false;
}

/* Reads the words from `start` on as offsets from `start`, for as long as they lead into the code. */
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

/* Scans ordinary data object by object, as far as the code's references to it tell them apart. Skips jump tables. */
static void scan_bytes(struct scanner *scanner, struct span bytes)
{
    const address_vector *starts = &scanner->program->table_starts;
    uint64_t limit = bytes.address + bytes.size;
    for (uint64_t start = bytes.address, end; start < limit; start = end) {
        size_t next = vector_lower_bound(starts, start + 1);
        end = next < starts->count ? min_u64(starts->items[next], limit) : limit;
        const uint64_t *table = vector_floor(&scanner->jump_tables, start);
        if (table && *table == start) {
            next = (size_t)(table + 1 - scanner->jump_tables.items);
            uint64_t table_limit = next < scanner->jump_tables.count ? min_u64(table[1], limit) : limit;
            end = max_u64(skip_jump_table(scanner->program, bytes, start, table_limit), start + 1);
            continue;
        }
        table = vector_floor(&scanner->jump_tables, end);
        bool ends_at_table = table && *table == end && end + sizeof(int32_t) <= limit;
        uint64_t own_end = ends_at_table ? start_of_jump_table(scanner->program, bytes, end, start) : end;
        scan_from_start(scanner, bytes, start, own_end);
        scan_words(scanner, bytes, align_up(start, sizeof(int32_t)), own_end, EACH_WORD);
        if (!scanner->program->is_position_independent)
            scan_words(scanner, bytes, align_up(start, sizeof(int32_t)), own_end, 0);
    }
}

/* Assembly may keep a table between its functions. */
static void scan_data_in_code(struct scanner *scanner)
{
    const struct program *program = scanner->program;
    uint64_t scanned = 0;
    vector_for_each (start, &program->table_starts) {
        struct span code = program_code_at(program, *start);
        if (!code.size || *start < scanned || program_fragment_at(program, *start))
            continue;
        size_t next = vector_lower_bound(&program->fragments, *start);
        scanned = min_u64(code.address + code.size, *start + PAGE_BYTES);
        scanned = next < program->fragments.count ? min_u64(scanned, program->fragments.items[next].start) : scanned;
        scan_bytes(scanner, image_bytes(program->image, *start, scanned - *start));
    }
}

/* A jump table's first entry leads into the function that takes its address, or into a cold fragment that was not
 * joined to it. */
static bool is_jump_table(const struct program *program, const struct xref *xref)
{
    const struct fragment *source = xref->kind == XREF_DATA ? program_fragment_at(program, xref->source) : NULL;
    if (!source || xref->target % sizeof(int32_t))
        return false;
    struct cursor table = image_cursor(program->image, xref->target);
    uint64_t first = xref->target + (uint64_t)(int32_t)cursor_u32(&table);
    const struct fragment *target = program_fragment_at(program, first);
    const struct fragment *before = program_fragment_at(program, first - 1);
    bool is_own = (target && (target->function == source->function || target->starts_inside_frame)) ||
                  (before && before->function == source->function);
    for (const struct fragment *fragment =
             function_first_fragment(program, &program->functions.items[source->function]);
         is_own && fragment; fragment = fragment_next(program, fragment))
        if (fragment->has_indirect_jump)
            return true;
    return false;
}

static bool holds_unwind_tables(const struct section *section)
{
    return strncmp(section->name, ".eh_frame", strlen(".eh_frame")) == 0 || strcmp(section->name, ".sframe") == 0 ||
           strcmp(section->name, ".gcc_except_table") == 0;
}

void pin_for_listed_offsets(struct program *program, const xref_vector *xrefs, held_address_vector *held)
{
    const struct image *image = program->image;
    struct scanner scanner = {.program = program};
    vector_for_each (xref, xrefs)
        if (is_jump_table(program, xref))
            vector_push(&scanner.jump_tables, xref->target);
    addresses_sort_unique(&scanner.jump_tables);
    vector_for_each (section, &image->sections) {
        const Elf64_Shdr *header = &section->header;
        bool is_data = header->sh_type == SHT_PROGBITS && (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        if (is_data && is_in_special_section(program, header->sh_addr))
            scan_special_section(&scanner, image_section_bytes(image, section));
        else if (is_data && !holds_unwind_tables(section))
            scan_bytes(&scanner, image_section_bytes(image, section));
    }
    vector_for_each (segment, &image->segments)
        if (!image->sections.count && segment->p_type == PT_LOAD && !(segment->p_flags & PF_X))
            scan_bytes(&scanner, image_segment_bytes(image, segment));
    scan_data_in_code(&scanner);
    vector_for_each (candidate, &scanner.candidates)
        judge_candidate(&scanner, candidate, held);
    vector_deinit(&scanner.jump_tables);
    vector_deinit(&scanner.hits);
    vector_deinit(&scanner.candidates);
}
