/* Inserts implants. All that can be prepared is prepared while the process runs. Then it is stopped at a point where
 * its threads can be moved out of the bytes to be patched, and the memory goes in before the first patch. */
#include "process/attach/implant.h"

#include "base/files/procfs.h"
#include "base/map.h"
#include "base/memory.h"
#include "binary/x86/assemble.h"
#include "process/attach/remote.h"
#include "process/attach/resume_points.h"
#include "process/attach/undo_log.h"
#include "runtime/abi/config.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How far above a file's start its implant may end, for 32-bit displacements to reach with a margin. */
#define REACH (INT32_MAX - (UINT64_C(16) << 20))

enum {
    GROWTH = 24,          /* a generous bound on the new bytes for each old byte of code */
    UNDO_LOG_GROWTH = 16, /* a generous bound on the undo log's bytes for each old byte of code */
    HEADROOM = 64 << 20,  /* left for the main thread's stack to grow into */
    ATTEMPTS = 16,        /* to find every thread where it can be moved */
};

static uint64_t code_size(const struct image *image)
{
    uint64_t size = 0;
    vector_for_each (segment, &image->segments)
        size += segment->p_type == PT_LOAD && (segment->p_flags & PF_X) ? segment->p_filesz : 0;
    return size;
}

static uint64_t undo_log_room(const struct image *image)
{
    return align_up(sizeof(struct undo_log_header) + UNDO_LOG_GROWTH * code_size(image), PAGE_BYTES);
}

/* Takes the highest place in reach, which leaves the most room to a heap that grows up from the program. */
struct error *implant_find_room(struct implant *implant, region_vector *regions, uint64_t *address)
{
    const struct image *image = &implant->original;
    uint64_t start = implant->bias + image->base;
    uint64_t highest =
        min_u64(start + REACH, image_is_position_independent(image) ? UINT64_MAX : REACH) / PAGE_BYTES * PAGE_BYTES;
    implant->room =
        undo_log_room(image) + align_up(GROWTH * code_size(image) + image->file.size + (4 << 20), PAGE_BYTES);
    for (size_t i = regions->count; i-- > 1 && regions->items[i].start > start;) {
        const struct mapped_region *above = &regions->items[i];
        uint64_t margin = strcmp(above->path, "[stack]") == 0 ? HEADROOM : PAGE_BYTES;
        uint64_t end = min_u64(above->start - margin, highest);
        if (end < max_u64(regions->items[i - 1].end, implant->bias + image->end) + PAGE_BYTES + implant->room)
            continue;
        implant->start = end - implant->room;
        *address = implant->start + undo_log_room(image) - implant->bias;
        vector_push(regions, (struct mapped_region){implant->start, end, .path = text_copy("")});
        vector_sort_by_key(regions);
        return NULL;
    }
    return error_create(
        "%s: the process has no free addresses within 2 GiB above it; start it under `graft record` instead",
        image->path);
}

void implant_deinit(struct implant *implant)
{
    image_close(&implant->original);
    vector_deinit(&implant->rewritten);
    vector_deinit(&implant->patches);
}

/* What is prepared for one implant before the process is stopped. */
struct insertion {
    struct implant *implant;
    struct image rewritten;
    crossing_vector crossings;
    change_vector changes;
};

typedef VECTOR(struct insertion) insertion_vector;

static void add_change(struct insertion *insertion, uint64_t address, uint8_t size, uint64_t reached_from,
                       uint64_t dead_from)
{
    uint64_t bias = insertion->implant->bias;
    struct change change = {bias + address, reached_from ? bias + reached_from : 0, bias + dead_from, size};
    memcpy(change.old_bytes, image_bytes(&insertion->implant->original, address, size).bytes, size);
    memcpy(change.new_bytes, image_bytes(&insertion->rewritten, address, size).bytes, size);
    vector_push(&insertion->changes, change);
}

/* Lists the changes in an order that keeps the code sound: the 5-byte patches, which make dead code for trampolines;
 * then the trampolines; then the short jumps that lead to those. */
