/* Finds anew all that leads into the original's code, and checks the patches against it. A patch may start where
 * control lands, but must not cover such a place with its other bytes. */
#include "base/memory.h"
#include "base/threads/parallel.h"
#include "binary/cfi/lsda.h"
#include "binary/elf/notes.h"
#include "binary/elf/origin.h"
#include "binary/x86/decode.h"
#include "rewrite/emit/inspection.h"

#include <string.h>

enum {
    LEA_SIZE = 7 /* with a REX prefix and a RIP-relative operand */
};

/* An instruction, or a word that the loader fills in, that holds an address in the code. */
struct code_pointer {
    uint64_t target;
    uint64_t instruction; /* the address of the `lea`; zero for a word */
};

struct patch_inspector {
    const struct inspection *inspection;
    VECTOR(struct code_pointer) pointers; /* sorted by target */
    struct finding *findings;             /* by FDE */
};

/* One FDE's code, decoded from start to end. */
struct listing {
    struct span code;
    VECTOR(struct x86_outline) instructions;
    bool has_indirect_jump;
    bool has_jump_out;
};

/* The last patch that covers any of these bytes, or NULL. */
static const struct patch *patch_over(const struct inspection *inspection, uint64_t address, uint64_t size)
{
    const struct patch *patch = size ? vector_floor(&inspection->patches, address + size - 1) : NULL;
    return patch && patch->address + patch->size > address ? patch : NULL;
}

/* Notes that control may land at `address`. If that is inside a patch, `what` becomes the finding. */
static void note_landing(const struct inspection *inspection, uint64_t address, const char *what,
                         struct finding *finding)
{
    const struct patch *patch = patch_over(inspection, address, 1);
    if (patch && patch->address != address && !finding->what)
        *finding = (struct finding){what, address};
}

static bool starts_instruction(const struct listing *listing, uint64_t address)
{
    const struct x86_outline *found = vector_floor(&listing->instructions, address);
    return found && found->address == address;
}

/* Returns false if the bytes seem to hold data too, so that the listing proves nothing. */
static bool listing_init(const struct image *image, const struct cfi_fde *fde, struct listing *listing)
{
    struct span code = image_bytes(image, fde->start, fde->size);
    *listing = (struct listing){.code = code};
    uint64_t address = code.address;
    vector_reserve(&listing->instructions, code.size / 3);
    for (struct x86_outline outline; x86_decode_outline(code, address, &outline); address += outline.size)
        vector_push(&listing->instructions, outline);
    bool is_sound = code.size && address == code.address + code.size;
    vector_for_each (outline, &listing->instructions) {
        bool is_inner = outline->field_offset && in_range(outline->target, code.address, code.size);
        is_sound &= !is_inner || ((x86_is_direct(outline) || (outline->traits & X86_TAKES_ADDRESS)) &&
                                  starts_instruction(listing, outline->target));
        listing->has_indirect_jump |= outline->flow == X86_INDIRECT_JUMP;
        listing->has_jump_out |= !is_inner && (outline->flow == X86_JUMP || outline->flow == X86_BRANCH);
    }
    return is_sound;
}

/* Reads `table` as offsets from its own start, of four bytes or of eight, for as long as they lead to instructions
 * of the listing. */
static void follow_offsets(const struct inspection *inspection, const struct listing *listing, uint64_t table,
                           bool is_wide, struct finding *finding)
{
    struct cursor entries = image_cursor(inspection->original, table);
    for (;;) {
        uint64_t target = table + (is_wide ? cursor_u64(&entries) : (uint64_t)(int32_t)cursor_u32(&entries));
        if (entries.failed || !starts_instruction(listing, target))
            return;
        note_landing(inspection, target, "a patch covers an entry of a jump table", finding);
    }
}

static void follow_branches(const struct inspection *inspection, const struct listing *listing, struct finding *finding)
{
    vector_for_each (outline, &listing->instructions) {
        bool is_inner = in_range(outline->target, listing->code.address, listing->code.size);
        if (outline->field_offset && is_inner)
            note_landing(inspection, outline->target, "a patch covers the target of a branch", finding);
        if (!(outline->traits & X86_TAKES_ADDRESS) || !listing->has_indirect_jump ||
            cfi_table_find(&inspection->eh_frame, outline->target))
            continue;
        follow_offsets(inspection, listing, outline->target, false, finding);
        follow_offsets(inspection, listing, outline->target, true, finding);
    }
}

