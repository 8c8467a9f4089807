/* Runs the searches for code that must stay, and holds what they share. It also has the two searches for code that
 * the kernel or an unwinder knows by address: restartable sequences and returns from signal handlers. */
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    RSEQ_DESCRIPTOR_SIZE = 32,
    RSEQ_SIGNATURE_SIZE = 4,
    RSEQ_MAX_LENGTH = 4096,     /* a longer sequence stays too, as code whose addresses are listed */
    FOLLOWED_INSTRUCTIONS = 48, /* how far a value is followed in each function */
    FOLLOWED_CALLS = 2,         /* and through how many levels of calls */
};

void pin_function_at(struct program *program, uint64_t address, enum stay_reason reason)
{
    struct fragment *fragment = fragment_to_change(program, address);
    struct function *function = fragment ? &program->functions.items[fragment->function] : NULL;
    fragment_pin(fragment, reason);
    if (function && !function->stay_reason)
        function->stay_reason = reason;
}

/* A program takes the bounds of all its code to remap or to scan it, which does not depend on where that code runs. */
static bool is_whole_text(const struct program *program, uint64_t start, uint64_t end)
{
    struct span largest = {0};
    vector_for_each (code, &program->code)
        largest = code->size > largest.size ? *code : largest;
    return start <= largest.address && end >= largest.address + largest.size;
}

void pin_range(struct program *program, uint64_t start, uint64_t end)
{
    if (is_whole_text(program, start, end))
        return;
    pin_function_at(program, start, STAY_IN_KNOWN_RANGE);
    for (size_t i = vector_lower_bound(&program->fragments, start);
         i < program->fragments.count && program->fragments.items[i].start < end; i++)
        pin_function_at(program, program->fragments.items[i].start, STAY_IN_KNOWN_RANGE);
}

/* Whether the branch goes to a function that copies, compares or unprotects bytes. Another file's code cannot be
 * looked at, so these functions of the C library are known by name. A static program has no names, but chooses its
 * string functions at start-up, and so calls them through stubs with no import. */
static bool works_on_bytes(const struct program *program, const struct x86_outline *branch)
{
    static const char *const names[] = {"memcpy",       "memmove",       "mempcpy",  "memcmp", "bcmp",
                                        "__memcpy_chk", "__memmove_chk", "mprotect", "pwrite", "write"};
    const struct relocation *import = program_import_of_branch(program, branch);
    struct plt_stub stub;
    if (!import && x86_is_direct(branch) && program_read_stub(program, branch->target, &stub))
        return true;
    const char *name = import ? import_name(program->image, import) : program_callee_name(program, branch->target);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Whether a value can be followed past this instruction. What comes after a call that never returns belongs to
 * another path, on which the registers hold other values. */
static bool may_follow(const struct program *program, const struct x86_outline *outline)
{
    struct x86_outline next;
    if (!x86_is_call(outline->flow))
        return x86_continues(outline->flow) || outline->flow == X86_JUMP;
    return !(program_marks(program, x86_end(outline)) & MARK_LANDING) &&
           program_fragment_at(program, x86_end(outline)) == program_fragment_at(program, outline->address) &&
           x86_decode_outline(program_code_at(program, outline->address), x86_end(outline), &next) &&
           !x86_is_padding(&next);
}

/* Collects the value's uses along one path, on which no conditional branch is taken. Also looks into the bodies of
 * loops, and into callees that are given the value. */
static uint32_t follow_value(const struct program *program, uint64_t address, struct x86_value_uses value,
                             uint32_t calls_left)
{
    const x86_state first_arguments = x86_state_of(X86_RDI) | x86_state_of(X86_RSI);
    struct span code = program_code_at(program, address);
    struct x86_instruction instruction;
    const struct x86_outline *outline = &instruction.outline;
    for (uint32_t i = 0; i < FOLLOWED_INSTRUCTIONS && x86_decode(code, address, &instruction); i++) {
        struct x86_value_uses passed = x86_value_uses_in_callee(&value);
        if (outline->flow != X86_NEXT && (passed.registers & first_arguments) && works_on_bytes(program, outline))
            value.uses |= USE_AS_BYTES;
        if (outline->flow == X86_CALL && passed.registers && calls_left)
            value.uses |= follow_value(program, outline->target, passed, calls_left - 1);
        if (outline->flow == X86_BRANCH && outline->target < address && calls_left) /* the body of a loop */
            value.uses |= follow_value(program, outline->target, value, 0);
        bool is_called = outline->flow == X86_INDIRECT_CALL && instruction.destination.kind == X86_OPERAND_REGISTER &&
                         (value.registers & x86_state_of(instruction.destination.base));
        if (!x86_value_uses_step(&value, &instruction) || is_called || !may_follow(program, outline))
            break;
        address = outline->flow == X86_JUMP ? outline->target : x86_end(outline);
    }
    return value.uses;
}

uint32_t uses_of_value(const struct program *program, uint64_t address)
{
    struct x86_instruction producer;
    struct x86_value_uses value;
    if (!x86_decode(program_code_at(program, address), address, &producer))
        return 0;
    x86_value_uses_init(&value, &producer);
    return follow_value(program, x86_end(&producer.outline), value, FOLLOWED_CALLS);
}

bool may_be_known_by_start(const struct program *program, uint64_t address)
{
    struct x86_instruction first;
    if (!x86_decode(program_code_at(program, address), address, &first))
        return false;
    const struct x86_operand *memory = first.source.kind == X86_OPERAND_MEMORY ? &first.source : &first.destination;
    bool may_fault = memory->kind == X86_OPERAND_MEMORY && first.operation != X86_LOAD_ADDRESS &&
                     !memory->is_rip_relative && !memory->segment_prefix && memory->base != X86_RSP;
    return may_fault || first.outline.flow == X86_SYSTEM_CALL || first.outline.flow == X86_TRAP;
}

bool is_inner_address(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    return fragment && fragment->start != address && !(program_marks(program, address) & MARK_CALLED);
}

bool is_return_address(const struct program *program, uint64_t address)
{
    uint64_t before = program_instruction_holding(program, address - 1);
    struct x86_outline call;
    return x86_decode_outline(program_code_at(program, before), before, &call) && x86_is_call(call.flow) &&
           x86_end(&call) == address;
}

const struct fragment *fragment_closed_by(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address - 1);
    const struct fragment *next = program_fragment_at(program, address);
    if (!fragment || fragment->end != address || (next && next->unwind_entry))
        return NULL;
    struct x86_outline after;
    return !x86_decode_outline(program_code_at(program, address), address, &after) || x86_is_padding(&after) ? fragment
                                                                                                             : NULL;
}