static void list_changes(struct insertion *insertion)
{
    vector_for_each (patch, &insertion->implant->patches)
        if (!patch->trampoline)
            add_change(insertion, patch->address, X86_JUMP_SIZE, 0, patch->address + 1);
    vector_for_each (patch, &insertion->implant->patches)
        if (patch->trampoline)
            add_change(insertion, patch->trampoline, X86_JUMP_SIZE, patch->address,
                       patch->cut_off_by ? patch->cut_off_by + 1 : patch->trampoline);
    vector_for_each (patch, &insertion->implant->patches)
        if (patch->trampoline)
            add_change(insertion, patch->address, X86_SHORT_JUMP_SIZE, 0, patch->address + 1);
}

static struct error *prepare(struct implant *implant, struct insertion *insertion)
{
    *insertion = (struct insertion){.implant = implant};
    TRY(image_open_memory(implant->original.path, buffer_span(&implant->rewritten, 0), &insertion->rewritten));
    TRY(crossings_find(&insertion->rewritten, implant->bias, &insertion->crossings));
    list_changes(insertion);
    if (implant->bias + insertion->rewritten.end > implant->start + implant->room ||
        undo_log_crossings_offset(insertion->changes.count) + insertion->crossings.count * sizeof(struct crossing) >
            undo_log_room(&implant->original))
        return error_create("%s: needs more room than Graft set aside; select fewer functions", implant->original.path);
    return NULL;
}

static struct error *failed_call(const struct frozen_process *process, int64_t result)
{
    errno = (int)-result;
    if (errno == ESRCH)
        return error_create("process %d: has ended", process->id);
    if (errno == EEXIST)
        return error_create("process %d: has just mapped something where Graft's code was to go; try again",
                            process->id);
    return error_from_errno("process %d: cannot map code into it", process->id);
}

/* Checks that the bytes to be patched are still the file's. It reads whole pages, since there are many changes and
 * the process is waiting. */
static struct error *check_code(const struct frozen_process *process, const struct insertion *insertion)
{
    uint8_t page[2 * PAGE_BYTES];
    uint64_t loaded = 0;
    vector_for_each (change, &insertion->changes) {
        uint64_t start = change->address / PAGE_BYTES * PAGE_BYTES;
        bool is_read =
            start == loaded || pread(process->memory, page, sizeof page, (off_t)(loaded = start)) >= PAGE_BYTES;
        if (!is_read || memcmp(page + (change->address - start), change->old_bytes, change->size) != 0)
            return error_create("%s: its code at 0x%" PRIx64 " in process %d is not the file's; remove breakpoints and "
                                "probes, or leave it out with --function-exclude",
                                insertion->implant->original.path, change->address - insertion->implant->bias,
                                process->id);
    }
    return NULL;
}

static struct error *load_segment(struct remote *remote, const struct insertion *insertion, const Elf64_Phdr *segment)
{
    struct frozen_process *process = &remote->process;
    uint64_t address = insertion->implant->bias + segment->p_vaddr;
    struct span bytes = image_segment_bytes(&insertion->rewritten, segment);
    uint64_t protection =
        PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0U) | (segment->p_flags & PF_X ? PROT_EXEC : 0U);
    int64_t result = remote_system_call(
        remote, SYS_mprotect, (const uint64_t[6]){address, align_up(segment->p_memsz, PAGE_BYTES), protection});
    if ((result == -EACCES || result == -EPERM) && (protection & PROT_EXEC))
        return error_create("process %d: may not gain executable memory, under MemoryDenyWriteExecute or a security "
                            "module; use `graft record samples`, or start it under `graft record`",
                            process->id);
    if (!result && bytes.size && !frozen_write(process, address, bytes.bytes, bytes.size))
        result = -errno;
    return result ? failed_call(process, result) : NULL;
}

/* Whether the process is in Graft's PID namespace. In another, the runtime would take Graft for dead. */
static bool sees_graft(const struct frozen_process *process)
{
    char *path = text_format("/proc/%d/ns/pid", process->threads.items[0].id);
    struct stat status;
    bool is_same = stat(path, &status) == 0 && status.st_ino == own_pid_namespace();
    free(path);
    return is_same;
}

