/* Places the jumps from the original code to its copies, only over bytes that nothing else can land on or read.
 *
 * Each entry first tries a five-byte jump. Failing that, it tries a two-byte jump to a trampoline, for which room is
 * sought in the padding between functions, then inside a long `nop`, and, when attaching, in code that another patch
 * has made dead. An entry that finds no room stays without a patch, and its original code runs. */
#include "base/map.h"
#include "binary/x86/assemble.h"
#include "rewrite/plan/plan.h"

struct patcher {
    struct plan *plan;
    const struct program *program;
    struct map added_marks; /* of all the plan's functions, by address */
    struct map taken;       /* the addresses of patched bytes */
    size_t long_count;      /* how many five-byte patches there are; they open the plan's list, sorted */
};

struct range {
    uint64_t start;
    uint64_t end;
};

/* The padding behind a fragment, if it is proven to be just that; else an empty range there. */
static struct range padding_after(const struct program *program, const struct fragment *fragment)
{
    struct span code = program_code_at(program, fragment->start);
    struct range padding = {fragment->end, code.address + code.size};
    if (fragment + 1 < program->fragments.items + program->fragments.count)
        padding.end = min_u64(padding.end, fragment[1].start);
    bool is_proven = fragment->ends_flow && !fragment->stay_reason;
    struct x86_outline outline;
    for (uint64_t address = padding.start; is_proven && address < padding.end; address += outline.size)
        is_proven =
            x86_decode_outline(code, address, &outline) && x86_is_padding(&outline) && x86_end(&outline) <= padding.end;
    for (uint64_t address = padding.start; is_proven && address < padding.end; address++)
        is_proven = !program_marks(program, address);
    return is_proven ? padding : (struct range){fragment->end, fragment->end};
}

static uint8_t marks_at(const struct patcher *patcher, uint64_t address)
{
    uint64_t added = 0;
    map_find(&patcher->added_marks, address, &added);
    return program_marks(patcher->program, address) | (uint8_t)added;
}

/* Whether a jump may overwrite these bytes: no patch has them yet, nothing reads them, and control lands on none but
 * the first. */
static bool is_free(const struct patcher *patcher, uint64_t start, uint64_t size)
{
    uint64_t unused;
    if (patcher->plan->live_address && start / PAGE_BYTES != (start + size - 1) / PAGE_BYTES)
        return false; /* a running process is patched a page at a time */
    for (uint64_t address = start; address < start + size; address++) {
        uint8_t forbidden = MARK_READ | (address == start ? 0 : MARK_LANDING);
        if ((marks_at(patcher, address) & forbidden) || map_find(&patcher->taken, address, &unused))
            return false;
    }
    return true;
}

/* Whether these bytes are instructions that control reaches from `start`, or padding. Anything else behind a return
 * or a jump may be data. */
static bool holds_only_code(const struct program *program, uint64_t start, uint64_t size)
{
    struct span code = program_code_at(program, start);
    struct x86_outline outline;
    bool is_reached = true;
    for (uint64_t address = start; address < start + size; address += outline.size) {
        if (!x86_decode_outline(code, address, &outline) || !(is_reached || x86_is_padding(&outline)))
            return false;
        is_reached = is_reached && x86_continues(outline.flow);
    }
    return true;
}

/* Whether an instruction that starts earlier covers `address`. That happens where code jumps over a `lock` prefix,
 * and a patch there would change the longer instruction. */
static bool is_inside_instruction(const struct program *program, uint64_t address)
{
    struct span code = program_code_at(program, address);
    struct x86_outline outline;
    for (uint64_t start = address - min_u64(address, X86_MAX_INSTRUCTION_SIZE - 1); start < address; start++)
        if ((program_marks(program, start) & (MARK_INSTRUCTION | (MARK_LANDING & ~MARK_SUSPECT))) &&
            x86_decode_outline(code, start, &outline) && x86_end(&outline) > address)
            return true;
    return false;
}

