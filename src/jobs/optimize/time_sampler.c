/* Runs the sampler beside a training run, and adds up its samples by file. */
#include "jobs/optimize/time_sampler.h"

#include "base/clock.h"
#include "base/files/mirror_journal.h"
#include "base/files/path.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/origin.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"

enum {
    FREQUENCY = 10000,        /* high, since the samples may have to serve as the profile */
    TRACING_FREQUENCY = 1000, /* under ptrace, each sample stops the thread */
    ENOUGH_SAMPLES = 100,
    INSTRUCTION_POINTER = 1 << 8, /* in perf's mask of registers */
};

static const double USUAL_INSTRUCTIONS_PER_SECOND = 2e9;
static const double MIN_ACCOUNTED_SECONDS = 0.02; /* the kernel divides user from system time only by its ticks */

const struct timed_file *time_sampler_find(const struct time_sampler *times, const char *path)
{
    vector_for_each (file, &times->files)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}

static struct timed_file *find_or_add(struct time_sampler *times, const char *path)
{
    const struct timed_file *known = time_sampler_find(times, path);
    if (known)
        return &times->files.items[known - times->files.items];
    vector_push(&times->files, (struct timed_file){text_copy(path)});
    return vector_last(&times->files);
}

/* What follows `prefix` in `text`, or NULL if the text does not start with it. */
static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Turns the name that the kernel has for a mapping into the path under which its time is listed. */
static char *listed_path(const struct time_sampler *times, const char *name)
{
    static const char *const shared_memory[] = {"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"};
    if (name[0] != '/')
        return text_copy(KERNEL_PATH); /* the vDSO */
    for (size_t i = 0; i < COUNT_OF(shared_memory); i++)
        if (after_prefix(name, shared_memory[i]))
            return text_copy(JIT_PATH);
    const char *own = after_prefix(name, times->own_folder);
    const char *original = own ? after_prefix(own, "/" MIRROR_ROOT_NAME) : name;
    if (!original)
        return NULL; /* Graft's own LD_AUDIT library */
    char *path = text_copy(original);
    char *suffix = path + strlen(path) - min_u64(strlen(path), strlen(DELETED_SUFFIX));
    if (strcmp(suffix, DELETED_SUFFIX) == 0)
        *suffix = '\0';
    return path;
}

/* The file for a number of the process table, or NULL if its time is not the command's. A stand-in has another inode
 * than its original, and so another number. `known_mappings` keeps each answer: the file's index plus one, doubled,
 * plus one for a stand-in. */
static struct timed_file *file_of_mapping(struct time_sampler *times, uint32_t number, bool *is_stand_in)
{
    uint64_t *known = map_at(&times->known_mappings, number);
    if (!*known) {
        char *path = listed_path(times, times->sampler.stacks.processes.files.items[number].path);
        if (!path)
            return NULL;
        const struct timed_file *file = find_or_add(times, path);
        *known = 2 * (uint64_t)(file - times->files.items + 1) + file->has_stand_in;
        free(path);
    }
    *is_stand_in = *known % 2;
    return &times->files.items[*known / 2 - 1];
}

static void count_sample(struct time_sampler *times, uint32_t process, uint64_t address)
{
    const struct mapping *mapping = mapping_at(process_mappings(&times->sampler.stacks.processes, process), address);
    bool is_in_file = mapping && mapping->file != NO_INDEX;
    bool is_stand_in = false;
    struct timed_file *file = is_in_file ? file_of_mapping(times, mapping->file, &is_stand_in)
                                         : find_or_add(times, address > INT64_MAX ? KERNEL_PATH : JIT_PATH);
    if (!file)
        return;
    times->samples++;
    *map_at(&times->processes, process) = true;
    file->samples++;
    file->stand_in_samples += is_stand_in;
    if (is_in_file && !is_stand_in)
        ++*map_at(&file->offsets, address - mapping->start + mapping->offset);
}

static void take_address(void *context, uint32_t process, uint64_t address)
{
    struct time_sampler *times = context;
    pthread_mutex_lock(&times->lock);
    count_sample(times, process, address);
    pthread_mutex_unlock(&times->lock);
}

uint64_t time_sampler_peek(struct time_sampler *times, const char *path, double *share)
{
    pthread_mutex_lock(&times->lock);
    const struct timed_file *file = time_sampler_find(times, path);
    uint64_t samples = file ? file->samples : 0;
    *share = samples ? (double)samples / (double)times->samples : 0;
    pthread_mutex_unlock(&times->lock);
    return samples * times->period;
}

void time_sampler_expect_stand_in(struct time_sampler *times, const char *path)
{
    pthread_mutex_lock(&times->lock);
    find_or_add(times, path)->has_stand_in = true;
    pthread_mutex_unlock(&times->lock);
}

static bool perf_events_are_allowed(void)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .disabled = true,
                                         .exclude_kernel = true};
    int descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* The command must run even if it cannot be sampled. */
static struct error *start_sampling(void *context, pid_t child)
{
    struct time_sampler *times = context;
    struct error *refusal = sampler_start(&times->sampler, child, true);
    times->is_sampling = !refusal;
    error_destroy(refusal);
    return NULL;
}

static void keep_sampling(void *context, struct watch *watch)
{
    struct time_sampler *times = context;
    if (times->is_sampling)
        sampler_run(&times->sampler, watch);
    else
        while (watch_goes_on(watch))
            nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS / 200}, NULL);
}