/* Maps one implant, and fills in its undo log, its new segments and the runtime's control block. */
static struct error *load(struct remote *remote, const struct insertion *insertion, struct undo_log_header *header)
{
    struct frozen_process *process = &remote->process;
    const struct implant *implant = insertion->implant;
    header->size = align_up(implant->bias + insertion->rewritten.end - implant->start, PAGE_BYTES);
    header->memory = implant->start + undo_log_room(&implant->original);
    header->change_count = insertion->changes.count;
    header->crossing_count = insertion->crossings.count;
    int64_t result = remote_system_call(
        remote, SYS_mmap,
        (const uint64_t[6]){implant->start, header->size, PROT_READ,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, UINT64_MAX});
    if ((uint64_t)result != implant->start) /* an old kernel takes the address as a hint */
        return failed_call(process, result < 0 ? result : -EEXIST);
    if (!undo_log_write(process, implant->start, header, &insertion->changes, &insertion->crossings))
        return failed_call(process, -errno);
    vector_for_each (segment, &insertion->rewritten.segments)
        if (segment->p_type == PT_LOAD && implant->bias + segment->p_vaddr >= header->memory)
            TRY(load_segment(remote, insertion, segment));
    const struct runtime_control control = {STAGE_NEW, header->hub, sees_graft(process) ? header->attacher : 0};
    return frozen_write(process, header->memory + RUNTIME_PRIVATE_OFFSET, &control, sizeof control)
               ? NULL
               : failed_call(process, -errno);
}

static struct error *load_all(struct remote *remote, const insertion_vector *insertions, const char *folder,
                              bool needs_hub)
{
    struct frozen_process *process = &remote->process;
    struct undo_log_header header = {.attacher = process_identity(getpid())};
    memcpy(header.magic, UNDO_LOG_MAGIC, sizeof header.magic);
    snprintf(header.folder, sizeof header.folder, "%s", folder);
    vector_for_each (insertion, insertions)
        TRY(check_code(process, insertion));
    vector_for_each (insertion, insertions)
        TRY(load(remote, insertion, &header));
    if (!needs_hub)
        return NULL;
    int64_t hub = remote_system_call(remote, SYS_mmap,
                                     (const uint64_t[6]){0, CALLS_HUB_SIZE, PROT_READ | PROT_WRITE,
                                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX});
    vector_for_each (insertion, insertions) {
        uint64_t start = insertion->implant->start;
        uint64_t control = start + undo_log_room(&insertion->implant->original) + RUNTIME_PRIVATE_OFFSET;
        if (hub < 0 || !frozen_write(process, start + offsetof(struct undo_log_header, hub), &hub, sizeof hub) ||
            !frozen_write(process, control + offsetof(struct runtime_control, hub), &hub, sizeof hub))
            return failed_call(process, hub < 0 ? hub : -errno);
    }
    return NULL;
}

static bool is_still_loaded(const struct frozen_process *process, const struct implant *implant)
{
    uint64_t address = implant->bias + implant->patches.items[0].address;
    const struct mapped_region *region = vector_floor(&process->regions, address);
    uint64_t bias;
    return region && address < region->end && region->is_code && region->inode == implant->inode &&
           mapping_bias(&(struct mapping){region->start, region->end, region->offset, 0}, &implant->original, &bias) &&
           bias == implant->bias;
}

static void insertion_deinit(struct insertion *insertion)
{
    image_close(&insertion->rewritten);
    vector_deinit(&insertion->crossings);
    vector_deinit(&insertion->changes);
}

/* Drops the implants whose files the process has unloaded while they were being rewritten. */
static struct error *drop_unloaded(const struct frozen_process *process, insertion_vector *insertions)
{
    size_t kept = 0;
    vector_for_each (insertion, insertions) {
        insertion->implant->was_unloaded = !is_still_loaded(process, insertion->implant);
        if (insertion->implant->was_unloaded)
            insertion_deinit(insertion);
        else
            insertions->items[kept++] = *insertion;
    }
    insertions->count = kept;
    return kept ? NULL
                : error_create("process %d: has just unloaded the selected code, or started another program; try again",
                               process->id);
}

