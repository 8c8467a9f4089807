/* Joins GCC's cold fragments to their functions, by control flow and unwind state; names only confirm it.
 *
 * A wrong guess costs layout and a name, never correctness: each block keeps its own unwind rows, and a branch
 * between two functions works like any other. */
#include "rewrite/program/survey.h"

#include "base/memory.h"

#include <string.h>

/* Whether the fragment may be another function's cold code. A call or a function's name rules that out. A pointer to
 * its start speaks against it, unless that is the entry of a jump table. */
static bool may_be_cold(const struct program *program, const struct fragment *fragment, bool is_in_table)
{
    const struct symbol *symbol = program_symbol_at(program, fragment->start);
    uint8_t marks = program_marks(program, fragment->start);
    if ((marks & MARK_CALLED) || (symbol && symbol_is_function(symbol) && !strstr(symbol->name, ".cold")))
        return false;
    return fragment->starts_inside_frame || symbol || is_in_table || !(marks & (MARK_POINTER | MARK_LABEL));
}

/* Whether this xref suggests that its target is cold code. A plain jump to a nameless start that has no stack frame
 * does not: it is a tail call. */
static bool suggests_cold(const struct program *program, const struct xref *xref, const struct fragment *target)
{
    return xref->kind != XREF_JUMP || xref->target != target->start || target->starts_inside_frame ||
           program_symbol_at(program, target->start);
}

static bool same_personality(const struct program *program, const struct fragment *a, const struct fragment *b)
{
    if (!a->unwind_entry || !b->unwind_entry)
        return !a->unwind_entry && !b->unwind_entry;
    return cfi_entry_cie(&program->eh_frame, a->unwind_entry)->personality ==
           cfi_entry_cie(&program->eh_frame, b->unwind_entry)->personality;
}

/* Whether one FDE and one exception table can serve the function's blocks and the fragment's. */
static bool can_share_fde(const struct program *program, const struct fragment *first, const struct fragment *added)
{
    lsda_site_vector sites = {0};
    struct lsda_handlers handlers = {0};
    bool can_share =
        same_personality(program, first, added) && fragment_read_exceptions(program, added, &sites, &handlers);
    for (const struct fragment *fragment = first; fragment && can_share; fragment = fragment_next(program, fragment))
        can_share = fragment_read_exceptions(program, fragment, &sites, &handlers);
    vector_deinit(&sites);
    vector_deinit(&handlers.types);
    return can_share;
}

/* Adds `cold` to the function of `parent`, if nothing speaks against it. Until number_functions runs, a fragment's
 * `function` is the index of the fragment that has the entry. */
static void try_join(struct program *program, struct fragment *parent, struct fragment *cold, bool is_in_table)
{
    struct fragment *fragments = program->fragments.items;
    struct fragment *first = &fragments[parent->function];
    bool is_alone = &fragments[cold->function] == cold && cold->next == NO_INDEX;
    if (!is_alone || first == cold || first->starts_inside_frame || !may_be_cold(program, cold, is_in_table) ||
        !can_share_fde(program, first, cold))
        return;
    cold->function = parent->function;
    cold->next = first->next;
    first->next = (uint32_t)(cold - fragments);
}

static int compare_xrefs(const void *left, const void *right)
{
    const struct xref *a = left;
    const struct xref *b = right;
    int order = compare_u64(a->kind, b->kind);
    order = order ? order : compare_u64(a->source, b->source);
    return order ? order : compare_u64(a->target, b->target);
}

static xref_vector jumps_among(const xref_vector *xrefs)
{
    xref_vector jumps = {0};
    vector_for_each (xref, xrefs)
        if (xref->kind == XREF_JUMP || xref->kind == XREF_BRANCH || xref->kind == XREF_TABLE_ENTRY)
            vector_push(&jumps, *xref);
    vector_sort(&jumps, compare_xrefs);
    return jumps;
}

/* Cold code belongs to one function. So if two fragments branch to a start that has no stack frame, that is a
 * function of its own, and is marked as called. */
static void mark_shared_tails(struct program *program, const xref_vector *xrefs)
{
    uint64_t *sources = allocate(program->fragments.count, sizeof *sources);
    vector_for_each (xref, xrefs) {
        const struct fragment *target = program_fragment_at(program, xref->target);
        if (xref->kind == XREF_TABLE_ENTRY || !target || target->start != xref->target || target->starts_inside_frame ||
            program_symbol_at(program, target->start))
            continue;
        uint64_t *source = &sources[target - program->fragments.items];
        if (*source && *source != xref->source)
            program_mark(program, target->start, MARK_CALLED);
        *source = xref->source;
    }
    free(sources);
}

/* Joins each xref's target to its source. With `by_jumps_back`, joins the source to the target instead: a fragment
 * that only an exception or an unknown table reaches still gives itself away by jumping back into its function's
 * middle. */
static void join_by_xrefs(struct program *program, const xref_vector *xrefs, bool by_jumps_back)
{
    vector_for_each (xref, xrefs) {
        struct fragment *source = fragment_to_change(program, xref->source);
        struct fragment *target = fragment_to_change(program, xref->target);
        if (!source || !target || source->stay_reason == STAY_PLT_STUB || target->stay_reason == STAY_PLT_STUB)
            continue;
        if (!by_jumps_back && suggests_cold(program, xref, target))
            try_join(program, source, target, xref->kind == XREF_TABLE_ENTRY);
        if (by_jumps_back && xref->target != target->start)
            try_join(program, target, source, false);
    }
}

static void add_function(struct program *program, uint32_t first, uint32_t *function_of)
{
    const struct fragment *fragments = program->fragments.items;
    const struct symbol *symbol = program_symbol_at(program, fragments[first].start);
    struct function function = {
        .address = fragments[first].start, .name = symbol ? symbol->name : NULL, .first_fragment = first};
    for (uint32_t i = first; i != NO_INDEX; i = fragments[i].next) {
        function.size += fragments[i].end - fragments[i].start;
        function.stay_reason = function.stay_reason ? function.stay_reason : fragments[i].stay_reason;
        function.has_trap_after_exit |= fragments[i].has_trap_after_exit;
        function_of[i] = (uint32_t)program->functions.count;
    }
    vector_push(&program->functions, function);
}

static void number_functions(struct program *program)
{
    uint32_t *function_of = allocate(program->fragments.count, sizeof *function_of);
    for (uint32_t i = 0; i < program->fragments.count; i++)
        if (program->fragments.items[i].function == i)
            add_function(program, i, function_of);
    for (uint32_t i = 0; i < program->fragments.count; i++)
        program->fragments.items[i].function = function_of[i];
    free(function_of);
}

void join_fragments(struct program *program, const xref_vector *xrefs)
{
    for (uint32_t i = 0; i < program->fragments.count; i++)
        program->fragments.items[i].function = i;
    xref_vector jumps = jumps_among(xrefs);
    mark_shared_tails(program, &jumps);
    join_by_xrefs(program, &jumps, false);
    join_by_xrefs(program, &jumps, true);
    number_functions(program);
    vector_for_each (xref, &jumps)
        if (xref->kind != XREF_TABLE_ENTRY &&
            program_function_at(program, xref->source) != program_function_at(program, xref->target))
            program_mark(program, xref->target, MARK_ENTERED);
    vector_deinit(&jumps);
}
