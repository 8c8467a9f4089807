/* Samples with perf events: opens one for each thread and CPU, and drains the CPUs' ring buffers in the order of
 * time. */
#include "process/sample/sampler.h"

#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    GENERAL_REGISTERS = 0xff01ff, /* and the instruction pointer, by the kernel's numbers */
    STACK_COPY_SIZE = 65528,      /* the most that fits an event */
    LARGEST_RING = 8 << 20,
    SMALLEST_RING = 1 << 19,
    WAKE_UP_SIZE = 1 << 18,
    PATIENCE = 5, /* milliseconds; short, so that a file is opened before a build removes it */
};

void sampler_init(uint64_t frequency, struct sampler *sampler)
{
    *sampler = (struct sampler){.period = NANOSECONDS / frequency};
    stack_collector_init(&sampler->stacks);
    sampler->stacks.samples.period = sampler->period;
    sampler->attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof sampler->attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = sampler->period,
        .sample_type =
            PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = GENERAL_REGISTERS,
        .sample_stack_user = STACK_COPY_SIZE,
        .disabled = true,
        .inherit = true,
        .exclude_hv = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = WAKE_UP_SIZE,
    };
}

void sampler_use_wall_clock(struct sampler *sampler)
{
    sampler->stacks.samples.is_wall = true;
    sampler->attributes.context_switch = true;
    sampler->wall.stacks = &sampler->stacks;
}

static void close_events(struct sampler *sampler)
{
    vector_for_each (ring, &sampler->rings)
        munmap(ring->page, PAGE_BYTES + ring->size);
    vector_for_each (descriptor, &sampler->descriptors)
        close((int)*descriptor);
    vector_deinit(&sampler->rings);
    vector_deinit(&sampler->descriptors);
}

void sampler_deinit(struct sampler *sampler)
{
    close_events(sampler);
    vector_deinit(&sampler->threads);
    wall_clock_deinit(&sampler->wall);
    stack_collector_deinit(&sampler->stacks);
}

/* Opens the event for one thread on one CPU. Time in the kernel is charged to the code that asked for it, if this
 * user is allowed to see that. */
static int open_event(struct sampler *sampler, pid_t thread, int cpu)
{
    int descriptor = (int)syscall(SYS_perf_event_open, &sampler->attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0 && errno == EACCES && !sampler->attributes.exclude_kernel) {
        sampler->attributes.exclude_kernel = true;
        return open_event(sampler, thread, cpu);
    }
    if (descriptor >= 0)
        vector_push(&sampler->descriptors, (uint32_t)descriptor);
    return descriptor;
}

static bool open_cpu(struct sampler *sampler, const index_vector *threads, int cpu, size_t ring_size)
{
    int first = -1;
    vector_for_each (thread, threads) {
        int descriptor = open_event(sampler, (pid_t)*thread, cpu);
        if (descriptor < 0 && (errno == ESRCH || errno == ENODEV)) /* the thread has ended, or the CPU is off */
            continue;
        if (descriptor < 0 || (first >= 0 && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, first) != 0))
            return false;
        if (first >= 0)
            continue;
        void *page = mmap(NULL, PAGE_BYTES + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, first = descriptor, 0);
        if (page == MAP_FAILED)
            return false;
        vector_push(&sampler->rings, (struct sample_ring){descriptor, page, ring_size});
    }
    return true;
}

/* Opens all events, with smaller and smaller rings, since an ordinary user may lock only so much memory. */
static bool open_events(struct sampler *sampler, const index_vector *threads)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (size_t size = LARGEST_RING; size >= SMALLEST_RING; size /= 2) {
        bool is_open = true;
        for (int cpu = 0; is_open && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
            is_open = open_cpu(sampler, threads, cpu, size);
        if (is_open && sampler->rings.count)
            return true;
        close_events(sampler);
    }
    return false;
}

/* Notes when and where sampling begins. The time of day lets the sets of several hosts share one timeline. */
static void note_start(struct stack_collector *stacks)
{
    struct timespec day;
    struct utsname system = {0};
    clock_gettime(CLOCK_REALTIME, &day);
    uname(&system);
    stacks->started_at = monotonic_nanoseconds();
    stacks->samples.start = (uint64_t)day.tv_sec * NANOSECONDS + (uint64_t)day.tv_nsec;
    stacks->samples.has_times = true;
    stacks->samples.host = text_copy(system.nodename);
}

