/* Goes by the ledgers in a process. */
#include "launch/ledger.h"

#include "base/memory.h"
#include "base/process.h"
#include "launch/implant.h"
#include "x86/assemble.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ATTEMPTS = 20,
    MAX_CHANGES = 1 << 26,
};

/* Code is changed a page at a time, which a kill cannot cut in two. No change crosses a page's end. */
struct page_editor {
    const struct frozen_process *process;
    uint64_t address;
    bool is_read;
    bool is_changed;
    uint8_t bytes[PAGE_BYTES];
};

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

/* Where the bytes are not as expected, the change was never made, or the library has been unloaded. */
struct error *write_changes(const struct frozen_process *process, const struct change *changes, size_t count,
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

struct found_ledger {
    uint64_t address;
    struct ledger ledger;
};

typedef VECTOR(struct found_ledger) ledger_vector;

static struct error *find_ledgers(pid_t process, const region_vector *regions, ledger_vector *ledgers)
{
    vector_for_each (region, regions) {
        struct found_ledger found = {.address = region->start};
        if (*region->path || !region->is_read_only ||
            process_read_memory(process, region->start, &found.ledger, sizeof found.ledger) != sizeof found.ledger ||
            memcmp(found.ledger.magic, LEDGER_MAGIC, sizeof found.ledger.magic) != 0 ||
            found.ledger.change_count > MAX_CHANGES)
            continue;
        pid_t watcher = (pid_t)(found.ledger.watcher % (1 << SLOT_OWNER_PID_BITS));
        if (watcher != getpid() && process_identity(watcher) == found.ledger.watcher)
            return error_create("process %d: another Graft, process %d, is attached to it; let that one finish first",
                                process, watcher);
        found.ledger.folder[sizeof found.ledger.folder - 1] = '\0';
        vector_push(ledgers, found);
    }
    return NULL;
}

/* Probes that are still running find the gate open, no table of threads, and the runtime off. */
static void switch_off(const struct frozen_process *process, const struct ledger *ledger)
{
    const uint64_t stage = STAGE_OFF;
    frozen_write(process, ledger->memory + RUNTIME_PRIVATE_OFFSET + offsetof(struct runtime_control, stage), &stage,
                 sizeof stage);
    frozen_write(process, ledger->memory + GATE_THREADS, &(uint64_t){0}, sizeof(uint64_t));
}

static struct error *undo(struct frozen_process *process, const struct found_ledger *found,
                          const resume_point_vector *points)
{
    size_t count = found->ledger.change_count;
    struct change *changes = allocate(count, sizeof *changes);
    count = frozen_read(process, found->address + sizeof found->ledger, changes, count * sizeof *changes) ? count : 0;
    for (const struct change *change = changes; change < changes + count; change++) {
        uint8_t bytes[sizeof change->new_bytes];
        for (size_t i = vector_lower_bound(points, change->address);
             change->reached_from && i < points->count && points->items[i].address == change->address; i++)
            if (frozen_read(process, change->address, bytes, sizeof bytes) &&
                memcmp(bytes, change->new_bytes, X86_JUMP_SIZE) == 0)
                move_resume_point(process, &points->items[i], change->reached_from);
    }
    struct error *error = write_changes(process, changes, count, true);
    free(changes);
    switch_off(process, &found->ledger);
    return error;
}

static bool is_vacated(const ledger_vector *ledgers, const resume_point_vector *points)
{
    vector_for_each (found, ledgers) {
        const struct resume_point *point = vector_floor(points, found->address + found->ledger.size - 1);
        if (point && point->address >= found->address)
            return false;
    }
    return true;
}

static void unmap(struct frozen_process *process, uint64_t address, uint64_t size)
{
    frozen_call(process, SYS_munmap, (const uint64_t[6]){address, size});
}

/* The folder may have become REC.old meanwhile. */
static bool is_stream(const struct mapped_region *region, const struct ledger *ledger)
{
    size_t length = strlen(ledger->folder);
    const char *rest = strncmp(region->path, ledger->folder, length) == 0 ? region->path + length : "";
    return (*rest == '/' || strncmp(rest, ".old/", strlen(".old/")) == 0) && strstr(rest, CALLS_SUFFIX);
}

static void unmap_all(struct frozen_process *process, const ledger_vector *ledgers)
{
    vector_for_each (found, ledgers) {
        bool shares_hub = false;
        for (const struct found_ledger *earlier = ledgers->items; earlier < found; earlier++)
            shares_hub |= earlier->ledger.hub == found->ledger.hub;
        unmap(process, found->address, found->ledger.size);
        if (shares_hub || !found->ledger.hub)
            continue;
        unmap(process, found->ledger.hub, CALLS_HUB_SIZE);
        vector_for_each (region, &process->regions)
            if (is_stream(region, &found->ledger))
                unmap(process, region->start, region->end - region->start);
    }
}

static struct error *remove_frozen(struct frozen_process *process, bool *is_done)
{
    ledger_vector ledgers = {0};
    resume_point_vector points = find_resume_points(process);
    struct error *error = find_ledgers(process->threads.items[0].id, &process->regions, &ledgers);
    vector_for_each (found, &ledgers)
        error = error ? error : undo(process, found, &points);
    *is_done = !error && is_vacated(&ledgers, &points);
    if (*is_done)
        unmap_all(process, &ledgers);
    vector_deinit(&points);
    vector_deinit(&ledgers);
    return error;
}

/* A process that has none is not even stopped. */
struct error *implants_remove(pid_t process)
{
    region_vector regions = {0};
    ledger_vector ledgers = {0};
    error_destroy(regions_read(process, &regions));
    struct error *error = find_ledgers(process, &regions, &ledgers);
    bool is_done = !ledgers.count;
    vector_deinit(&ledgers);
    regions_deinit(&regions);
    for (uint32_t attempt = 0; !error && !is_done && attempt < ATTEMPTS; attempt++) {
        struct frozen_process frozen;
        usleep(attempt * 1000);
        error = freeze(process, &frozen);
        error = error ? error : remove_frozen(&frozen, &is_done);
        thaw(&frozen);
    }
    if (error && !process_is_alive(process)) {
        error_destroy(error);
        return NULL;
    }
    return error;
}