bool is_in_special_section(const struct program *program, uint64_t address)
{
    static const char *const ordinary[] = {
        ".rodata",   ".data",   ".lrodata",          ".ldata", ".tdata", ".got", ".ctors", ".dtors",
        ".eh_frame", ".sframe", ".gcc_except_table", ".interp"};
    vector_for_each (section, &program->image->sections) {
        const Elf64_Shdr *header = &section->header;
        if (header->sh_type != SHT_PROGBITS || (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC ||
            !in_range(address, header->sh_addr, header->sh_size))
            continue;
        for (size_t i = 0; i < COUNT_OF(ordinary); i++)
            if (strncmp(section->name, ordinary[i], strlen(ordinary[i])) == 0)
                return false;
        return true;
    }
    return false;
}

bool is_patch_site(const struct program *program, uint64_t address)
{
    struct x86_outline outline;
    return x86_decode_outline(program_code_at(program, address), address, &outline) &&
           ((outline.traits & X86_IS_NOP) || outline.flow == X86_JUMP || outline.flow == X86_CALL);
}

/* Pins a restartable sequence, if the pointer at `start_field` is the `start_ip` of a struct rseq_cs. That
 * descriptor has no name to find it by once the file is stripped, but it has a shape: a zero version, flags, the
 * sequence's start, its length, and the abort handler, which has a signature before it. */
static void pin_restartable_sequence(struct program *program, uint64_t start_field)
{
    struct cursor descriptor = image_cursor(program->image, start_field - 8);
    uint32_t version = cursor_u32(&descriptor);
    uint32_t flags = cursor_u32(&descriptor);
    cursor_u64(&descriptor);
    uint64_t length = cursor_u64(&descriptor);
    if (start_field % RSEQ_DESCRIPTOR_SIZE != 8 || version || flags > 7 || !length || length > RSEQ_MAX_LENGTH ||
        relocation_at(&program->relocations, start_field - 8) || relocation_at(&program->relocations, start_field + 8))
        return;
    uint64_t start = pointer_target(program, start_field);
    uint64_t handler = pointer_target(program, start_field + 16);
    const struct fragment *fragment = program_fragment_at(program, start);
    bool is_aimed_at_functions = program_marks(program, start) & program_marks(program, handler) & MARK_CALLED;
    const struct fragment *handler_fragment = program_fragment_at(program, handler);
    if (!fragment || !program_code_at(program, handler).size || start + length > fragment->end ||
        is_return_address(program, start) || is_aimed_at_functions ||
        (handler_fragment && handler_fragment->start == handler && fragment->start == start))
        return;
    pin_function_at(program, start, STAY_RESTARTABLE_SEQUENCE);
    for (uint64_t i = 1; i <= RSEQ_SIGNATURE_SIZE; i++)
        program_mark(program, handler - i, MARK_READ);
}

/* Where there is no FDE for a return address, unwinders know a signal frame by the bytes there:
 *
 *     mov $15, %rax    or    mov $15, %eax
 *     syscall
 *
 * So those bytes are data, and so is the one before them, which is what an unwinder looks up first. */
static void pin_signal_returns(struct program *program, struct span code)
{
    static const uint8_t ending[] = {15, 0, 0, 0, 0x0f, 0x05};
    const uint8_t *end = code.bytes + code.size;
    for (const uint8_t *found = code.bytes; (found = memmem(found, (size_t)(end - found), ending, sizeof ending));
         found++) {
        size_t offset = (size_t)(found - code.bytes);
        size_t opening = offset >= 3 && memcmp(found - 3, "\x48\xc7\xc0", 3) == 0 ? 3 : offset && found[-1] == 0xb8;
        if (!opening)
            continue;
        pin_function_at(program, code.address + offset, STAY_SIGNAL_FRAME);
        for (uint64_t at = offset - opening - 1; at != offset + sizeof ending; at++)
            program_mark(program, code.address + at, MARK_READ);
    }
}

void pin_address_bound_code(struct program *program, const xref_vector *xrefs, const address_vector *pointers)
{
    held_address_vector held = {0};
    vector_for_each (pointer, pointers)
        pin_restartable_sequence(program, *pointer);
    vector_for_each (code, &program->code)
        pin_signal_returns(program, *code);
    pin_for_listed_offsets(program, xrefs, &held);
    pin_for_listed_pointers(program, xrefs, pointers, &held);
    pin_for_taken_addresses(program, xrefs, &held);
    pin_for_held_addresses(program, &held);
    pin_for_used_return_addresses(program, xrefs);
    vector_deinit(&held);
}
