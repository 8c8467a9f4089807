/* Applies changes to a local copy of one page, and writes that back when a change lies in another page. */
#include "process/attach/code_changes.h"

#include "base/numbers.h"

#include <string.h>

/* The page that is being changed. It is written with one system call, which a kill cannot cut in two. */
struct page_editor {
    const struct frozen_process *process;
    uint64_t address;
    bool is_read;
    bool is_changed;
    uint8_t bytes[PAGE_BYTES];
};

/* Writes the current page back and reads the one at `address`, or none if that is zero. Returns false if the write
 * failed. */
static bool turn_to_page(struct page_editor *editor, uint64_t address)
{
    if (address == editor->address)
        return true;
    bool is_written = !editor->is_changed || frozen_write(editor->process, editor->address, editor->bytes, PAGE_BYTES);
    editor->address = address;
    editor->is_changed = false;
    editor->is_read = address && frozen_read(editor->process, address, editor->bytes, PAGE_BYTES);
    return is_written;
}

static struct error *write_changes(const struct frozen_process *process, const struct change *changes, size_t count,
                                   bool undoes)
{
    struct page_editor editor = {.process = process};
    bool is_written = true;
    for (size_t i = 0; is_written && i < count; i++) {
        const struct change *change = &changes[undoes ? count - 1 - i : i];
        uint8_t *bytes = editor.bytes + change->address % PAGE_BYTES;
        is_written = turn_to_page(&editor, change->address / PAGE_BYTES * PAGE_BYTES);
        if (editor.is_read &&
            change->size <= min_u64(sizeof change->old_bytes, PAGE_BYTES - change->address % PAGE_BYTES) &&
            memcmp(bytes, undoes ? change->new_bytes : change->old_bytes, change->size) == 0) {
            memcpy(bytes, undoes ? change->old_bytes : change->new_bytes, change->size);
            editor.is_changed = true;
        }
    }
    return is_written && turn_to_page(&editor, 0) ? NULL
                                                  : error_from_errno("process %d: cannot write its code", process->id);
}

struct error *make_changes(const struct frozen_process *process, const change_vector *changes)
{
    return write_changes(process, changes->items, changes->count, false);
}

struct error *undo_changes(const struct frozen_process *process, const change_vector *changes)
{
    return write_changes(process, changes->items, changes->count, true);
}
