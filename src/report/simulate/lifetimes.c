/* Finds the calls that create and join threads by their names, and numbers the phases. */
#include "report/simulate/lifetimes.h"

#include "base/numbers.h"
#include "recording/memory/step_place.h"

#include <string.h>

enum {
    STACK_BYTES = 8 << 20,        /* the usual size of a stack */
    BYTES_ABOVE_STACK = 64 << 10, /* room for thread-local storage */
};

/* Names lack their leading underscores, since libc has aliases that differ in those. */
static const struct {
    const char *name;
    enum step_role role;
    bool is_wrapper; /* it calls one of the others */
} thread_functions[] = {
    {"pthread_create", ROLE_CREATE},
    {"pthread_create_2_1", ROLE_CREATE},
    {"pthread_join", ROLE_JOIN},
    {"thrd_create", ROLE_CREATE, true},
    {"thrd_join", ROLE_JOIN, true},
    {"ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE", ROLE_CREATE, true},
    {"ZNSt6thread4joinEv", ROLE_JOIN, true},
    {"ZNSt3__16thread4joinEv", ROLE_JOIN, true},
};

static enum step_role role_of_name(const char *name, bool takes_wrappers)
{
    name += strspn(name, "_");
    size_t length = strcspn(name, "@");
    for (size_t i = 0; i < COUNT_OF(thread_functions); i++)
        if (strncmp(thread_functions[i].name, name, length) == 0 && !thread_functions[i].name[length])
            return takes_wrappers || !thread_functions[i].is_wrapper ? thread_functions[i].role : ROLE_NONE;
    return ROLE_NONE;
}

static bool traces_thread_library(const struct memory_process *process)
{
    vector_for_each (placed, &process->modules)
        vector_for_each (range, &placed->module->code.ranges)
            if (role_of_name(range->name, false) == ROLE_CREATE && !strstr(range->name, PLT_SUFFIX))
                return true;
    return false;
}

/* A call counts at the function's entry if libc is traced, and otherwise at the load in its PLT stub. */
static enum step_role look_up_role(const struct lifetimes *lifetimes, const struct lifetime *thread,
                                   const struct trace_record *record)
{
    struct step_place place = place_of_step(lifetimes->recording, record->step);
    enum fetch_flow flow = place.fetch->flow;
    bool is_stub = strstr(place.name, PLT_SUFFIX);
    if (record->type == ACCESS_FETCH)
        return place.address == place.function && !is_stub ? role_of_name(place.name, false) : ROLE_NONE;
    if (record->type == ACCESS_STORE ? flow == FETCH_CALL || flow == FETCH_INDIRECT_CALL : flow == FETCH_RETURN)
        return ROLE_RETURN_ADDRESS;
    enum step_role role = is_stub ? role_of_name(place.name, true) : ROLE_NONE;
    return role == ROLE_NONE || traces_thread_library(thread->process) ? ROLE_ACCESS : role;
}

struct lifetime *lifetimes_enter(struct lifetimes *lifetimes, const struct memory_thread *thread)
{
    while (lifetimes->roles.count < lifetimes->recording->step_count)
        vector_push(&lifetimes->roles, ROLE_UNKNOWN);
    while (lifetimes->threads.count <= thread->number)
        vector_push(&lifetimes->threads, (struct lifetime){0});
    struct lifetime *lifetime = &lifetimes->threads.items[thread->number];
    if (!lifetime->process)
        *lifetime = (struct lifetime){thread->order, thread->process, thread->owner.thread,
                                      thread->owner.thread == thread->process->header.process};
    return lifetime;
}

static void note_create(struct lifetime *thread)
{
    if (!thread->unjoined++)
        thread->phase = thread->created.count ? *vector_last(&thread->created) + 1 : PHASE_ANY;
    vector_push(&thread->created, thread->phase);
}

static void note_join(struct lifetime *thread)
{
    if (!thread->unjoined)
        thread->has_unseen_threads = true;
    else if (!--thread->unjoined)
        thread->phase = PHASE_ALONE;
}

enum step_role lifetimes_take(struct lifetimes *lifetimes, struct lifetime *thread, const struct trace_record *record)
{
    uint8_t *role = &lifetimes->roles.items[record->step];
    if (*role == ROLE_UNKNOWN)
        *role = (uint8_t)look_up_role(lifetimes, thread, record);
    if (*role == ROLE_RETURN_ADDRESS && (!thread->stack_top || record->address - thread->stack_top < STACK_BYTES))
        thread->stack_top = record->address;
    else if (*role == ROLE_CREATE && thread->is_main)
        note_create(thread);
    else if (*role == ROLE_JOIN && thread->is_main)
        note_join(thread);
    return *role;
}

static int compare_threads(const void *first, const void *second)
{
    const struct lifetime *a = *(const struct lifetime *const *)first;
    const struct lifetime *b = *(const struct lifetime *const *)second;
    int order = compare_u64(a->process->number, b->process->number);
    if (!order)
        order = b->is_main - a->is_main;
    return order ? order : compare_u64(a->order, b->order);
}

/* `threads` are those of one process, in the order of their start. If some created threads left no trace, the main
 * thread is still known to be alone at times, but the others cannot be matched with their phases. */
static void conclude_process(struct lifetime *const *threads, size_t count)
{
    struct lifetime *first = threads[0];
    first->has_unseen_threads |= first->created.count < count - 1;
    bool is_matched = !first->has_unseen_threads && first->created.count == count - 1;
    for (size_t i = 0; i < count; i++)
        threads[i]->phase = is_matched && i ? first->created.items[i - 1] : PHASE_ANY;
    if (!is_matched)
        first->created.count = 0;
}

void lifetimes_conclude(struct lifetimes *lifetimes)
{
    VECTOR(struct lifetime *) threads = {0};
    vector_for_each (thread, &lifetimes->threads)
        if (thread->process)
            vector_push(&threads, thread);
    vector_sort(&threads, compare_threads);
    for (size_t first = 0, end = 0; first < threads.count; first = end) {
        while (end < threads.count && threads.items[end]->process == threads.items[first]->process)
            end++;
        conclude_process(threads.items + first, end - first);
    }
    vector_deinit(&threads);
}

void lifetimes_deinit(struct lifetimes *lifetimes)
{
    vector_for_each (thread, &lifetimes->threads)
        vector_deinit(&thread->created);
    vector_deinit(&lifetimes->threads);
    vector_deinit(&lifetimes->roles);
}

uint32_t phase_of_access(const struct lifetime *thread, uint32_t phase_then)
{
    if (!thread->is_main || thread->has_unseen_threads)
        return thread->phase;
    return thread->created.count || phase_then == PHASE_ALONE ? phase_then : PHASE_ANY;
}

bool is_in_reused_stack(const struct lifetime *a, const struct lifetime *b, uint64_t address)
{
    return a->stack_top && in_range(b->stack_top, a->stack_top - PAGE_BYTES, UINT64_C(2) * PAGE_BYTES) &&
           in_range(address, a->stack_top - STACK_BYTES, STACK_BYTES + BYTES_ABOVE_STACK);
}