struct error *sampler_start(struct sampler *sampler, pid_t process, bool awaits_exec)
{
    index_vector threads = {0};
    procfs_list_threads(process, &threads);
    sampler->attributes.enable_on_exec = awaits_exec;
    sampler->uses_ptrace = !open_events(sampler, &threads);
    sampler->wall.is_kernel_hidden = sampler->attributes.exclude_kernel;
    sampler->stacks.is_from_exec = awaits_exec;
    note_start(&sampler->stacks);
    process_rank_live(&sampler->stacks.processes, (uint32_t)process); /* for children that end before they are read */
    for (size_t i = 0; !awaits_exec && i < sampler->descriptors.count; i++)
        ioctl((int)sampler->descriptors.items[i], PERF_EVENT_IOC_ENABLE, 0);
    vector_for_each (thread, &threads) {
        process_table_name_live(&sampler->stacks.processes, (pid_t)*thread);
        if (sampler->attributes.context_switch && !sampler->uses_ptrace && !awaits_exec)
            switches_add_thread(&sampler->wall, (uint32_t)process, *thread);
    }
    vector_deinit(&threads);
    if (sampler->uses_ptrace)
        return stopping_sampler_start(sampler, process);
    return awaits_exec ? NULL : process_table_read_live(&sampler->stacks.processes, process);
}

/* The ring's next event; an empty span if there is none. It lies in `spare` if it wraps round. */
static struct span peek_event(const struct sample_ring *ring, uint8_t *spare)
{
    uint64_t tail = ring->page->data_tail;
    if (tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
        return (struct span){0};
    const uint8_t *data = (const uint8_t *)ring->page + PAGE_BYTES;
    size_t offset = tail % ring->size;
    size_t size = ((const struct perf_event_header *)(data + offset))->size;
    if (offset + size <= ring->size)
        return (struct span){data + offset, size, 0};
    memcpy(spare, data + offset, ring->size - offset);
    memcpy(spare + (ring->size - offset), data, size - (ring->size - offset));
    return (struct span){spare, size, 0};
}

static struct span body_of(struct span event)
{
    return (struct span){event.bytes + sizeof(struct perf_event_header), event.size - sizeof(struct perf_event_header),
                         0};
}

static void take_event(struct sampler *sampler, const struct sample_ring *ring, struct span event)
{
    const struct perf_event_header *header = (const struct perf_event_header *)event.bytes;
    struct perf_sample sample;
    process_table_apply(&sampler->stacks.processes, header, body_of(event));
    collect_files(&sampler->stacks);
    if (header->type == PERF_RECORD_SAMPLE && perf_sample_parse(&sampler->attributes, body_of(event), &sample) &&
        sample.registers.size) {
        uint32_t node = collect_perf_sample(&sampler->stacks, &sampler->attributes, &sample);
        if (sampler->attributes.context_switch)
            switches_take_sample(&sampler->wall, &sample, node);
    } else if (sampler->attributes.context_switch) {
        uint64_t time = perf_event_time(&sampler->attributes, header->type, body_of(event));
        switches_take_event(&sampler->wall, header, body_of(event), time);
    }
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + event.size, __ATOMIC_RELEASE);
}

/* Takes the events that are there by now. They go in the order of time, since a mapping may be in one CPU's ring and
 * its first sample in another's. */
static void drain(struct sampler *sampler, uint8_t *spare)
{
    for (uint64_t now = monotonic_nanoseconds();;) {
        const struct sample_ring *earliest = NULL;
        uint64_t earliest_time = now;
        vector_for_each (ring, &sampler->rings) {
            struct span event = peek_event(ring, spare);
            uint32_t type = event.size ? ((const struct perf_event_header *)event.bytes)->type : 0;
            uint64_t time = event.size ? perf_event_time(&sampler->attributes, type, body_of(event)) : UINT64_MAX;
            earliest = time <= earliest_time ? ring : earliest;
            earliest_time = min_u64(time, earliest_time);
        }
        struct span next = earliest ? peek_event(earliest, spare) : (struct span){0};
        if (!next.bytes)
            return;
        take_event(sampler, earliest, next);
    }
}

void sampler_run(struct sampler *sampler, struct watch *watch)
{
    if (sampler->uses_ptrace) {
        stopping_sampler_run(sampler, watch);
        return;
    }
    uint8_t *spare = allocate(UINT16_MAX, 1);
    struct pollfd *waits = allocate(sampler->rings.count, sizeof *waits);
    for (size_t i = 0; i < sampler->rings.count; i++)
        waits[i] = (struct pollfd){.fd = sampler->rings.items[i].descriptor, .events = POLLIN};
    /* A wait's stack can only be read while it lasts, so --wall looks once a period. */
    uint64_t patience = sampler->attributes.context_switch ? sampler->period / (NANOSECONDS / 1000) : PATIENCE;
    collect_files(&sampler->stacks);
    while (watch_goes_on(watch)) {
        poll(waits, sampler->rings.count, (int)max_u64(min_u64(patience, PATIENCE), 1));
        for (size_t i = 0; i < sampler->rings.count; i++)
            waits[i].fd = waits[i].revents & POLLHUP ? -1 : waits[i].fd;
        drain(sampler, spare);
        switches_settle(&sampler->wall);
    }
    drain(sampler, spare);
    switches_settle(&sampler->wall);
    switches_finish(&sampler->wall);
    close_events(sampler);
    free(waits);
    free(spare);
}