static void follow_landing_pads(const struct inspection *inspection, const struct cfi_fde *fde, struct finding *finding)
{
    lsda_site_vector sites = {0};
    struct lsda_handlers handlers = {0};
    lsda_read(image_cursor(inspection->original, fde->lsda).span, fde, &sites, &handlers);
    vector_for_each (site, &sites)
        note_landing(inspection, site->landing_pad, "a patch covers a landing pad", finding);
    vector_deinit(&sites);
    vector_deinit(&handlers.types);
}

/* Whether an instruction starts at `address`. find_leas searches raw bytes, so it may find a `lea` inside other
 * instructions. */
static bool is_instruction(const struct inspection *inspection, uint64_t address)
{
    const struct cfi_entry *entry = cfi_table_find(&inspection->eh_frame, address);
    struct listing listing = {0};
    bool is_one =
        entry && listing_init(inspection->original, &entry->fde, &listing) && starts_instruction(&listing, address);
    vector_deinit(&listing.instructions);
    return is_one;
}

/* Whether code or data holds this address of the listing. A `lea` in the function itself counts only if a comparison
 * follows, since it may otherwise just want a base. */
static bool is_held(const struct patch_inspector *inspector, const struct listing *listing, uint64_t address)
{
    for (size_t i = vector_lower_bound(&inspector->pointers, address);
         i < inspector->pointers.count && inspector->pointers.items[i].target == address; i++) {
        uint64_t lea = inspector->pointers.items[i].instruction;
        struct x86_instruction next;
        bool is_own = in_range(lea, listing->code.address, listing->code.size);
        bool counts = !is_own || (x86_decode(listing->code, lea + LEA_SIZE, &next) && next.operation == X86_COMPARE);
        if (!lea || (counts && is_instruction(inspector->inspection, lea)))
            return true;
    }
    return false;
}

/* Looks for a return address that the file holds, in a function that has moved. The caller has made sure that the
 * function has no indirect jump and that no jump leaves it, so such an address cannot be a label. */
static void find_held_return(const struct patch_inspector *inspector, const struct listing *listing,
                             struct finding *finding)
{
    vector_for_each (outline, &listing->instructions) {
        uint64_t behind = x86_end(outline);
        bool is_inner = behind < listing->code.address + listing->code.size;
        if (!finding->what && is_inner && (x86_is_call(outline->flow) || outline->flow == X86_SYSTEM_CALL) &&
            is_held(inspector, listing, behind) && !patch_over(inspector->inspection, behind, 1))
            *finding = (struct finding){"a function has moved, though the file holds a return address in it", behind};
    }
}

/* Whether the function has moved. Only a patch at its entry says so; one further in may be another function's
 * trampoline. */
static bool has_entry_patch(const struct inspection *inspection, const struct listing *listing)
{
    const struct x86_outline *first = listing->instructions.items;
    return patch_over(inspection, first->traits & X86_IS_ENDBRANCH ? x86_end(first) : first->address, 1);
}

static void inspect_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct patch_inspector *inspector = context;
    const struct inspection *inspection = inspector->inspection;
    const struct cfi_fde *fde = &inspection->eh_frame.entries.items[index].fde;
    struct finding *finding = &inspector->findings[index];
    struct listing listing = {0};
    note_landing(inspection, fde->start, "a patch covers the start of a function", finding);
    if (fde->lsda)
        follow_landing_pads(inspection, fde, finding);
    if (patch_over(inspection, fde->start, fde->size) && listing_init(inspection->original, fde, &listing)) {
        follow_branches(inspection, &listing, finding);
        if (!listing.has_indirect_jump && !listing.has_jump_out && !fde->lsda && has_entry_patch(inspection, &listing))
            find_held_return(inspector, &listing, finding);
    }
    vector_deinit(&listing.instructions);
}

static void find_leas(struct patch_inspector *inspector, struct span code, struct finding *finding)
{
    for (size_t offset = 0; offset + LEA_SIZE <= code.size; offset++) {
        const uint8_t *opcode = memchr(code.bytes + offset + 1, 0x8d, code.size - LEA_SIZE + 1 - offset);
        if (!opcode)
            return;
        offset = (size_t)(opcode - 1 - code.bytes);
        struct x86_outline lea;
        if ((opcode[-1] & 0xfb) != 0x48 || (opcode[1] & 0xc7) != 0x05 ||
            !x86_decode_outline(code, code.address + offset, &lea))
            continue;
        if (in_range(lea.target, code.address, code.size))
            vector_push(&inspector->pointers, (struct code_pointer){lea.target, lea.address});
        else if (!finding->what && is_gone(inspector->inspection, lea.target) &&
                 is_instruction(inspector->inspection, lea.address))
            *finding = (struct finding){"data that code refers to is gone", lea.target};
    }
}

/* Takes each aligned word of the data for a possible pointer, as a file at a fixed address has no relocations to
 * tell. */
