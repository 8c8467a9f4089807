/* Finds functions that have no FDE.
 *
 * Such bytes may be data, or code that a runtime copies and looks up by address, as V8 does with its built-ins. So
 * they move only with good reason: known code branches to them, the loader or other modules call them, or their address
 * is taken and they branch directly to a known function, which neither data nor a self-contained blob does. */
#include "rewrite/program/survey.h"

#include "base/map.h"
#include "binary/x86/decode.h"

enum {
    FEWEST_WITH_DATA = 4 /* with fewer functions that seem to hold data, the file is not distrusted */
};

struct discovery {
    struct program *program;
    xref_vector *xrefs;
    size_t followed_xrefs;         /* how many of `xrefs` have been searched for new targets */
    address_vector starts;         /* sorted: where functions are expected to start; each ends the one before it */
    struct map known_functions;    /* the set of the starts of those found and trusted so far */
    VECTOR(struct fragment) found; /* in this round, and not yet added to the program */
    size_t with_data;              /* how many of the known functions seem to hold data */
};

/* What decoding from a possible function's start showed. */
struct extent {
    uint64_t end;
    bool is_valid;           /* all of it decoded */
    bool reaches_known_code; /* it has a long direct branch to a known function, or into the PLT */
    bool calls;              /* it has a call of any kind */
    bool has_zeros;          /* an "instruction" of two zero bytes, which no compiler makes */
};

/* Whether the address is in executable bytes that are known neither as code nor as data. */
static bool is_uncovered(const struct program *program, uint64_t address)
{
    return program_code_at(program, address).size && !program_fragment_at(program, address) &&
           !(program_marks(program, address) & (MARK_READ | MARK_INSTRUCTION));
}

static const struct symbol *function_symbol_at(const struct program *program, uint64_t address)
{
    const struct symbol *symbol = program_symbol_at(program, address);
    return symbol && symbol_is_function(symbol) ? symbol : NULL;
}

/* The bytes from `start` up to whatever is known to follow. */
static struct span room_at(const struct discovery *discovery, uint64_t start)
{
    const struct program *program = discovery->program;
    struct span code = program_code_at(program, start);
    uint64_t end = code.address + code.size;
    size_t next = vector_lower_bound(&program->fragments, start);
    if (next < program->fragments.count)
        end = min_u64(end, program->fragments.items[next].start);
    next = vector_lower_bound(&discovery->starts, start + 1);
    if (next < discovery->starts.count)
        end = min_u64(end, discovery->starts.items[next]);
    const struct symbol *symbol = function_symbol_at(program, start);
    return image_bytes(program->image, start,
                       symbol && symbol->size ? min_u64(symbol->size, end - start) : end - start);
}

static bool is_known_code(const struct discovery *discovery, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(discovery->program, address);
    uint64_t unused;
    return fragment ? fragment->start == address || fragment->stay_reason == STAY_PLT_STUB
                    : map_find(&discovery->known_functions, address, &unused);
}

/* Finds where a function at `start` would end. Decodes until the flow ends with no target of a conditional branch
 * still ahead, or to the end of its symbol if that has a size. */
static struct extent measure(const struct discovery *discovery, uint64_t start)
{
    const struct program *program = discovery->program;
    struct span room = room_at(discovery, start);
    const struct symbol *symbol = function_symbol_at(program, start);
    struct extent extent = {.end = start};
    uint64_t furthest = symbol && symbol->size ? start + room.size - 1 : start;
    struct x86_outline outline = {.flow = X86_NEXT};
    while ((x86_continues(outline.flow) || extent.end <= furthest) && extent.end < start + room.size &&
           !(program_marks(program, extent.end) & (MARK_READ | MARK_INSTRUCTION))) {
        if (!x86_decode_outline(room, extent.end, &outline)) {
            extent.end = symbol && symbol->size ? start + room.size : extent.end;
            return extent;
        }
        const uint8_t *bytes = room.bytes + (extent.end - start);
        extent.has_zeros |= outline.size == 2 && !bytes[0] && !bytes[1];
        extent.end += outline.size;
        extent.calls |= x86_is_call(outline.flow);
        if (outline.flow == X86_BRANCH && in_range(outline.target, start, room.size))
            furthest = max_u64(furthest, outline.target);
        if (x86_is_direct(&outline) && outline.size >= 5 && !in_range(outline.target, start, room.size))
            extent.reaches_known_code |= is_known_code(discovery, outline.target);
    }
    extent.is_valid = extent.end > start;
    return extent;
}

