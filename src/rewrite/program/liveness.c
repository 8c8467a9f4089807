/* Follows the flags forwards along every path, into callees too, until each is read, overwritten or returned. When a
 * program is loaded, summarize_flags keeps the result for each fragment's start, and works out what each function's
 * callers read after it returns. */
#include "rewrite/program/liveness.h"

#include "base/threads/parallel.h"
#include "rewrite/program/survey.h"

enum {
    SEARCH_BUDGET = 1 << 16, /* instructions; compiled code nearly always sets the flags within the first few */
    MAX_CALL_DEPTH = 64,
    LONG_STRETCH = 256, /* bytes of code that leaves the flags alone; searches skip a longer stretch */
};

struct search {
    const struct program *program;
    uint32_t budget; /* how many more instructions it may decode */
    uint32_t depth;  /* how many of `callees` are in use */
    bool met_invalid_bytes;
    uint64_t callees[MAX_CALL_DEPTH]; /* the calls that the search is inside */
};

/* A place to go on from, with the flags that are still unchanged there. */
struct path {
    uint64_t address;
    x86_state flags;
};

/* The search within one stack frame: it follows jumps, and ends at returns. */
struct frame_search {
    struct search *search;
    struct flags_fate fate;
    VECTOR(struct path) pending;
    struct map followed;          /* the flags that were followed from each target of a jump */
    struct map followed_to_label; /* by a function's address: the flags that were followed from all its labels */
};

static struct flags_fate search_frame(struct search *search, uint64_t address, x86_state flags);

/* Adds the flags to those that the map has for `address`. Returns the ones that it did not have before. */
static x86_state take_new(struct map *followed, uint64_t address, x86_state flags)
{
    uint64_t *known = map_at(followed, address & INT64_MAX);
    x86_state new_flags = flags & ~(x86_state)*known;
    *known |= flags;
    return new_flags;
}

static void add_path(struct frame_search *frame, uint64_t address, x86_state flags)
{
    x86_state new_flags = take_new(&frame->followed, address, flags);
    if (new_flags)
        vector_push(&frame->pending, (struct path){address, new_flags});
}

/* Goes on from every label of the function. A label is an instruction whose address is taken, or that nothing else
 * leads to. */
static void add_paths_to_labels(struct frame_search *frame, const struct function *function, x86_state flags)
{
    const struct program *program = frame->search->program;
    struct instruction_walk walk;
    instruction_walk_init(program, function, &walk);
    bool is_reached = true;
    if (!take_new(&frame->followed_to_label, function->address, flags))
        return;
    for (struct x86_outline outline; next_instruction(&walk, &outline);) {
        uint8_t marks = program_marks(program, outline.address);
        bool is_taken = (marks & (MARK_POINTER | MARK_LABEL)) && outline.address != function->address;
        is_reached |= marks & (MARK_JUMPED_TO | MARK_ENTERED | MARK_CALLED);
        if (!is_reached && !is_taken && x86_is_padding(&outline))
            continue;
        if (is_taken || !is_reached)
            add_path(frame, outline.address, flags);
        is_reached = x86_continues(outline.flow);
    }
}

static struct flags_fate search_callee(struct search *search, uint64_t callee, x86_state flags)
{
    for (uint32_t i = 0; i < search->depth; i++)
        if (search->callees[i] == callee)
            return (struct flags_fate){.returned = flags}; /* recursion: the outer search finds what it reads */
    if (search->depth == MAX_CALL_DEPTH)
        return (struct flags_fate){flags, flags};
    search->callees[search->depth++] = callee;
    struct flags_fate fate = search_frame(search, callee, flags);
    search->depth--;
    return fate;
}

/* The fate of the flags in the target of a call, or of a jump to another function. An import may be bound to the
 * file's own definition, so that is searched. */
static struct flags_fate search_transfer(struct search *search, const struct x86_outline *branch, x86_state flags)
{
    const struct relocation *import = program_import_of_branch(search->program, branch);
    if (import)
        return import->target ? search_callee(search, import->target, flags) : (struct flags_fate){0};
    if (x86_is_direct(branch))
        return search_callee(search, branch->target, flags);
    return (struct flags_fate){search->program->flags_read_through_pointers & flags, flags};
}

