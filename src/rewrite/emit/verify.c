/* The first half of the check before writing. It opens the finished bytes as any other file, and decodes each copy.
 * Every instruction must do what the plan says, and unwind and catch exceptions as its origin did; and only the
 * patches may have changed the original code. The second half, in inspection.h, looks at the rest of the file. */
#include "rewrite/emit/emitter.h"
#include "rewrite/emit/inspection.h"
#include "rewrite/plan/packing.h"
#include "rewrite/program/unwind_table.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* What the threads share. The first one to find a mismatch sets `has_failed`, `mismatch` and `original_address`. */
struct verification {
    const struct emitter *emitter;
    struct image output;
    struct cfi_table eh_frame;
    struct span code;
    atomic_bool has_failed;
    const char *mismatch;
    uint64_t original_address;
};

/* The walk through one copy. */
struct checker {
    struct verification *verification;
    const struct emitter *emitter;
    uint32_t index;
    const struct plan_function *function;
    struct unwind_info old_info;
    struct unwind_info new_info;
    const struct cfi_placed_row *old_row; /* `old_row` and `new_row` were last found equal, at `row_depth` */
    const struct cfi_placed_row *new_row;
    int16_t row_depth;
    uint64_t address; /* of the next instruction to check */
    uint64_t origin;  /* the original instruction that it stands for */
    uint64_t host;    /* the call that it was inlined at, or zero */
    int16_t depth;
};

/* Returns `holds`. If that is false, notes `what` as the mismatch, unless there is one already. */
static bool expect_at(struct verification *verification, bool holds, const char *what, uint64_t original_address)
{
    if (!holds && !atomic_exchange(&verification->has_failed, true)) {
        verification->mismatch = what;
        verification->original_address = original_address;
    }
    return holds;
}

static bool expect(const struct checker *checker, bool holds, const char *what)
{
    return expect_at(checker->verification, holds, what, checker->origin);
}

/* The row that covers `address`, or NULL. Trying `guess` first saves most searches. */
static const struct cfi_placed_row *row_at(const cfi_row_vector *rows, const struct cfi_placed_row *guess,
                                           uint64_t address)
{
    const struct cfi_placed_row *row =
        guess && guess->start <= address && address < guess->end ? guess : vector_floor(rows, address);
    return row && address < row->end ? row : NULL;
}

static uint64_t unwind_origin(const struct checker *checker)
{
    return checker->host ? checker->host : checker->origin;
}

static bool unwinds_alike(struct checker *checker)
{
    const struct cfi_placed_row *old = row_at(&checker->old_info.rows, checker->old_row, unwind_origin(checker));
    const struct cfi_placed_row *new = row_at(&checker->new_info.rows, checker->new_row, checker->address);
    if (!old || !new)
        return !old && !new;
    if (old == checker->old_row && new == checker->new_row && checker->depth == checker->row_depth)
        return true;
    checker->old_row = old;
    checker->new_row = new;
    checker->row_depth = checker->depth;
    struct cfi_row expected = old->row;
    cfi_row_deepen(&expected, checker->depth);
    return cfi_rows_equal(&expected, &new->row);
}

static const struct lsda_site *site_at(const lsda_site_vector *sites, uint64_t address)
{
    const struct lsda_site *site = vector_floor(sites, address);
    return site && address < site->end ? site : NULL;
}

static bool catches_alike(const struct checker *checker)
{
    if (!checker->old_info.has_exception_table)
        return !checker->new_info.has_exception_table;
    const struct lsda_site *old = site_at(&checker->old_info.sites, unwind_origin(checker));
    const struct lsda_site *new = site_at(&checker->new_info.sites, checker->address);
    if (!old || !new)
        return !old && !new;
    return old->action == new->action &&entry_new_address(checker->emitter, old->landing_pad) == new->landing_pad;
}

/* Decodes the next instruction, checks how it unwinds, and steps over it. */
static bool step(struct checker *checker, struct x86_outline *outline)
{
    if (!expect(checker, x86_decode_outline(checker->verification->code, checker->address, outline),
                "an instruction") ||
        !expect(checker, unwinds_alike(checker), "an unwind row") ||
        !expect(checker, catches_alike(checker), "a call site"))
        return false;
    checker->address += outline->size;
    return true;
}

static const uint8_t *new_bytes(const struct checker *checker, uint64_t address)
{
    return checker->verification->code.bytes + (address - checker->verification->code.address);
}