static void add_function(struct discovery *discovery, uint64_t start, enum stay_reason reason)
{
    struct extent extent = measure(discovery, start);
    if (extent.end == start || !is_uncovered(discovery->program, start) ||
        (discovery->found.count && vector_last(&discovery->found)->end > start))
        return;
    struct fragment fragment = {.start = start, .end = extent.end, .next = NO_INDEX, .stay_reason = reason};
    if (!extent.is_valid && !function_symbol_at(discovery->program, start))
        fragment_pin(&fragment, STAY_UNKNOWN_INSTRUCTION);
    if (reason == STAY_UNPROVEN_CODE) {
        survey_unknown_bytes(discovery->program, fragment_code(discovery->program, &fragment), discovery->xrefs);
    } else {
        survey_fragment(discovery->program, &fragment, discovery->xrefs);
        *map_at(&discovery->known_functions, start) = true;
        discovery->with_data += extent.has_zeros;
    }
    vector_push(&discovery->found, fragment);
}

/* Adds a function at each of the starts, and empties the list. Returns whether any was new. */
static bool add_functions(struct discovery *discovery, address_vector *starts, enum stay_reason reason)
{
    addresses_sort_unique(starts);
    vector_for_each (start, starts)
        if (!(program_marks(discovery->program, *start) & MARK_JUMPED_TO) ||
            (program_marks(discovery->program, *start) & MARK_CALLED))
            vector_push(&discovery->starts, *start);
    addresses_sort_unique(&discovery->starts);
    vector_for_each (start, starts)
        add_function(discovery, *start, reason);
    starts->count = 0;

    bool found_any = discovery->found.count;
    vector_for_each (fragment, &discovery->found)
        vector_push(&discovery->program->fragments, *fragment);
    discovery->found.count = 0;
    vector_sort_by_key(&discovery->program->fragments);
    program_index_fragments(discovery->program);
    return found_any;
}

static void collect_branch_targets(struct discovery *discovery, address_vector *starts)
{
    for (; discovery->followed_xrefs < discovery->xrefs->count; discovery->followed_xrefs++) {
        const struct xref *xref = &discovery->xrefs->items[discovery->followed_xrefs];
        if (xref_is_direct_branch(xref) && is_uncovered(discovery->program, xref->target))
            vector_push(starts, xref->target);
    }
}

/* Whether a symbol that is no function's is at `address` too. If so, a pointer to there may mean a whole block of
 * code, which only happens to start with a function. */
static bool has_plain_label(const struct program *program, uint64_t address)
{
    const symbol_vector *symbols = &program->symbols;
    for (size_t i = vector_lower_bound(symbols, address); i < symbols->count && symbols->items[i].address == address;
         i++)
        if (!symbol_is_function(&symbols->items[i]))
            return true;
    return false;
}

/* Whether bytes whose address is merely taken are surely a function. */
static bool is_convincing(const struct discovery *discovery, uint64_t address)
{
    struct extent extent = measure(discovery, address);
    bool is_named_leaf = function_symbol_at(discovery->program, address) && !extent.calls &&
                         !has_plain_label(discovery->program, address);
    return extent.is_valid && (extent.reaches_known_code || is_named_leaf);
}

typedef void gap_visitor(struct discovery *discovery, struct span gap, address_vector *starts);

