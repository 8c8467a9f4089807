/* Reads Graft's log of pauses (abi/pauses.h). */
#include "flush.h"

#include "runtime/abi/pauses.h"

#include <linux/mman.h>

void map_pauses(struct hub *hub)
{
    struct text *path = &module_state()->path;
    text_set(path, config_place(graft_config.loss_pipe));
    if (hub->pauses || !path->length)
        return;
    text_add(path, PAUSES_SUFFIX);
    int64_t descriptor = system_open(path->bytes, O_RDONLY | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    int64_t log = SYSTEM_CALL(__NR_mmap, NULL, sizeof(struct pause_log), PROT_READ, MAP_SHARED, descriptor, 0);
    system_close(descriptor);
    hub->pauses = log < 0 ? NULL : (const struct pause_log *)log;
}

uint64_t paused_between(uint32_t thread, uint64_t start, uint64_t end)
{
    const struct pause_log *log = process_hub()->pauses;
    uint64_t count = log ? __atomic_load_n(&log->count, __ATOMIC_ACQUIRE) : 0;
    uint64_t paused = 0;
    for (uint64_t age = 1; age <= min_u64(count, KEPT_PAUSES - 1); age++) {
        const struct pause *pause = &log->pauses[(count - age) % KEPT_PAUSES];
        if (pause->end <= start)
            break;
        if (pause->thread != thread || pause->start >= end)
            continue;
        paused += min_u64(pause->end, end) - max_u64(pause->start, start);
        end = max_u64(pause->start, start); /* the pauses of a parent may overlap */
    }
    return paused;
}
