/* Detaching: find the undo logs in the process, restore its code, move threads out, unmap. detach.h has the steps. */
#include "process/attach/detach.h"

#include "base/files/procfs.h"
#include "base/numbers.h"
#include "binary/x86/assemble.h"
#include "binary/x86/decode.h"
#include "process/attach/remote.h"
#include "process/attach/resume_points.h"
#include "process/attach/undo_log.h"
#include "process/watch.h"
#include "runtime/abi/config.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ATTEMPTS = 64, /* with growing pauses: two seconds in all */
    ATTEMPTS_AFTER_FAILURE = 8,
    MAX_JUMPS = 4, /* followed from a resume point in search of a crossing */
};

/* Turns the runtime off. Without the table of threads, a probe that is still running takes the slow path, which sees
 * that the runtime is off and returns. */
static void switch_off(const struct frozen_process *process, const struct undo_log_header *header)
{
    const uint64_t stage = STAGE_OFF;
    frozen_write(process, header->memory + RUNTIME_PRIVATE_OFFSET + offsetof(struct runtime_control, stage), &stage,
                 sizeof stage);
    frozen_write(process, header->memory + GATE_THREADS, &(uint64_t){0}, sizeof(uint64_t));
}

/* Moves threads off the trampolines, undoes the changes, and turns the runtime off. */
static struct error *restore_code(struct frozen_process *process, const struct undo_log *log,
                                  const resume_point_vector *points)
{
    change_vector changes = {0};
    undo_log_read_changes(process, log, &changes);
    vector_for_each (change, &changes)
        for (size_t i = vector_lower_bound(points, change->address);
             change->reached_from && i < points->count && points->items[i].address == change->address; i++)
            move_resume_point(process, &points->items[i], change->reached_from);
    struct error *error = undo_changes(process, &changes);
    vector_deinit(&changes);
    switch_off(process, &log->header);
    return error;
}

/* Where a thread at `address` in the implant can go on in the original, perhaps after a few direct jumps. Returns
 * zero if it is inside a probe or the runtime. */
static uint64_t find_place_in_original(const struct frozen_process *process, const crossing_vector *crossings,
                                       uint64_t address)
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

/* Moves the resume points in an implant to the original, and updates `points`. Waiting would not do: a thread in a
 * loop that calls nothing never leaves the copy. The patches must be gone by now. */
static void move_threads_out(const struct frozen_process *process, const struct undo_log *log,
                             resume_point_vector *points)
{
    crossing_vector crossings = {0};
    vector_for_each (point, points) {
        if (!in_range(point->address, log->address, log->header.size))
            continue;
        if (!crossings.items)
            undo_log_read_crossings(process, log, &crossings);
        uint64_t place = find_place_in_original(process, &crossings, point->address);
        if (place && move_resume_point(process, point, place))
            point->address = place;
    }
    vector_deinit(&crossings);
    vector_sort_by_key(points);
}

/* Whether no resume point lies in any implant. */
static bool is_vacated(const undo_log_vector *logs, const resume_point_vector *points)
{
    vector_for_each (log, logs) {
        const struct resume_point *point = vector_floor(points, log->address + log->header.size - 1);
        if (point && point->address >= log->address)
            return false;
    }
    return true;
}

static void unmap(struct remote *remote, uint64_t address, uint64_t size)
{
    remote_system_call(remote, SYS_munmap, (const uint64_t[6]){address, size});
}

bool region_is_in_recording(const struct mapped_region *region, const char *folder)
{
    const char *rest = strncmp(region->path, folder, strlen(folder)) == 0 ? region->path + strlen(folder) : "";
    return *rest == '/' || strncmp(rest, ".old/", strlen(".old/")) == 0;
}

/* Whether the region is a thread's buffer in this log's recording. */
static bool is_stream(const struct mapped_region *region, const struct undo_log_header *header)
{
    return region_is_in_recording(region, header->folder) &&
           strstr(region->path + strlen(header->folder), CALLS_SUFFIX);
}

