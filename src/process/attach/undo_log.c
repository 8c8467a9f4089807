/* Writes undo logs, and finds and reads them in a process. The memory that is read may hold anything. */
#include "process/attach/undo_log.h"

#include "base/files/procfs.h"
#include "base/map.h"
#include "base/memory.h"
#include "binary/x86/assemble.h"
#include "process/watch.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_RECORDS = 1 << 26 /* a header that claims more changes or crossings is not believed */
};

bool undo_log_write(const struct frozen_process *process, uint64_t address, const struct undo_log_header *header,
                    const change_vector *changes, const crossing_vector *crossings)
{
    return frozen_write(process, address, header, sizeof *header) &&
           frozen_write(process, address + sizeof *header, changes->items, changes->count * sizeof(struct change)) &&
           frozen_write(process, address + undo_log_crossings_offset(changes->count), crossings->items,
                        crossings->count * sizeof(struct crossing));
}

struct error *undo_logs_find(pid_t process, const region_vector *regions, undo_log_vector *logs)
{
    vector_for_each (region, regions) {
        struct undo_log log = {.address = region->start};
        if (*region->path || !region->is_read_only ||
            process_read_memory(process, region->start, &log.header, sizeof log.header) != sizeof log.header ||
            memcmp(log.header.magic, UNDO_LOG_MAGIC, sizeof log.header.magic) != 0 ||
            log.header.change_count > MAX_RECORDS || log.header.crossing_count > MAX_RECORDS)
            continue;
        pid_t attacher = process_of_identity(log.header.attacher);
        if (attacher != getpid() && process_identity(attacher) == log.header.attacher)
            return error_create("process %d: another Graft, process %d, is attached to it; let that one finish first",
                                process, attacher);
        log.header.folder[sizeof log.header.folder - 1] = '\0';
        vector_push(logs, log);
    }
    return NULL;
}

/* The list of mappings is checked first, so that the memory of an unrelated process is not read. */
bool undo_log_is_at(pid_t process, uint64_t address, uint64_t attacher)
{
    region_vector regions = {0};
    struct undo_log_header header;
    pid_t thread = living_thread(process);
    error_destroy(regions_read(thread, &regions));
    const struct mapped_region *region = vector_floor(&regions, address);
    bool is_there = region && region->start == address &&
                    process_read_memory(thread, address, &header, sizeof header) == sizeof header &&
                    memcmp(header.magic, UNDO_LOG_MAGIC, sizeof header.magic) == 0 && header.attacher == attacher;
    regions_deinit(&regions);
    return is_there;
}

static bool is_in_place(const struct frozen_process *process, const struct change *change)
{
    uint8_t bytes[X86_JUMP_SIZE];
    return frozen_read(process, change->address, bytes, sizeof bytes) &&
           memcmp(bytes, change->new_bytes, sizeof bytes) == 0;
}

/* Another library may lie where one was unloaded, and hold a short jump's two bytes by chance. So a short jump is
 * believed only if its trampoline is in place, whose bytes lead into the implant. */
void undo_log_read_changes(const struct frozen_process *process, const struct undo_log *log, change_vector *changes)
{
    size_t count = log->header.change_count;
    struct change *all = allocate(count, sizeof *all);
    struct map short_jumps = {0};
    uint64_t unused;
    count = frozen_read(process, log->address + sizeof log->header, all, count * sizeof *all) ? count : 0;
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

void undo_log_read_crossings(const struct frozen_process *process, const struct undo_log *log,
                             crossing_vector *crossings)
{
    size_t count = log->header.crossing_count;
    uint64_t address = log->address + undo_log_crossings_offset(log->header.change_count);
    vector_reserve(crossings, count + 1);
    crossings->count = frozen_read(process, address, crossings->items, count * sizeof *crossings->items) ? count : 0;
}