static void follow_indirect_jump(struct frame_search *frame, const struct x86_outline *jump, x86_state flags)
{
    const struct program *program = frame->search->program;
    struct flags_fate fate = search_transfer(frame->search, jump, flags);
    frame->fate.read |= fate.read;
    frame->fate.returned |= fate.returned;
    const struct function *function = program_function_at(program, jump->address);
    if (function && function->stay_reason != STAY_PLT_STUB && !program_import_of_branch(program, jump))
        add_paths_to_labels(frame, function, flags);
}

/* Whether the instruction is the last of its fragment. Nothing runs on from a call or a trap there. */
static bool is_dead_end(const struct program *program, const struct x86_outline *outline)
{
    const struct fragment *fragment = program_fragment_at(program, outline->address);
    return fragment && fragment->end == x86_end(outline);
}

/* Takes one instruction. Returns the flags that are still unchanged at the next; none if the path ends. */
static x86_state step(struct frame_search *frame, const struct x86_instruction *instruction, x86_state flags)
{
    const struct x86_outline *outline = &instruction->outline;
    bool is_opaque = instruction->reads == X86_EVERYTHING; /* the kernel, or a signal handler, keeps the flags */
    if (outline->flow == X86_RETURN) {
        frame->fate.returned |= flags;
    } else if (outline->flow == X86_UNMOVABLE) {
        frame->fate.read |= flags;
    } else if (outline->flow == X86_INDIRECT_JUMP) {
        follow_indirect_jump(frame, outline, flags);
    } else if (x86_is_call(outline->flow)) {
        struct flags_fate fate = search_transfer(frame->search, outline, flags);
        frame->fate.read |= fate.read;
        flags = fate.returned;
    } else if (!is_opaque) {
        frame->fate.read |= instruction->reads & flags;
        flags &= ~instruction->overwrites;
    }
    if (flags && (outline->flow == X86_JUMP || outline->flow == X86_BRANCH))
        add_path(frame, outline->target, flags);
    return x86_continues(outline->flow) && !(is_opaque && is_dead_end(frame->search->program, outline)) ? flags : 0;
}

/* A repeated comparison of strings that runs at least once replaces the flags, and tests only its own. */
static void note_repetition(struct x86_instruction *instruction)
{
    if (instruction->operation == X86_COMPARE_STRING) {
        instruction->overwrites |= X86_FLAGS;
        instruction->reads &= ~(x86_state)X86_FLAGS;
    }
}

/* The end of the flag-free code that holds the instruction at `address`; that address itself if there is none. */
static uint64_t skip_flag_free_code(const struct program *program, uint64_t address)
{
    const struct flag_free_code *stretch = vector_floor(&program->flag_free_code, address);
    return stretch && address < stretch->end && (program_marks(program, address) & MARK_INSTRUCTION) ? stretch->end
                                                                                                     : address;
}

static void follow_path(struct frame_search *frame, struct path path)
{
    struct search *search = frame->search;
    struct span code = program_code_at(search->program, path.address);
    bool has_count = false;
    for (struct x86_instruction instruction; path.flags; path.address += instruction.outline.size) {
        path.address = skip_flag_free_code(search->program, path.address);
        if (!search->budget || !x86_decode(code, path.address, &instruction)) {
            search->met_invalid_bytes |= search->budget != 0;
            frame->fate.read |= path.flags;
            frame->fate.returned |= path.flags;
            return;
        }
        search->budget--;
        if (instruction.writes & x86_state_of(X86_RCX)) {
            if (has_count)
                note_repetition(&instruction);
            has_count = x86_sets_nonzero_count(&instruction);
        }
        path.flags = step(frame, &instruction, path.flags);
    }
}

static struct flags_fate finish_frame(struct frame_search *frame)
{
    while (frame->pending.count)
        follow_path(frame, frame->pending.items[--frame->pending.count]);
    vector_deinit(&frame->pending);
    map_deinit(&frame->followed);
    map_deinit(&frame->followed_to_label);
    return frame->fate;
}