static bool check_copy(struct checker *checker, const struct item *item)
{
    struct span old = image_bytes(checker->emitter->program->image, item->origin, item->original.size);
    if (!expect(checker, memcmp(old.bytes, new_bytes(checker, checker->address), old.size) == 0,
                "a copied instruction"))
        return false;
    struct x86_outline outline;
    for (; checker->origin < item->origin + item->original.size; checker->origin += outline.size)
        if (!step(checker, &outline) || !expect(checker, !outline.field_offset, "a relative operand"))
            return false;
    return expect(checker, checker->origin == item->origin + item->original.size, "an instruction's length");
}

static bool check_relative(struct checker *checker, const struct item *item)
{
    struct span bytes = image_bytes(checker->emitter->program->image, item->origin, item->original.size);
    struct x86_outline old;
    struct x86_outline new;
    if (!expect(checker, x86_decode_outline(bytes, item->origin, &old), "an instruction") || !step(checker, &new))
        return false;
    const uint8_t *copy = new_bytes(checker, new.address);
    size_t rest = old.field_offset + 4U;
    uint64_t expected = old.flow == X86_CALL ? entry_new_address(checker->emitter, old.target) : old.target;
    return expect(checker,
                  new.target == expected &&new.size ==
                          old.size &&rest <= old.size &&memcmp(copy, bytes.bytes, old.field_offset) == 0 &&
                      memcmp(copy + rest, bytes.bytes + rest, old.size - rest) == 0,
                  old.flow == X86_CALL ? "a call's target" : "a RIP-relative operand");
}

/* Checks a cloned table, by reading its entries from where the emitted load would read them. */
static bool check_table(struct checker *checker, const struct plan_table *table)
{
    struct x86_instruction load;
    if (!expect(checker, x86_decode(checker->verification->code, checker->address, &load), "a table's load"))
        return false;
    const struct x86_operand *memory = load.outline.flow == X86_INDIRECT_JUMP ? &load.destination : &load.source;
    uint64_t base = table->address - (uint64_t)(int64_t)table->form.displacement;
    struct cursor cursor = image_cursor(&checker->verification->output, base + (uint64_t)memory->value);
    bool matches = memory->base == table->form.base && memory->index == table->form.index &&
                   memory->size == table->form.entry_size;
    vector_for_each (entry, &table->entries) {
        uint64_t value = table->form.entry_size == 4 ? (uint64_t)(int32_t)cursor_u32(&cursor) : cursor_u64(&cursor);
        matches &= table->relative_to + value == target_new_address(checker->emitter, checker->index, entry->target);
    }
    return expect(checker, matches, "a table entry");
}

static bool check_inserted(struct checker *checker, const struct item *item)
{
    struct x86_code code;
    x86_code_init(&code, checker->address, checker->depth);
    lower_item(checker->emitter, checker->index, item, &code);
    if (!expect(checker, memcmp(code.bytes, new_bytes(checker, code.address), code.size) == 0, "inserted code"))
        return false;
    struct x86_outline outline;
    for (uint8_t next_step = 0; checker->address < code.address + code.size;) {
        if (!step(checker, &outline))
            return false;
        if (next_step < code.step_count && checker->address == code.address + code.steps[next_step].offset)
            checker->depth = code.steps[next_step++].depth;
    }
    return expect(checker, checker->address == code.address + code.size, "inserted code");
}

static bool check_item(struct checker *checker, const struct item *item)
{
    checker->origin = item->origin;
    if (item->kind == ITEM_COPY)
        return check_copy(checker, item);
    if (item->kind == ITEM_RELATIVE || item->kind == ITEM_CALL)
        return check_relative(checker, item);
    if (item->kind == ITEM_TABLE_LOAD && !check_table(checker, &checker->function->tables.items[item->original.table]))
        return false;
    return check_inserted(checker, item);
}

/* Where control ends up from `address` on, through any jumps and `nop`s between `start` and `end`. Returns zero if
 * it meets another instruction there. */
static uint64_t follow(const struct checker *checker, uint64_t address, uint64_t start, uint64_t end)
{
    struct x86_outline outline;
    for (uint32_t steps = 0; steps < 16 && in_range(address, start, end - start); steps++) {
        if (!x86_decode_outline(checker->verification->code, address, &outline) ||
            (outline.flow != X86_JUMP && !(outline.traits & X86_IS_NOP)))
            return 0;
        if (outline.flow == X86_JUMP && outline.target == outline.address)
            return address;
        address = outline.flow == X86_JUMP ? outline.target : x86_end(&outline);
    }
    return address;
}