static bool can_cover(const struct patcher *patcher, const struct fragment *fragment, uint64_t start, uint64_t size)
{
    return (start + size <= fragment->end || start + size <= padding_after(patcher->program, fragment).end) &&
           is_free(patcher, start, size) && holds_only_code(patcher->program, start, size) &&
           !is_inside_instruction(patcher->program, start);
}

static void take(struct patcher *patcher, uint64_t start, uint64_t size)
{
    for (uint64_t address = start; address < start + size; address++)
        *map_at(&patcher->taken, address) = true;
}

/* Finds room for a trampoline in the padding between functions, within reach of a short jump at `address`. Returns
 * zero if there is none. */
static uint64_t find_trampoline(const struct patcher *patcher, uint64_t address)
{
    const struct program *program = patcher->program;
    uint64_t from = address + X86_SHORT_JUMP_SIZE;
    const struct fragment *fragment = vector_floor(&program->fragments, from - min_u64(from, -INT8_MIN));
    const struct fragment *end = program->fragments.items + program->fragments.count;
    for (fragment = fragment ? fragment : program->fragments.items; fragment < end && fragment->end <= from + INT8_MAX;
         fragment++) {
        struct range padding = padding_after(program, fragment);
        for (uint64_t start = padding.start; start + X86_JUMP_SIZE <= padding.end; start++)
            if (fits_i8((int64_t)(start - from)) && is_free(patcher, start, X86_JUMP_SIZE) &&
                (start >= from || start + X86_JUMP_SIZE <= address))
                return start;
    }
    return 0;
}

static bool has_personality(const struct program *program, const struct fragment *fragment)
{
    return fragment->unwind_entry && cfi_entry_cie(&program->eh_frame, fragment->unwind_entry)->personality;
}

/* Whether a thread at the trampoline would unwind as one at the patch does. A trampoline inside a function lies
 * under that function's FDE, which must then describe the same stack frame. */
static bool unwinds_alike(const struct program *program, uint64_t patch, uint64_t trampoline)
{
    const struct fragment *home = program_fragment_at(program, patch);
    const struct fragment *host = program_fragment_at(program, trampoline);
    struct cfi_row at_patch;
    struct cfi_row at_trampoline;
    if (!home->unwind_entry || !host->unwind_entry)
        return !host->unwind_entry;
    return (host == home || !has_personality(program, host)) && program_row_at(program, patch, &at_patch) &&
           program_row_at(program, trampoline, &at_trampoline) && cfi_rows_equal(&at_patch, &at_trampoline);
}

/* Finds room for a trampoline inside a function, or returns zero. Padding there may still be run, from a label that
 * nothing names. So the jump hides in the last five bytes of a long `nop`, which stays a `nop`:
 *
 *     0f 1f 84 e9 xx xx xx xx      nopl disp32(%rcx,%rbp,8)
 *              e9 xx xx xx xx      jmp  copy
 */
static uint64_t find_room_in_nop(const struct patcher *patcher, uint64_t address)
{
    const struct program *program = patcher->program;
    uint64_t from = address + X86_SHORT_JUMP_SIZE;
    for (uint64_t at = from - min_u64(from, X86_MAX_INSTRUCTION_SIZE - INT8_MIN); at < from + INT8_MAX; at++) {
        const struct fragment *fragment =
            program_marks(program, at) & MARK_INSTRUCTION ? program_fragment_at(program, at) : NULL;
        struct x86_outline nop;
        if (!fragment || fragment->stay_reason || !x86_decode_outline(fragment_code(program, fragment), at, &nop) ||
            !(nop.traits & X86_HAS_ROOM_FOR_JUMP))
            continue;
        uint64_t start = x86_end(&nop) - X86_JUMP_SIZE;
        if (fits_i8((int64_t)(start - from)) && (start >= from || x86_end(&nop) <= address) &&
            is_free(patcher, at, nop.size) && !is_inside_instruction(program, at) &&
            unwinds_alike(program, address, start))
            return start;
    }
    return 0;
}

/* Finds room for a trampoline in the code behind a five-byte patch, which nothing reaches any more. Attaching needs
 * this, since it puts a patch behind each call, and many of those have room for a short jump only. */
