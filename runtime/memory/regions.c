/* Keeps each thread's region, for --within. A forked child returns into the calls that its parent has open, so it goes
 * on with the region of the thread that forked. It cannot take that from the parent's ring, which is shared and keeps
 * changing. So there is a copy in private memory, for each entry of the table of threads. */
#include "memory.h"

enum {
    MAX_REGIONS = CALLS_HUB_SIZE / sizeof(struct thread)
};

void prepare_regions(struct hub *hub)
{
    struct module_list *list = hub->inherited;
    if (graft_config.has_regions && list && !list->regions)
        list->regions = map_memory(MAX_REGIONS * sizeof *list->regions);
}

/* The copy for the thread whose entry holds this address; NULL if there is none. */
static struct region_state *copy_of_region(uint64_t address)
{
    const struct hub *hub = process_hub();
    const struct module_list *list = hub->inherited;
    uint64_t index = (address - (uint64_t)hub->threads) / sizeof *hub->threads;
    return list && list->regions && index < MAX_REGIONS ? &list->regions[index] : NULL;
}

/* A child's GS base still points to the entry of the thread that forked. So does a new thread's, which has another ID
 * than its process. */
void join_regions(struct stream *stream, bool is_new)
{
    struct ring_header *ring = ((struct tracer *)stream->buffer)->ring;
    const struct region_state *parent = is_new ? copy_of_region(gs_base()) : NULL;
    if (parent && ring->owner.thread == SYSTEM_CALL(__NR_getpid))
        ring->region = *parent;
    if (graft_config.has_regions || copy_of_region((uint64_t)stream))
        ring->has_regions = true;
}

void store_region(struct stream *stream, const struct region_state *region)
{
    struct region_state *copy = copy_of_region((uint64_t)stream);
    ((struct tracer *)stream->buffer)->ring->region = *region;
    if (copy)
        *copy = *region;
}