/* Each piece leaves the hub's list before it goes, in case Graft is killed. A forked child has none, and its list is
 * wiped. */
static void unmap_pieces_of_hub(struct remote *remote, uint64_t hub)
{
    const struct frozen_process *process = &remote->process;
    uint64_t address;
    struct hub_mapping piece;
    while (frozen_read(process, hub + HUB_FIRST_MAPPING, &address, sizeof address) && address &&
           frozen_read(process, address, &piece, sizeof piece) &&
           frozen_write(process, hub + HUB_FIRST_MAPPING, &piece.next, sizeof piece.next) && piece.next != address)
        unmap(remote, address, piece.size);
}

/* Unmaps the threads' buffers and the hub. The logs forget the hub before it goes: if Graft is killed, the process
 * may reuse those addresses, and the next Graft must not unmap them. */
static void unmap_hub(struct remote *remote, const undo_log_vector *logs, const struct undo_log_header *header)
{
    const struct frozen_process *process = &remote->process;
    uint64_t hub = header->hub;
    vector_for_each (region, &process->regions)
        if (is_stream(region, header))
            unmap(remote, region->start, region->end - region->start);
    unmap_pieces_of_hub(remote, hub);
    vector_for_each (log, logs) {
        if (log->header.hub != hub)
            continue;
        log->header.hub = 0;
        frozen_write(process, log->address + offsetof(struct undo_log_header, hub), &log->header.hub, sizeof hub);
    }
    unmap(remote, hub, CALLS_HUB_SIZE);
}

static void unmap_all(struct remote *remote, const undo_log_vector *logs)
{
    vector_for_each (log, logs)
        if (log->header.hub)
            unmap_hub(remote, logs, &log->header);
    vector_for_each (log, logs)
        unmap(remote, log->address, log->header.size);
}

/* Makes one attempt. `is_done` tells whether the implants could be unmapped. */
static struct error *try_to_remove(struct remote *remote, bool *is_done)
{
    struct frozen_process *process = &remote->process;
    undo_log_vector logs = {0};
    resume_point_vector points = find_resume_points(process, &remote->stub);
    struct error *error = undo_logs_find(process->threads.items[0].id, &process->regions, &logs);
    vector_for_each (log, &logs)
        error = error ? error : restore_code(process, log, &points);
    vector_for_each (log, &logs)
        if (!error)
            move_threads_out(process, log, &points);
    *is_done = !error && is_vacated(&logs, &points);
    if (*is_done)
        unmap_all(remote, &logs);
    vector_deinit(&points);
    vector_deinit(&logs);
    return error;
}

static struct error *look_for_undo_logs(pid_t process, bool *has_any)
{
    region_vector regions = {0};
    undo_log_vector logs = {0};
    pid_t thread = living_thread(process);
    error_destroy(regions_read(thread, &regions));
    struct error *error = undo_logs_find(thread, &regions, &logs);
    *has_any = logs.count;
    vector_deinit(&logs);
    regions_deinit(&regions);
    return error;
}

bool implants_remain(pid_t process)
{
    bool has_any;
    error_destroy(look_for_undo_logs(process, &has_any));
    return has_any;
}

/* A process without implants is not even stopped. */
struct error *implants_remove(pid_t process)
{
    bool has_any;
    struct error *error = NULL;
    TRY(look_for_undo_logs(process, &has_any));
    bool is_done = !has_any;
    /* A failure may only mean that the process is on its way out, or that someone else has it stopped for a moment. */
    for (uint32_t attempt = 0; !is_done && attempt < (error ? ATTEMPTS_AFTER_FAILURE : ATTEMPTS); attempt++) {
        struct remote remote;
        usleep(attempt * 1000);
        error_destroy(error);
        error = remote_begin(process, &remote);
        error = error ? error : try_to_remove(&remote, &is_done);
        is_done |= remote.process.stuck_thread != 0;
        remote_end(&remote);
    }
    if (error && !process_is_alive(process)) {
        error_destroy(error);
        return NULL;
    }
    return error;
}