static void find_room_in_dead_code(const struct patcher *patcher, struct plan_patch *patch)
{
    const struct plan *plan = patcher->plan;
    uint64_t from = patch->address + X86_SHORT_JUMP_SIZE;
    for (size_t i =
             count_keys_below(plan->patches.items, patcher->long_count, sizeof *patch, from - min_u64(from, 256));
         i < patcher->long_count && plan->patches.items[i].address < from + INT8_MAX; i++) {
        uint64_t dead = plan->patches.items[i].address;
        const struct fragment *fragment = program_fragment_at(patcher->program, dead);
        for (uint64_t start = dead + X86_JUMP_SIZE; start < from + INT8_MAX && start + X86_JUMP_SIZE <= fragment->end &&
                                                    !(marks_at(patcher, start) & (MARK_LANDING | MARK_READ));
             start++) {
            if (fits_i8((int64_t)(start - from)) && is_free(patcher, start, X86_JUMP_SIZE) &&
                (start >= from || start + X86_JUMP_SIZE <= patch->address) &&
                holds_only_code(patcher->program, dead, start + X86_JUMP_SIZE - dead)) {
                patch->trampoline = start;
                patch->cut_off_by = dead;
                return;
            }
        }
    }
}

/* Where an entry's patch goes. Under CET an indirect branch must land on the endbr64, so the patch goes behind that.
 * It also goes behind any data that the function opens with. */
static uint64_t patch_address(const struct program *program, const struct fragment *fragment, uint64_t entry)
{
    if (entry == fragment->start && fragment->opening_data_size)
        return entry + fragment->opening_data_size;
    struct x86_outline first;
    bool is_endbranch =
        x86_decode_outline(program_code_at(program, entry), entry, &first) && (first.traits & X86_IS_ENDBRANCH);
    return is_endbranch ? x86_end(&first) : entry;
}

static void try_patch(struct patcher *patcher, uint32_t function, struct plan_entry *entry, bool is_short)
{
    const struct fragment *fragment = program_fragment_at(patcher->program, entry->address);
    struct plan_patch patch = {patch_address(patcher->program, fragment, entry->address), .function = function,
                               .block = entry->patch_block};
    uint64_t size = is_short ? X86_SHORT_JUMP_SIZE : X86_JUMP_SIZE;
    if (patch.address >= fragment->end || !can_cover(patcher, fragment, patch.address, size))
        return;
    if (is_short) {
        patch.trampoline = find_trampoline(patcher, patch.address);
        patch.trampoline = patch.trampoline ? patch.trampoline : find_room_in_nop(patcher, patch.address);
        if (!patch.trampoline && patcher->plan->live_address)
            find_room_in_dead_code(patcher, &patch);
        if (!patch.trampoline)
            return;
        take(patcher, patch.trampoline, X86_JUMP_SIZE);
    }
    take(patcher, patch.address, size);
    entry->is_patched = true;
    vector_push(&patcher->plan->patches, patch);
}

static void patch_entries(struct patcher *patcher, bool is_short)
{
    vector_for_each (function, &patcher->plan->functions)
        vector_for_each (entry, &function->entries)
            if (entry->patch_block != NO_INDEX && !entry->is_patched)
                try_patch(patcher, (uint32_t)(function - patcher->plan->functions.items), entry, is_short);
}

/* Five-byte patches are placed first, so that a tiny function gets its own padding before a trampoline takes it. */
void plan_patches(struct plan *plan)
{
    struct patcher patcher = {.plan = plan, .program = plan->program};
    vector_for_each (function, &plan->functions)
        vector_for_each (mark, &function->added_marks)
            *map_at(&patcher.added_marks, mark->address) |= mark->marks;
    patch_entries(&patcher, false);
    vector_sort_by_key(&plan->patches);
    patcher.long_count = plan->patches.count;
    patch_entries(&patcher, true);
    vector_sort_by_key(&plan->patches);
    map_deinit(&patcher.taken);
    map_deinit(&patcher.added_marks);
}