/* Calls `visit` for each range of executable bytes that no fragment covers. */
static void visit_gaps(struct discovery *discovery, gap_visitor *visit, address_vector *starts)
{
    const struct program *program = discovery->program;
    vector_for_each (code, &program->code) {
        uint64_t end = code->address + code->size;
        uint64_t covered = code->address;
        for (size_t i = vector_lower_bound(&program->fragments, covered); covered < end; i++) {
            const struct fragment *next = i < program->fragments.count ? &program->fragments.items[i] : NULL;
            uint64_t gap_end = next ? min_u64(next->start, end) : end;
            if (gap_end > covered)
                visit(discovery, image_bytes(program->image, covered, gap_end - covered), starts);
            covered = next ? next->end : end;
        }
    }
}

static void collect_marked(struct discovery *discovery, struct span gap, address_vector *starts)
{
    for (uint64_t address = gap.address; address < gap.address + gap.size; address++) {
        uint8_t marks = program_marks(discovery->program, address);
        if (!(marks & MARK_READ) &&
            ((marks & MARK_CALLED) || ((marks & (MARK_POINTER | MARK_LABEL)) && is_convincing(discovery, address))))
            vector_push(starts, address);
    }
}

static void survey_gap(struct discovery *discovery, struct span gap, address_vector *starts)
{
    (void)starts;
    survey_unknown_bytes(discovery->program, gap, discovery->xrefs);
}

static void collect_symbols(const struct program *program, address_vector *starts)
{
    vector_for_each (symbol, &program->symbols)
        if (symbol_is_function(symbol) && is_uncovered(program, symbol->address))
            vector_push(starts, symbol->address);
}

/* A program at a fixed address that takes the address of an import uses its PLT stub for that, and the undefined symbol
 * says so. lld gives the PLT no FDE, so nothing else may show that there is a stub. */
static void collect_stubs_of_pointers(const struct program *program, address_vector *starts)
{
    struct symbol_table symbols = image_dynamic_symbols(program->image);
    for (size_t i = 1; i < symbol_table_count(&symbols); i++) {
        Elf64_Sym symbol = symbol_table_entry(&symbols, i);
        if (symbol.st_shndx == SHN_UNDEF && symbol.st_value && is_uncovered(program, symbol.st_value) &&
            program_import_of_stub(program, symbol.st_value))
            vector_push(starts, symbol.st_value);
    }
}

/* GHC, for one, puts a table before each entry. Read as code, these give branches and pointers into the middle of
 * instructions, and a patch there would break the program. So where data is that common, all code without an FDE stays.
 */
static void distrust_code_among_data(const struct discovery *discovery)
{
    if (discovery->with_data < FEWEST_WITH_DATA || discovery->with_data * 100 < discovery->known_functions.count)
        return;
    vector_for_each (fragment, &discovery->program->fragments)
        if (!fragment->unwind_entry)
            fragment_pin(fragment, STAY_AMONG_DATA);
}

void discover_functions(struct program *program, xref_vector *xrefs)
{
    struct discovery discovery = {.program = program, .xrefs = xrefs};
    address_vector starts = {0};
    collect_symbols(program, &discovery.starts);
    collect_stubs_of_pointers(program, &starts);
    do {
        do
            collect_branch_targets(&discovery, &starts);
        while (add_functions(&discovery, &starts, STAY_NONE));
        visit_gaps(&discovery, collect_marked, &starts);
    } while (add_functions(&discovery, &starts, STAY_NONE));

    collect_symbols(program, &starts);
    add_functions(&discovery, &starts, STAY_UNPROVEN_CODE);
    visit_gaps(&discovery, survey_gap, NULL);
    distrust_code_among_data(&discovery);

    vector_deinit(&starts);
    vector_deinit(&discovery.starts);
    vector_deinit(&discovery.found);
    map_deinit(&discovery.known_functions);
}