static struct flags_fate search_frame(struct search *search, uint64_t address, x86_state flags)
{
    struct frame_search frame = {.search = search};
    follow_path(&frame, (struct path){address, flags});
    return finish_frame(&frame);
}

static void search_init(struct search *search, const struct program *program)
{
    search->program = program;
    search->budget = SEARCH_BUDGET;
    search->depth = 0;
    search->met_invalid_bytes = false;
}

static struct flags_fate search_afresh(const struct program *program, uint64_t address)
{
    struct search search;
    search_init(&search, program);
    return search_frame(&search, address, X86_FLAGS);
}

struct flags_fate flags_fate_at(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    return fragment && fragment->start == address ? fragment->entry_flags : search_afresh(program, address);
}

struct flags_fate flags_fate_of_call(const struct program *program, const struct x86_outline *call)
{
    struct search search;
    search_init(&search, program);
    return call->flow == X86_CALL ? flags_fate_at(program, call->target) : search_transfer(&search, call, X86_FLAGS);
}

static x86_state live_flags_of(const struct function *function, struct flags_fate fate)
{
    return fate.read | (fate.returned & function->flags_read_by_callers);
}

x86_state flags_live_at(const struct program *program, const struct function *function, uint64_t address)
{
    return live_flags_of(function, flags_fate_at(program, address));
}

x86_state flags_live_at_labels(const struct program *program, const struct function *function)
{
    struct search search;
    search_init(&search, program);
    struct frame_search frame = {.search = &search};
    add_paths_to_labels(&frame, function, X86_FLAGS);
    return live_flags_of(function, finish_frame(&frame));
}

static void summarize_fragment(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct program *program = context;
    struct fragment *fragment = &program->fragments.items[index];
    fragment->entry_flags = search_afresh(program, fragment->start);
}

static bool leaves_flags_alone(const struct program *program, const struct x86_instruction *instruction)
{
    if (!x86_is_call(instruction->outline.flow))
        return instruction->outline.flow == X86_NEXT && !((instruction->reads | instruction->writes) & X86_FLAGS) &&
               !x86_sets_nonzero_count(instruction);
    struct flags_fate fate = flags_fate_of_call(program, &instruction->outline);
    return !fate.read && fate.returned == X86_FLAGS;
}

/* Generated code may make thousands of calls in a row and never set a flag. Without these stretches, the search from
 * each of those calls would pass all that follow it. */
static void find_flag_free_code(struct program *program, const struct fragment *fragment)
{
    struct span code = fragment_code(program, fragment);
    for (uint64_t address = fragment->start; address + LONG_STRETCH < fragment->end; address += LONG_STRETCH) {
        uint64_t start = program_instruction_holding(program, address);
        uint64_t end = start;
        struct x86_instruction next;
        while (x86_decode(code, end, &next) && x86_end(&next.outline) < fragment->end &&
               leaves_flags_alone(program, &next))
            end = x86_end(&next.outline);
        if (end - start < LONG_STRETCH)
            continue;
        vector_push(&program->flag_free_code, (struct flag_free_code){start, end});
        address = end;
    }
}

static bool is_pointer_target(const struct program *program, const struct function *function)
{
    return (program_marks(program, function->address) & (MARK_POINTER | MARK_LABEL)) &&
           !function_first_fragment(program, function)->starts_inside_frame;
}

/* Whether `address` is code that no function holds, and that reads the flags. A pointer may lead to such code if it
 * has no unwind information. Bytes there that do not decode are data. */
static bool reads_flags_outside_functions(const struct program *program, uint64_t address)
{
    struct search search;
    search_init(&search, program);
    return address && program_code_at(program, address).size && !program_fragment_at(program, address) &&
           search_frame(&search, address, X86_FLAGS).read && !search.met_invalid_bytes;
}

/* Returns false for an address in the middle of a padding instruction between functions. In a file at a fixed
 * address, mere numbers lead there. */