static bool leads_to(const struct checker *checker, uint64_t address, uint64_t start, uint64_t end,
                     struct plan_edge edge)
{
    uint64_t expected = target_new_address(checker->emitter, checker->index, edge.target);
    return address == expected || follow(checker, address, start, end) == expected;
}

/* Checks that each edge of the block leads where the plan says. `end` is where the next block starts, or the part
 * ends. */
static bool check_exit(struct checker *checker, const struct plan_block *block, uint64_t end, bool ends_part)
{
    uint64_t start = checker->address;
    struct plan_edge next = block->next;
    struct x86_outline outline = {0};
    checker->origin = block->exit_origin;
    if (block->exit == EXIT_BRANCH) {
        if (!step(checker, &outline))
            return false;
        bool is_opposite = outline.condition == (block->condition ^ 1) && block->condition < X86_COUNTING;
        struct plan_edge taken = is_opposite ? block->next : block->taken;
        next = is_opposite ? block->taken : block->next;
        start = checker->address;
        if (!expect(checker,
                    outline.flow == X86_BRANCH && (is_opposite || outline.condition == block->condition) &&
                        leads_to(checker, outline.target, start, end, taken),
                    "a branch's target"))
            return false;
    }
    if (block->exit != EXIT_BRANCH && block->exit != EXIT_GOTO)
        return !checker->function->function->has_trap_after_exit ||
               (step(checker, &outline) &&
                expect(checker, start < end && (outline.traits & X86_IS_BREAKPOINT), "the trap behind an exit"));
    if (!expect(checker, leads_to(checker, start, start, end, next) && !(ends_part && start == end), "a jump's target"))
        return false;
    bool has_jump =
        start < end && x86_decode_outline(checker->verification->code, start, &outline) && outline.flow == X86_JUMP;
    return !has_jump || step(checker, &outline);
}

static bool check_block(struct checker *checker, const struct part *part, uint32_t position)
{
    const struct plan_function *function = checker->function;
    const struct plan_block *block = &function->blocks.items[function->order.items[position]];
    checker->address = block_address(checker->emitter, checker->index, function->order.items[position]);
    checker->depth = block->depth;
    checker->host = block->host;
    plan_for_each_item (item, function, block)
        if (!check_item(checker, item))
            return false;
    bool ends_part = position + 1 == part->end;
    uint64_t end = ends_part ? part->address + part->size
                             : block_address(checker->emitter, checker->index, function->order.items[position + 1]);
    return check_exit(checker, block, end, ends_part);
}

static bool handlers_equal(const struct lsda_handlers *old, const struct lsda_handlers *new)
{
    bool equal = new->types.count <= old->types.count &&new->actions.size <= old->actions.size &&
                 (!new->actions.size || memcmp(old->actions.bytes, new->actions.bytes, new->actions.size) == 0);
    for (size_t i = 0; equal && i < new->types.count; i++)
        equal = old->types.items[i] == new->types.items[i] && old->type_encoding == new->type_encoding;
    return equal;
}

/* Whether the part is all of its function, and holds each of its landing pads. */
static bool is_whole_table(const struct checker *checker, const struct part *part)
{
    bool is_whole = part->end - part->first == checker->function->order.count;
    vector_for_each (site, &checker->new_info.sites)
        is_whole &= !site->landing_pad || in_range(site->landing_pad, part->address, part->size);
    return is_whole;
}

static bool read_new_unwind_info(struct checker *checker, const struct part *part,
                                 const struct lsda_handlers *old_handlers)
{
    const struct verification *verification = checker->verification;
    const struct cfi_entry *entry = cfi_table_find(&verification->eh_frame, part->address);
    struct unwind_info *info = &checker->new_info;
    info->rows.count = info->sites.count = 0;
    info->has_exception_table = entry && entry->fde.lsda;
    checker->new_row = NULL;
    struct lsda_handlers handlers = {0};
    bool is_sound = !entry || cfi_entry_rows(&verification->eh_frame, entry, &info->rows);
    if (entry && entry->fde.lsda)
        is_sound &= lsda_read(image_cursor(&verification->output, entry->fde.lsda).span, &entry->fde, &info->sites,
                              &handlers) &&
                    handlers_equal(old_handlers, &handlers);
    vector_deinit(&handlers.types);
    if (checker->function->function->must_stay_whole)
        is_sound &= is_whole_table(checker, part);
    return expect(checker, is_sound, "an FDE or an exception table");
}

