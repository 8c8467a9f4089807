/* Pins code whose addresses data or exported symbols list: return addresses for a garbage collector, loads for a fault
 * handler, places to patch, and the bounds of ranges. This file reads pointers; rewrite/program/pin_offsets.c reads
 * offsets. */
#include "base/memory.h"
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    SMALL_PAIR_DOUBT = 32, /* how many times each miss counts against what may_be_two_small_numbers */
    NEAR_BYTES = 32,       /* the most between two pointers of one table */
    NEIGHBOURS = 4,        /* how many pointers on each side of one add to its score */
};

struct lister {
    struct program *program;
    const address_vector *pointers; /* the addresses of the words that hold code addresses, sorted */
    bool *is_jump_table_entry;      /* for each of `pointers` */
    held_address_vector *held;
    size_t misses[8]; /* by kind_of_word */
};

static void find_entries_of(struct lister *lister, const struct xref *table, const struct function *owner)
{
    const struct program *program = lister->program;
    size_t next = vector_lower_bound(&program->table_starts, table->target + 1);
    uint64_t limit = next < program->table_starts.count ? program->table_starts.items[next] : UINT64_MAX;
    uint64_t pointer = table->target;
    for (; pointer < limit; pointer += sizeof(uint64_t)) {
        size_t i = vector_lower_bound(lister->pointers, pointer);
        if (i == lister->pointers->count || lister->pointers->items[i] != pointer)
            return;
        /* clang aims the entries of impossible cases just past the function. */
        uint64_t target = pointer_target(program, pointer);
        lister->is_jump_table_entry[i] |= program_function_at(program, target - 1) == owner;
    }
}

/* Sets aside the pointers that are entries of jump tables. This spares lifting each function with a switch, in a
 * file whose jump tables hold pointers. */
static void find_jump_table_entries(struct lister *lister, const xref_vector *xrefs)
{
    vector_for_each (xref, xrefs) {
        const struct fragment *source =
            xref->kind == XREF_POINTER_TABLE ? program_fragment_at(lister->program, xref->source) : NULL;
        if (source && source->has_indirect_jump)
            find_entries_of(lister, xref, &lister->program->functions.items[source->function]);
    }
}

/* The summed score (rewrite/program/chance.h) of the distinct inner addresses in the pointers that closely follow
 * number `index`, or with a `step` of -1 precede it. */
static int32_t bits_of_neighbours(const struct lister *lister, size_t index, int32_t step)
{
    const struct program *program = lister->program;
    const uint64_t *pointers = lister->pointers->items;
    int32_t bits = 0;
    for (size_t i = 0, next = index + (size_t)step; i < NEIGHBOURS && next < lister->pointers->count;
         i++, index = next, next += (size_t)step) {
        uint64_t target = pointer_target(program, pointers[next]);
        if (pointers[next] + NEAR_BYTES - pointers[index] > 2 * (uint64_t)NEAR_BYTES ||
            lister->is_jump_table_entry[next])
            break;
        if (target != pointer_target(program, pointers[index]) && is_inner_address(program, target) &&
            !looks_like_plain_number(target))
            bits += chance_bits(program, target);
    }
    return bits;
}

/* Classes a pointer by its section, its alignment and its value, as a number below 8. Chance hits are much commoner
 * in some classes than in others, so each has its own count of misses. */
static size_t kind_of_word(const struct program *program, uint64_t pointer)
{
    return (is_in_special_section(program, pointer) ? 4U : 0U) + (pointer % sizeof(uint64_t) ? 2U : 0U) +
           looks_like_plain_number(pointer_target(program, pointer));
}

/* Whether pointer number `index` is believed to be an address, and not a mere number. */
static bool is_address(const struct lister *lister, size_t index)
{
    const struct program *program = lister->program;
    uint64_t pointer = lister->pointers->items[index];
    uint64_t target = pointer_target(program, pointer);
    if (relocation_at(&program->relocations, pointer) || program_symbol_at(program, target))
        return true;
    int32_t own = chance_bits(program, target);
    int32_t others = bits_of_neighbours(lister, index, -1) + bits_of_neighbours(lister, index, 1);
    size_t doubt = may_be_two_small_numbers(target) && !is_in_special_section(program, pointer) ? SMALL_PAIR_DOUBT : 1;
    return own > 0 && is_beyond_chance(own + others, doubt * lister->misses[kind_of_word(program, pointer)]);
}

/* LLVM's stack maps and fault maps name each function by its start, and places in it by offsets from there. Other
 * tables of that form give themselves away by such an offset right after the pointer. */
static bool lists_offsets_in_function(const struct program *program, uint64_t pointer)
{
    static const char *const names[] = {".llvm_stackmaps", ".llvm_faultmaps"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct section *section = image_section(program->image, names[i]);
        if (section && in_range(pointer, section->header.sh_addr, section->header.sh_size))
            return true;
    }
    struct cursor after = image_cursor(program->image, pointer + sizeof(uint64_t));
    uint64_t start = pointer_target(program, pointer);
    uint64_t place = start + cursor_u32(&after);
    return place > start && chance_bits(program, place) > 0 &&
           program_fragment_at(program, place) == program_fragment_at(program, start);
}