static bool may_start_code(const struct program *program, uint64_t address)
{
    if (program->is_position_independent)
        return true;
    const struct fragment *before = vector_floor(&program->fragments, address);
    struct span code = program_code_at(program, address);
    struct x86_outline padding;
    uint64_t start = before ? max_u64(before->end, code.address) : address;
    while (start < address && x86_decode_outline(code, start, &padding) && x86_is_padding(&padding))
        start += padding.size;
    return start <= address;
}

static bool some_pointer_target_reads_flags(const struct program *program, const xref_vector *xrefs,
                                            const address_vector *pointers)
{
    vector_for_each (function, &program->functions)
        if (is_pointer_target(program, function) && function_first_fragment(program, function)->entry_flags.read)
            return true;
    vector_for_each (pointer, pointers)
        if (reads_flags_outside_functions(program, pointer_target(program, *pointer)) &&
            may_start_code(program, pointer_target(program, *pointer)))
            return true;
    vector_for_each (xref, xrefs)
        if (xref->kind == XREF_CODE_ADDRESS && reads_flags_outside_functions(program, xref->target) &&
            may_start_code(program, xref->target))
            return true;
    return false;
}

/* If code reads flags after an indirect call, every function whose address is taken may have to keep them. `known`
 * has the flags found so far. Returns whether it grew. */
static bool propagate_need_through_pointers(struct program *program, const xref_vector *xrefs, x86_state *known)
{
    x86_state needed = *known;
    vector_for_each (xref, xrefs) {
        const struct fragment *source =
            xref->kind == XREF_INDIRECT_CALL ? program_fragment_at(program, xref->source) : NULL;
        if (source && xref->target < source->end)
            needed |= flags_live_at(program, &program->functions.items[source->function], xref->target);
    }
    vector_for_each (function, &program->functions)
        function->flags_read_by_callers |= is_pointer_target(program, function) ? needed : 0;
    bool has_changed = needed != *known;
    *known = needed;
    return has_changed;
}

/* Adds to the target's `flags_read_by_callers` what the source of a call or of a tail call needs of the flags that
 * come back. Returns whether that set grew. */
static bool propagate_need(struct program *program, const struct xref *xref)
{
    const struct fragment *target = program_fragment_at(program, xref->target);
    const struct function *source = program_function_at(program, xref->source);
    if (!source || !target)
        return false;
    x86_state needed = xref->kind == XREF_CALL ? X86_FLAGS : source->flags_read_by_callers;
    needed &= needed ? flags_fate_at(program, xref->target).returned : 0;
    struct x86_outline call;
    if (needed && xref->kind == XREF_CALL &&
        x86_decode_outline(program_code_at(program, xref->source), xref->source, &call))
        needed &= is_dead_end(program, &call) ? 0 : flags_live_at(program, source, x86_end(&call));
    const struct relocation *import = needed ? program_import_of_stub(program, xref->target) : NULL;
    target = import ? program_fragment_at(program, import->target) : target;
    if (!target || !(needed & ~program->functions.items[target->function].flags_read_by_callers))
        return false;
    program->functions.items[target->function].flags_read_by_callers |= needed;
    return true;
}

void summarize_flags(struct program *program, const xref_vector *xrefs, const address_vector *pointers)
{
    parallel_for(program->fragments.count, summarize_fragment, program);
    if (some_pointer_target_reads_flags(program, xrefs, pointers)) {
        program->flags_read_through_pointers = X86_FLAGS;
        parallel_for(program->fragments.count, summarize_fragment, program);
    }
    vector_for_each (fragment, &program->fragments)
        if (fragment->instruction_count > LONG_STRETCH && !fragment->stay_reason)
            find_flag_free_code(program, fragment);
    x86_state needed_through_pointers = 0;
    for (bool has_changed = true; has_changed;) {
        has_changed = propagate_need_through_pointers(program, xrefs, &needed_through_pointers);
        vector_for_each (xref, xrefs)
            has_changed |= xref_is_direct_branch(xref) && propagate_need(program, xref);
    }
}