/* Whether each resume point in the code that a change destroys has a place in the copy. With `moves`, the threads
 * are also moved there. */
static bool vacate_change(const struct frozen_process *process, const struct insertion *insertion,
                          const struct change *change, const resume_point_vector *points, bool moves)
{
    for (size_t i = vector_lower_bound(points, change->dead_from);
         i < points->count && points->items[i].address < change->address + change->size; i++) {
        uint64_t place = crossing_into_copy(&insertion->crossings, points->items[i].address);
        if (!place || (moves && !move_resume_point(process, &points->items[i], place)))
            return false;
    }
    return true;
}

static bool can_vacate_every_change(struct remote *remote, const insertion_vector *insertions)
{
    struct frozen_process *process = &remote->process;
    resume_point_vector points = find_resume_points(process, &remote->stub);
    bool is_clear = true;
    vector_for_each (insertion, insertions)
        vector_for_each (change, &insertion->changes)
            is_clear = is_clear && vacate_change(process, insertion, change, &points, false);
    vector_deinit(&points);
    return is_clear;
}

/* Moves threads out of the code to be patched, and drops each change from which one cannot be moved. If a 5-byte
 * patch is dropped, the code behind it stays live; the trampolines there have the same `dead_from`, so they are
 * dropped too. If a trampoline is dropped, so is the short jump to it. */
static void leave_out_blocked(const struct frozen_process *process, struct insertion *insertion,
                              const resume_point_vector *points)
{
    struct map left_out = {0};
    size_t kept = 0;
    uint64_t unused;
    vector_for_each (change, &insertion->changes) {
        if (map_find(&left_out, change->address, &unused) || !vacate_change(process, insertion, change, points, true))
            *map_at(&left_out, change->reached_from ? change->reached_from : change->address) = true;
        else
            insertion->changes.items[kept++] = *change;
    }
    insertion->changes.count = kept;
    insertion->implant->patches_left_out = left_out.count;
    map_deinit(&left_out);
}

static struct error *patch_all(struct remote *remote, const insertion_vector *insertions)
{
    struct frozen_process *process = &remote->process;
    resume_point_vector points = find_resume_points(process, &remote->stub);
    vector_for_each (insertion, insertions)
        leave_out_blocked(process, insertion, &points);
    vector_deinit(&points);
    vector_for_each (insertion, insertions)
        TRY(make_changes(process, &insertion->changes));
    return NULL;
}

/* Stops the process, and tries again a little later while some thread is in the way of a patch. Nothing is changed
 * before the last stop, so it does not matter what the process does in between. */
static struct error *stop_when_patchable(pid_t id, const insertion_vector *insertions, struct remote *remote)
{
    for (uint32_t attempt = 1;; attempt++) {
        TRY(remote_begin(id, remote));
        if (attempt == ATTEMPTS || can_vacate_every_change(remote, insertions))
            return NULL;
        remote_end(remote);
        usleep(attempt * 1000);
    }
}

struct error *implants_insert(pid_t process, const implant_vector *implants, const char *folder, bool needs_hub)
{
    insertion_vector insertions = {0};
    struct remote remote = {.process.memory = -1};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < implants->count; i++) {
        vector_push(&insertions, (struct insertion){0});
        error = prepare(&implants->items[i], vector_last(&insertions));
    }
    error = error ? error : stop_when_patchable(process, &insertions, &remote);
    error = error ? error : drop_unloaded(&remote.process, &insertions);
    error = error ? error : load_all(&remote, &insertions, folder, needs_hub);
    error = error ? error : patch_all(&remote, &insertions);
    remote_end(&remote);
    vector_for_each (insertion, &insertions)
        insertion_deinit(insertion);
    vector_deinit(&insertions);
    return error;
}