static void check_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct verification *verification = context;
    const struct emitter *emitter = verification->emitter;
    struct checker checker = {verification, emitter, (uint32_t)index,
                              .function = &emitter->plan->functions.items[index]};
    struct lsda_handlers handlers = {0};
    checker.origin = checker.function->function->address;
    unwind_info_init(emitter->program, checker.function->function, &checker.old_info, &handlers);
    for (const struct part *part = emitter->functions[index].parts; part < emitter->functions[index].parts + PART_KINDS;
         part++) {
        bool is_sound = part->size && read_new_unwind_info(&checker, part, &handlers);
        for (uint32_t position = part->first; is_sound && position < part->end; position++)
            is_sound = check_block(&checker, part, position);
    }
    vector_deinit(&handlers.types);
    unwind_info_deinit(&checker.old_info);
    unwind_info_deinit(&checker.new_info);
}

/* Returns where the patch at `address` jumps to; or zero if it is no jump, or covers a byte that it must not. Adds
 * the number of bytes that it changed to `changed_bytes`. */
static uint64_t follow_patch(const struct verification *verification, uint64_t address, uint64_t *changed_bytes)
{
    const struct program *program = verification->emitter->program;
    struct x86_outline jump;
    if (!x86_decode_outline(image_cursor(&verification->output, address).span, address, &jump) || jump.flow != X86_JUMP)
        return 0;
    struct span old = image_bytes(program->image, address, jump.size);
    struct span new = image_bytes(&verification->output, address, jump.size);
    for (size_t i = 0; i < old.size; i++) {
        *changed_bytes += old.bytes[i] != new.bytes[i];
        if (program_marks(program, address + i) & (i ? MARK_LANDING | MARK_READ : MARK_READ))
            return 0;
    }
    return jump.target;
}

static uint64_t count_changed_code(const struct verification *verification)
{
    const struct program *program = verification->emitter->program;
    uint64_t changed = 0;
    vector_for_each (fragment, &program->fragments) {
        struct span code = program_code_at(program, fragment->start);
        uint64_t end = code.address + code.size;
        if (fragment != vector_last(&program->fragments))
            end = min_u64(end, fragment[1].start);
        struct span old = image_bytes(program->image, fragment->start, end - fragment->start);
        struct span new = image_bytes(&verification->output, old.address, old.size);
        for (size_t i = 0; i < new.size; i++)
            changed += old.bytes[i] != new.bytes[i];
    }
    return changed;
}

static void check_patches(struct verification *verification)
{
    const struct emitter *emitter = verification->emitter;
    uint64_t changed_bytes = 0;
    vector_for_each (patch, &emitter->plan->patches) {
        uint64_t target = follow_patch(verification, patch->address, &changed_bytes);
        if (patch->trampoline && target == patch->trampoline)
            target = follow_patch(verification, target, &changed_bytes);
        expect_at(verification, target == block_address(emitter, patch->function, patch->block), "a patch",
                  patch->address);
    }
    expect_at(verification, changed_bytes == count_changed_code(verification), "the original code",
              emitter->program->code_start);
}

static struct error *open_output(struct verification *verification, struct span file)
{
    struct image *output = &verification->output;
    TRY(image_open_memory("the rewritten file", file, output));
    verification->code = image_cursor(output, verification->emitter->code_address).span;
    return read_eh_frame(output, &verification->emitter->program->relocations, &verification->eh_frame);
}

static struct error *inspect_rest(const struct emitter *emitter, const struct image *output)
{
    struct finding finding;
    TRY(inspect_output(emitter->program->image, output, &emitter->extension.patches, &finding));
    if (!finding.what)
        return NULL;
    return error_create("%s at 0x%" PRIx64 ", so nothing was written; leave that function out with --function-exclude, "
                        "and report this as a fault of Graft",
                        finding.what, finding.address);
}

struct error *verify_file(const struct emitter *emitter, struct span file)
{
    struct verification verification = {.emitter = emitter};
    struct error *error = open_output(&verification, file);
    if (!error) {
        plan_for_each_in_parallel(emitter->plan, check_function, &verification);
        check_patches(&verification);
    }
    if (verification.mismatch)
        error = error_create("%s for 0x%" PRIx64 " differs from the plan, so nothing was written; leave that function "
                             "out with --function-exclude, and report this as a fault of Graft",
                             verification.mismatch, verification.original_address);
    if (!error)
        error = inspect_rest(emitter, &verification.output);
    cfi_table_deinit(&verification.eh_frame);
    image_close(&verification.output);
    return error;
}