static void prepare_sampler(struct time_sampler *times, uint64_t frequency, const char *own_folder)
{
    struct sampler *sampler = &times->sampler;
    sampler_init(frequency, sampler);
    sampler->attributes.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
    sampler->attributes.sample_stack_user = 0;
    sampler->attributes.sample_regs_user = INSTRUCTION_POINTER;
    sampler->stacks.take_address = take_address;
    sampler->stacks.context = times;
    times->period = sampler->period;
    times->own_folder = path_resolved(own_folder);
}

static double seconds_between(struct timeval before, struct timeval after)
{
    return (double)(after.tv_sec - before.tv_sec) + (double)(after.tv_usec - before.tv_usec) / 1e6;
}

/* The kernel's share of the time of the children that have ended since `before`. */
static double accounted_kernel_share(const struct rusage *before)
{
    struct rusage after;
    getrusage(RUSAGE_CHILDREN, &after);
    double system = seconds_between(before->ru_stime, after.ru_stime);
    double total = system + seconds_between(before->ru_utime, after.ru_utime);
    return total >= MIN_ACCOUNTED_SECONDS ? system / total : 0;
}

static int compare_shares(const void *left, const void *right)
{
    const struct timed_file *a = left;
    const struct timed_file *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : strcmp(a->path, b->path);
}

/* `unseen_kernel` is the kernel's share if it could not be sampled, and otherwise zero. */
static void divide_time(struct time_sampler *times, double unseen_kernel)
{
    vector_for_each (file, &times->files)
        file->share = (1 - unseen_kernel) * (double)file->samples / (double)max_u64(times->samples, 1);
    if (unseen_kernel > 0)
        find_or_add(times, KERNEL_PATH)->share += unseen_kernel;
    vector_sort(&times->files, compare_shares);
}

struct error *time_sampler_run(struct time_sampler *times, struct trainer *trainer, bool may_trace)
{
    bool has_perf_events = perf_events_are_allowed();
    if (!has_perf_events && !may_trace)
        return trainer_run(trainer);
    const struct companion companion = {times, start_sampling, keep_sampling};
    struct rusage before;
    getrusage(RUSAGE_CHILDREN, &before);
    prepare_sampler(times, has_perf_events ? FREQUENCY : TRACING_FREQUENCY, trainer->stand_ins.folder);
    trainer->launch.companion = &companion;
    struct error *error = trainer_run(trainer);
    trainer->launch.companion = NULL;
    bool sees_kernel = !times->sampler.uses_ptrace && !times->sampler.attributes.exclude_kernel;
    sampler_deinit(&times->sampler);
    pthread_mutex_lock(&times->lock);
    divide_time(times, sees_kernel ? 0 : accounted_kernel_share(&before));
    pthread_mutex_unlock(&times->lock);
    return error;
}

static void add_recorded(struct time_sampler *times, const char *path, uint64_t samples)
{
    if (samples)
        find_or_add(times, path)->samples += samples;
    times->samples += samples;
}

void time_sampler_take_recorded(struct time_sampler *times, const sample_set_vector *sets, const struct image *image,
                                const char *path)
{
    const struct build_id id = image_build_id(image);
    vector_for_each (set, sets) {
        uint64_t *counts = sample_set_count_by_file(set);
        for (size_t i = 0; i < set->files.count; i++) {
            const struct sampled_file *file = &set->files.items[i];
            const char *name = file->path[0] == '[' && strcmp(file->path, JIT_PATH) != 0 ? KERNEL_PATH : file->path;
            add_recorded(times, build_ids_equal(&file->id, &id) ? path : name, counts[i]);
        }
        add_recorded(times, JIT_PATH, counts[set->files.count]);
        free(counts);
    }
    divide_time(times, 0);
}

void time_sampler_deinit(struct time_sampler *times)
{
    vector_for_each (file, &times->files) {
        free(file->path);
        map_deinit(&file->offsets);
    }
    vector_deinit(&times->files);
    map_deinit(&times->known_mappings);
    map_deinit(&times->processes);
    free(times->own_folder);
}

bool time_sampler_has_enough(const struct time_sampler *times)
{
    return times->samples >= ENOUGH_SAMPLES;
}

/* The address of the code at this offset in the file; zero if there is none. */
static uint64_t address_of_offset(const struct image *image, uint64_t offset)
{
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            in_range(offset, segment->p_offset, segment->p_filesz))
            return segment->p_vaddr + (offset - segment->p_offset);
    return 0;
}

static void add_offsets(const struct timed_file *file, const struct image *sampled, uint64_t period,
                        struct raw_profile *raw)
{
    struct origin_header header;
    origin_range_vector origins = {0};
    if (image_is_rewritten(sampled))
        error_destroy(image_read_origin(sampled, &header, &origins));
    map_for_each (bucket, &file->offsets) {
        uint64_t address = address_of_offset(sampled, bucket->key_plus_one - 1);
        uint64_t original = origin_of(&origins, address);
        if (address)
            raw_profile_add_samples(raw, original ? original : address, bucket->value, period);
    }
    vector_deinit(&origins);
}

struct error *time_sampler_add_profile(const struct time_sampler *times, const struct timed_file *file,
                                       const struct program *program, struct profile *profile)
{
    struct image sampled;
    struct raw_profile raw;
    TRY(image_open(file->path, &sampled));
    raw_profile_init(program->image, &raw);
    add_offsets(file, &sampled, times->period, &raw);
    profile_add_samples(profile, &raw, program);
    raw_profile_deinit(&raw);
    image_close(&sampled);
    return NULL;
}

double estimate_share(uint64_t instructions, double cpu_seconds)
{
    return cpu_seconds > 0 ? fmin(1, (double)instructions / USUAL_INSTRUCTIONS_PER_SECOND / cpu_seconds) : 1;
}
