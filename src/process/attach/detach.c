/* Goes by the ledgers in a process. */
#include "process/attach/undo_log.h"

#include "base/files/procfs.h"
#include "base/map.h"
#include "base/memory.h"
#include "binary/x86/assemble.h"
#include "binary/x86/decode.h"
#include "process/attach/implant.h"
#include "process/watch.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ATTEMPTS = 64, /* with growing pauses: two seconds in all */
    ATTEMPTS_AFTER_FAILURE = 8,
    MAX_RECORDS = 1 << 26,
    MAX_JUMPS = 4,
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
            found.ledger.change_count > MAX_RECORDS || found.ledger.crossing_count > MAX_RECORDS)
            continue;
        pid_t watcher = process_of_identity(found.ledger.watcher);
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

static bool is_in_place(const struct frozen_process *process, const struct change *change)
{
    uint8_t bytes[X86_JUMP_SIZE];
    return frozen_read(process, change->address, bytes, sizeof bytes) &&
           memcmp(bytes, change->new_bytes, sizeof bytes) == 0;
}

/* Another library may lie where one was unloaded, and hold a short jump's two bytes by chance. So a short jump counts
 * only with its trampoline, whose bytes lead into the implant. */
static void read_changes(const struct frozen_process *process, const struct found_ledger *found, change_vector *changes)
{
    size_t count = found->ledger.change_count;
    struct change *all = allocate(count, sizeof *all);
    struct map short_jumps = {0};
    uint64_t unused;
    count = frozen_read(process, found->address + sizeof found->ledger, all, count * sizeof *all) ? count : 0;
    for (const struct change *change = all; change < all + count; change++) {
        if (change->reached_from ? !is_in_place(process, change)
                                 : change->size < X86_JUMP_SIZE && !map_find(&short_jumps, change->address, &unused))
            continue;
        if (change->reached_from)
            *map_at(&short_jumps, change->reached_from) = true;
        vector_push(changes, *change);
    }
    map_deinit(&short_jumps);
    free(all);
}

static struct error *undo(struct frozen_process *process, const struct found_ledger *found,
                          const resume_point_vector *points)
{
    change_vector changes = {0};
    read_changes(process, found, &changes);
    vector_for_each (change, &changes)
        for (size_t i = vector_lower_bound(points, change->address);
             change->reached_from && i < points->count && points->items[i].address == change->address; i++)
            move_resume_point(process, &points->items[i], change->reached_from);
    struct error *error = write_changes(process, changes.items, changes.count, true);
    vector_deinit(&changes);
    switch_off(process, &found->ledger);
    return error;
}

static void read_crossings(const struct frozen_process *process, const struct found_ledger *found,
                           crossing_vector *crossings)
{
    size_t count = found->ledger.crossing_count;
    uint64_t address = found->address + sizeof found->ledger + found->ledger.change_count * sizeof(struct change);
    vector_reserve(crossings, count + 1);
    crossings->count = frozen_read(process, address, crossings->items, count * sizeof *crossings->items) ? count : 0;
}

/* Where a thread at `address` in the implant can go on in the original; zero if it is inside a probe. */
static uint64_t find_way_out(const struct frozen_process *process, const crossing_vector *crossings, uint64_t address)
{
    for (uint32_t jumps = 0; jumps < MAX_JUMPS && !crossing_into_original(crossings, address); jumps++) {
        uint8_t bytes[X86_JUMP_SIZE];
        struct span code = {.bytes = bytes, .size = sizeof bytes, .address = address};
        struct x86_outline outline;
        if (!frozen_read(process, address, bytes, sizeof bytes) || !x86_decode_outline(code, address, &outline) ||
            outline.flow != X86_JUMP)
            break;
        address = outline.target;
    }
    return crossing_into_original(crossings, address);
}

