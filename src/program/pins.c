/* Finds code that cannot move because something else depends on its addresses. */
#include "program/survey.h"

#include "x86/decode.h"

enum {
    RSEQ_DESCRIPTOR_SIZE = 32,
    RSEQ_SIGNATURE_SIZE = 4,
    RSEQ_MAX_LENGTH = 4096,
};

/* A descriptor has no name to find it by once the file is stripped, but it has a shape: a zero version, flags, the
 * sequence's start, its length, and the abort handler, which has a signature before it. */
static void pin_restartable_sequence(const struct program *program, uint64_t start_slot)
{
    struct cursor descriptor = image_cursor(program->image, start_slot - 8);
    uint32_t version = cursor_u32(&descriptor);
    uint32_t flags = cursor_u32(&descriptor);
    cursor_u64(&descriptor);
    uint64_t length = cursor_u64(&descriptor);
    if (start_slot % RSEQ_DESCRIPTOR_SIZE != 8 || version || flags > 7 || !length || length > RSEQ_MAX_LENGTH ||
        relocation_at(&program->relocations, start_slot - 8) || relocation_at(&program->relocations, start_slot + 8))
        return;
    uint64_t start = pointer_in(program, start_slot);
    uint64_t handler = pointer_in(program, start_slot + 16);
    struct fragment *fragment = program_fragment_at(program, start);
    bool is_aimed_at_functions = program_marks(program, start) & program_marks(program, handler) & MARK_CALLED;
    const struct fragment *handler_fragment = program_fragment_at(program, handler);
    if (!fragment || !program_code_at(program, handler).size || start + length > fragment->end ||
        is_aimed_at_functions || (handler_fragment && handler_fragment->start == handler && fragment->start == start))
        return;
    fragment_pin(fragment, STAY_RESTARTABLE_SEQUENCE);
    for (uint64_t i = 1; i <= RSEQ_SIGNATURE_SIZE; i++)
        program_mark(program, handler - i, MARK_READ);
}

/* A runtime such as OCaml's looks up each return address in a table of its own. A label that happens to follow a
 * call is held in data too, but not after half of a function's calls. */
static void pin_if_return_addresses_are_listed(const struct program *program, struct fragment *fragment,
                                               const address_vector *listed)
{
    struct span code = fragment_code(program, fragment);
    size_t calls = 0;
    size_t listed_calls = 0;
    struct x86_outline outline;
    for (uint64_t address = fragment->start; x86_decode_outline(code, address, &outline); address += outline.size) {
        const uint64_t *found = vector_floor(listed, x86_end(&outline));
        calls += x86_is_call(outline.flow);
        listed_calls += x86_is_call(outline.flow) && found && *found == x86_end(&outline) && *found != fragment->end;
    }
    if (listed_calls && 2 * listed_calls >= calls)
        fragment_pin(fragment, STAY_RETURN_ADDRESS_IN_DATA);
}

static void pin_listed_return_addresses(const struct program *program, const address_vector *slots)
{
    address_vector listed = {0};
    vector_for_each (slot, slots)
        if (!image_is_constant(program->image, *slot, 8))
            vector_push(&listed, pointer_in(program, *slot));
    addresses_sort_unique(&listed);
    const struct fragment *checked = NULL;
    vector_for_each (address, &listed) {
        struct fragment *fragment = program_fragment_at(program, *address);
        if (fragment && fragment != checked && *address != fragment->start) {
            pin_if_return_addresses_are_listed(program, fragment, &listed);
            checked = fragment;
        }
    }
    vector_deinit(&listed);
}

void pin_address_bound_code(struct program *program, const link_vector *links, const address_vector *slots)
{
    vector_for_each (slot, slots)
        pin_restartable_sequence(program, *slot);
    pin_listed_return_addresses(program, slots);
    vector_for_each (link, links) {
        const struct fragment *callee = link->kind == LINK_CALL ? program_fragment_at(program, link->target) : NULL;
        if (callee && callee->start == link->target && callee->reads_return_address)
            fragment_pin(program_fragment_at(program, link->source), STAY_RETURN_ADDRESS_USED);
    }
}