/* A place to patch may be a run of `nop`s that starts before the function. */
static void pin_patch_site(struct program *program, uint64_t address)
{
    struct span code = program_code_at(program, address);
    struct x86_outline nop;
    pin_function_at(program, address, STAY_PATCH_SITE);
    while (!program_fragment_at(program, address) && x86_decode_outline(code, address, &nop) &&
           (nop.traits & X86_IS_NOP))
        pin_function_at(program, address += nop.size, STAY_PATCH_SITE);
}

static void judge_pointer(const struct lister *lister, size_t index)
{
    struct program *program = lister->program;
    uint64_t pointer = lister->pointers->items[index];
    uint64_t target = pointer_target(program, pointer);
    bool is_inner = is_inner_address(program, target);
    bool is_special = is_in_special_section(program, pointer);
    if ((is_special || !program->image->sections.count) && is_patch_site(program, target) &&
        !fragment_closed_by(program, target) && (is_special || !is_inner) &&
        (!program_fragment_at(program, target) || is_address(lister, index)))
        pin_patch_site(program, target);
    else if (is_special && !is_inner &&
             (may_be_known_by_start(program, target) || lists_offsets_in_function(program, pointer)))
        pin_function_at(program, target, STAY_INNER_ADDRESS_IN_DATA);
    else if (!is_inner && fragment_closed_by(program, target) && is_address(lister, index))
        pin_function_at(program, target - 1, STAY_IN_KNOWN_RANGE);
    if (!is_inner || !is_address(lister, index))
        return;
    if (is_special)
        pin_function_at(program, target, STAY_INNER_ADDRESS_IN_DATA);
    else
        vector_push(lister->held, (struct held_address){target, .is_in_data = true});
}

static bool ends_function(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address - 1);
    return fragment && fragment->end == address;
}

/* Pins the ranges that data lists as pairs of words. Two neighbouring words bound a range if the second can be
 * nothing but an end. OCaml lists its modules so, to tell whether a stack overflow struck in its own code. An end
 * may happen to be the start of the next function, so the pairs beside a sure range count as well. */
static void pin_listed_ranges(const struct lister *lister)
{
    struct program *program = lister->program;
    const uint64_t *pointers = lister->pointers->items;
    for (size_t first = 0, end = 0; first + 1 < lister->pointers->count; first = end > first ? end : first + 1) {
        size_t sure_ends = 0;
        bool has_sure_range = false;
        for (end = first; end + 1 < lister->pointers->count &&
                          pointers[end + 1] == pointers[first] + (end + 1 - first) * sizeof(uint64_t);
             end += 2) {
            uint64_t start = pointer_target(program, pointers[end]);
            uint64_t stop = pointer_target(program, pointers[end + 1]);
            if (start > stop || is_inner_address(program, start) || (start < stop && !ends_function(program, stop)) ||
                lister->is_jump_table_entry[end + 1])
                break;
            bool is_closed = start < stop && fragment_closed_by(program, stop) && is_address(lister, end + 1);
            sure_ends += is_closed;
            has_sure_range |= is_closed && (sure_ends > 1 || stop - start <= MOST_UNMEASURED_BYTES);
        }
        for (size_t i = first; has_sure_range && i < end; i += 2)
            pin_range(program, pointer_target(program, pointers[i]), pointer_target(program, pointers[i + 1]));
        end = has_sure_range ? end : first;
    }
}

/* Another file may do anything with an exported address that has no size, and so is no function's. */
static void pin_for_exports(struct program *program)
{
    vector_for_each (symbol, &program->symbols) {
        const struct fragment *fragment = program_fragment_at(program, symbol->address);
        if (!symbol->is_exported || symbol->type == STT_OBJECT || symbol->size)
            continue;
        if (fragment && fragment->start != symbol->address)
            pin_function_at(program, symbol->address, STAY_INNER_ADDRESS_IN_DATA);
        else if (symbol->type == STT_NOTYPE && fragment_closed_by(program, symbol->address))
            pin_function_at(program, symbol->address - 1, STAY_IN_KNOWN_RANGE);
    }
}

void pin_for_listed_pointers(struct program *program, const xref_vector *xrefs, const address_vector *pointers,
                             held_address_vector *held)
{
    struct lister lister = {program, pointers, allocate(pointers->count, sizeof(bool)), held};
    find_jump_table_entries(&lister, xrefs);
    for (size_t i = 0; i < pointers->count && !program->is_position_independent; i++) {
        uint64_t target = pointer_target(program, pointers->items[i]);
        if (!(program_marks(program, target) & MARK_INSTRUCTION))
            lister.misses[kind_of_word(program, pointers->items[i])]++;
    }
    for (size_t i = 0; i < pointers->count; i++)
        if (!lister.is_jump_table_entry[i])
            judge_pointer(&lister, i);
    pin_for_exports(program);
    pin_listed_ranges(&lister);
    free(lister.is_jump_table_entry);
}