/* A thread in a loop that calls nothing would never leave the copy by itself. The patches must be gone. */
static void move_threads_out(const struct frozen_process *process, const struct found_ledger *found,
                             resume_point_vector *points)
{
    crossing_vector crossings = {0};
    vector_for_each (point, points) {
        if (!in_range(point->address, found->address, found->ledger.size))
            continue;
        if (!crossings.items)
            read_crossings(process, found, &crossings);
        uint64_t place = find_way_out(process, &crossings, point->address);
        if (place && move_resume_point(process, point, place))
            point->address = place;
    }
    vector_deinit(&crossings);
    vector_sort_by_key(points);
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

bool region_is_in_recording(const struct mapped_region *region, const char *folder)
{
    const char *rest = strncmp(region->path, folder, strlen(folder)) == 0 ? region->path + strlen(folder) : "";
    return *rest == '/' || strncmp(rest, ".old/", strlen(".old/")) == 0;
}

static bool is_stream(const struct mapped_region *region, const struct ledger *ledger)
{
    return region_is_in_recording(region, ledger->folder) &&
           strstr(region->path + strlen(ledger->folder), CALLS_SUFFIX);
}

/* The ledgers forget the hub first: after a kill, its addresses may come to be the process's own. */
static void unmap_hub(struct frozen_process *process, const ledger_vector *ledgers, const struct ledger *ledger)
{
    uint64_t hub = ledger->hub;
    vector_for_each (region, &process->regions)
        if (is_stream(region, ledger))
            unmap(process, region->start, region->end - region->start);
    vector_for_each (found, ledgers) {
        if (found->ledger.hub != hub)
            continue;
        found->ledger.hub = 0;
        frozen_write(process, found->address + offsetof(struct ledger, hub), &found->ledger.hub, sizeof hub);
    }
    unmap(process, hub, CALLS_HUB_SIZE);
}

static void unmap_all(struct frozen_process *process, const ledger_vector *ledgers)
{
    vector_for_each (found, ledgers)
        if (found->ledger.hub)
            unmap_hub(process, ledgers, &found->ledger);
    vector_for_each (found, ledgers)
        unmap(process, found->address, found->ledger.size);
}

static struct error *remove_frozen(struct frozen_process *process, bool *is_done)
{
    ledger_vector ledgers = {0};
    resume_point_vector points = find_resume_points(process);
    struct error *error = find_ledgers(process->threads.items[0].id, &process->regions, &ledgers);
    vector_for_each (found, &ledgers)
        error = error ? error : undo(process, found, &points);
    vector_for_each (found, &ledgers)
        if (!error)
            move_threads_out(process, found, &points);
    *is_done = !error && is_vacated(&ledgers, &points);
    if (*is_done)
        unmap_all(process, &ledgers);
    vector_deinit(&points);
    vector_deinit(&ledgers);
    return error;
}

static struct error *look_for_ledgers(pid_t process, bool *has_any)
{
    region_vector regions = {0};
    ledger_vector ledgers = {0};
    pid_t thread = living_thread(process);
    error_destroy(regions_read(thread, &regions));
    struct error *error = find_ledgers(thread, &regions, &ledgers);
    *has_any = ledgers.count;
    vector_deinit(&ledgers);
    regions_deinit(&regions);
    return error;
}

bool implants_remain(pid_t process)
{
    bool has_any;
    error_destroy(look_for_ledgers(process, &has_any));
    return has_any;
}

/* The memory of a process that has nothing mapped there is not read. */
bool implant_is_in(pid_t process, const struct implant *implant, uint64_t watcher)
{
    region_vector regions = {0};
    struct ledger ledger;
    pid_t thread = living_thread(process);
    error_destroy(regions_read(thread, &regions));
    const struct mapped_region *region = vector_floor(&regions, implant->ledger);
    bool is_there = region && region->start == implant->ledger &&
                    process_read_memory(thread, implant->ledger, &ledger, sizeof ledger) == sizeof ledger &&
                    memcmp(ledger.magic, LEDGER_MAGIC, sizeof ledger.magic) == 0 && ledger.watcher == watcher;
    regions_deinit(&regions);
    return is_there;
}

/* A process that has none is not even stopped. */
struct error *implants_remove(pid_t process)
{
    bool has_any;
    struct error *error = NULL;
    TRY(look_for_ledgers(process, &has_any));
    bool is_done = !has_any;
    /* A failure may only mean that the process is on its way out, or that someone else has it stopped for a moment. */
    for (uint32_t attempt = 0; !is_done && attempt < (error ? ATTEMPTS_AFTER_FAILURE : ATTEMPTS); attempt++) {
        struct frozen_process frozen;
        usleep(attempt * 1000);
        error_destroy(error);
        error = freeze(process, &frozen);
        error = error ? error : remove_frozen(&frozen, &is_done);
        is_done |= frozen.stuck_thread != 0;
        thaw(&frozen);
    }
    if (error && !process_is_alive(process)) {
        error_destroy(error);
        return NULL;
    }
    return error;
}