static void follow_words(const struct inspection *inspection, struct span data, struct finding *finding)
{
    uint64_t first = inspection->patches.items[0].address;
    uint64_t span = vector_last(&inspection->patches)->address + sizeof inspection->patches.items[0].bytes - first;
    struct cursor words = cursor_at(data, align_up(data.address, sizeof(uint64_t)));
    for (uint64_t word; cursor_read(&words, &word, sizeof word);)
        if (in_range(word, first, span))
            note_landing(inspection, word, "a patch covers an address that data holds", finding);
}

static void follow_pointers(struct patch_inspector *inspector, struct finding *finding)
{
    const struct inspection *inspection = inspector->inspection;
    const struct image *original = inspection->original;
    vector_for_each (relocation, &inspection->relocations) {
        const Elf64_Phdr *segment = relocation->target ? image_segment_at(original, relocation->target) : NULL;
        if (!segment || !(segment->p_flags & PF_X))
            continue;
        note_landing(inspection, relocation->target, "a patch covers an address that data holds", finding);
        vector_push(&inspector->pointers, (struct code_pointer){.target = relocation->target});
    }
    vector_for_each (segment, &original->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            find_leas(inspector, image_segment_bytes(original, segment), finding);
        else if (segment->p_type == PT_LOAD && !image_is_position_independent(original))
            follow_words(inspection, image_segment_bytes(original, segment), finding);
    }
    vector_sort_by_key(&inspector->pointers);
}

static void follow_symbols_and_notes(const struct inspection *inspection, struct finding *finding)
{
    symbol_vector symbols = {0};
    sdt_probe_vector probes = {0};
    image_read_symbols(inspection->original, &symbols);
    image_read_sdt_probes(inspection->original, &probes);
    vector_for_each (symbol, &symbols) {
        if (symbol->type != STT_OBJECT)
            note_landing(inspection, symbol->address, "a patch covers a symbol", finding);
        else if (!finding->what && patch_over(inspection, symbol->address, symbol->size))
            *finding = (struct finding){"a patch covers an object", symbol->address};
    }
    vector_for_each (probe, &probes)
        note_landing(inspection, probe->address, "a patch covers a probe that a note names", finding);
    vector_deinit(&symbols);
    vector_deinit(&probes);
}

/* Checks that the patch spares `mov $15, %rax; syscall`. libgcc recognizes the stack frame of a signal handler by
 * those bytes. */
static void find_signal_return(const struct inspection *inspection, const struct patch *patch, struct finding *finding)
{
    static const uint8_t stub[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    for (uint64_t start = patch->address - (sizeof stub - 1); start != patch->address + patch->size; start++) {
        struct span old = image_bytes(inspection->original, start, sizeof stub);
        if (!finding->what && old.size && memcmp(old.bytes, stub, sizeof stub) == 0)
            *finding = (struct finding){"a patch covers the return from a signal handler", start};
    }
}

/* Follows the jumps and branches of the new code, some of which lead into the middle of an original. The address map
 * has them as ranges that are not byte-for-byte copies. */
static void follow_new_branches(const struct inspection *inspection, struct finding *finding)
{
    struct origin_header header;
    origin_range_vector ranges = {0};
    struct error *error = image_read_origin(inspection->output, &header, &ranges);
    if (error && !finding->what)
        *finding = (struct finding){"the address map cannot be read"};
    vector_for_each (range, &ranges) {
        struct span code = image_bytes(inspection->output, range->address, range->is_copy ? 0 : range->size);
        struct x86_outline outline;
        for (uint64_t address = code.address; x86_decode_outline(code, address, &outline); address += outline.size)
            if (x86_is_direct(&outline))
                note_landing(inspection, outline.target, "a patch covers the target of a copy's branch", finding);
    }
    error_destroy(error);
    vector_deinit(&ranges);
}

struct finding inspect_patches(const struct inspection *inspection)
{
    size_t count = inspection->eh_frame.entries.count;
    struct finding finding = {0};
    if (!inspection->patches.count)
        return finding;
    struct patch_inspector inspector = {inspection, .findings = allocate(count, sizeof finding)};
    follow_symbols_and_notes(inspection, &finding);
    follow_pointers(&inspector, &finding);
    follow_new_branches(inspection, &finding);
    vector_for_each (patch, &inspection->patches)
        find_signal_return(inspection, patch, &finding);
    parallel_for(count, inspect_function, &inspector);
    for (size_t i = 0; i < count && !finding.what; i++)
        finding = inspector.findings[i];
    vector_deinit(&inspector.pointers);
    free(inspector.findings);
    return finding;
}
