/* Records a process that is already running, and leaves it as it was. */
#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "jobs/input.h"
#include "jobs/record.h"
#include "launch/implant.h"
#include "launch/watch.h"
#include "recording/folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct attacher {
    const struct record_options *options;
    struct instrument_options instrument;
    struct watch watch;
    region_vector regions;
    implant_vector implants;
};

static struct error *check_permission(pid_t process)
{
    char *path = text_format("/proc/%d/mem", process);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (descriptor < 0 || process_status_number(process, "TracerPid"))
        return ptrace_refusal(process);
    close(descriptor);
    return NULL;
}

/* The file itself, though it may have been replaced since, or lie in another mount namespace; else NULL. */
static char *path_of_mapped_file(pid_t process, const struct mapped_region *region)
{
    char *paths[] = {text_copy(region->path), text_format("/proc/%d/root%s", process, region->path),
                     text_format("/proc/%d/exe", process)};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        if (!found && stat(paths[i], &status) == 0 && status.st_ino == region->inode)
            found = text_copy(paths[i]);
        free(paths[i]);
    }
    return found;
}

static bool is_named(const struct attacher *attacher, const char *path, bool *was_found)
{
    bool matches = false;
    for (size_t i = 0; i < attacher->options->files->count; i++) {
        const char *name = attacher->options->files->items[i];
        char *on_path = path_search(name);
        if (file_is_same(name, path) || (on_path && file_is_same(on_path, path)) ||
            strcmp(name, path_base_name(path)) == 0)
            matches = was_found[i] = true;
        free(on_path);
    }
    return matches;
}

static bool is_admitted(const struct attacher *attacher, const char *path)
{
    struct image image;
    struct error *error = image_open(path, &image);
    bool admits = !error && selection_admits_file(attacher->instrument.selection, &image);
    error_destroy(error);
    image_close(&image);
    return admits;
}

static struct error *instrument_implant(struct attacher *attacher, struct implant *implant)
{
    struct live_rewrite live = {0};
    struct instrument_options options = attacher->instrument;
    struct instrument_summary summary;
    options.live = &live;
    TRY(implant_find_room(implant, &attacher->regions, &live.address));
    struct error *error = instrument_image(&implant->original, &options, &implant->rewritten, &summary);
    vector_for_each (patch, &live.patches)
        vector_push(&implant->patches, *patch);
    vector_deinit(&live.patches);
    return error;
}

static struct error *add_implant(struct attacher *attacher, const struct mapped_region *region, const char *path)
{
    struct implant implant = {0};
    TRY(open_input(path, &implant.original));
    bool is_new = mapping_bias(&(struct mapping){region->start, region->end, region->offset, 0}, &implant.original,
                               &implant.bias);
    vector_for_each (other, &attacher->implants)
        is_new &= other->bias != implant.bias || strcmp(other->original.path, path) != 0;
    struct error *error = is_new ? instrument_implant(attacher, &implant) : NULL;
    if (!error && implant.patches.count)
        vector_push(&attacher->implants, implant);
    else
        implant_deinit(&implant);
    return error;
}

static struct error *add_region(struct attacher *attacher, const struct mapped_region *region, bool *was_found)
{
    char *path = path_of_mapped_file(attacher->watch.process, region);
    bool has_names = attacher->options->files->count;
    struct error *error = NULL;
    if (!path && !has_names && strncmp(region->path, "/memfd:", strlen("/memfd:")) != 0)
        error = error_create("%s: the process runs a file that is no longer there", region->path);
    if (path && (has_names ? is_named(attacher, path, was_found) : is_admitted(attacher, path)))
        error = add_implant(attacher, region, path);
    free(path);
    if (!error || has_names)
        return error;
    attacher->instrument.listener->warn("not recorded: %s", error->message);
    error_destroy(error);
    return NULL;
}

static struct error *make_implants(struct attacher *attacher)
{
    const text_vector *names = attacher->options->files;
    pid_t process = attacher->watch.process;
    region_vector regions = {0};
    bool *was_found = allocate(names->count, sizeof *was_found);
    struct error *error = error_first(regions_read(process, &regions), regions_read(process, &attacher->regions));
    vector_for_each (region, &regions)
        if (!error && region->is_code && region->path[0] == '/')
            error = add_region(attacher, region, was_found);
    for (size_t i = 0; !error && i < names->count; i++)
        if (!was_found[i])
            error = error_create("%s: process %d has not loaded it; /proc/%d/maps lists its files", names->items[i],
                                 process, process);
    if (!error && !attacher->implants.count)
        error = error_create("process %d: none of its functions is selected; `graft inspect` says why", process);
    free(was_found);
    regions_deinit(&regions);
    return error;
}

/* The process writes the recording itself. */
static struct error *start_recording(const struct attacher *attacher)
{
    const struct record_options *options = attacher->options;
    uid_t user = (uid_t)process_status_number(attacher->watch.process, "Uid");
    TRY(recording_start(options->output, options->instrument.kind, options->append));
    if (geteuid() == 0 && user && chown(options->output, user, (gid_t)-1) != 0)
        return error_from_errno("%s: cannot give it to the process's user", options->output);
    return NULL;
}

/* Children that were forked meanwhile have the patches too. */
static struct error *remove_from_family(pid_t process)
{
    struct error *error = implants_remove(process);
    index_vector children = {0};
    process_list_children(process, &children);
    vector_for_each (child, &children)
        if ((pid_t)*child != getpid())
            error_destroy(remove_from_family((pid_t)*child));
    vector_deinit(&children);
    return error;
}

static struct error *run(struct attacher *attacher)
{
    const struct record_options *options = attacher->options;
    pid_t process = attacher->watch.process;
    TRY(check_permission(process));
    TRY(implants_remove(process));
    TRY(make_implants(attacher));
    selection_warn_of_unmatched(attacher->instrument.selection, attacher->instrument.listener);
    attacher->instrument.listener->progress(NULL, NULL, 0, 0);
    TRY(start_recording(attacher));

    struct error *error = implants_insert(process, &attacher->implants, attacher->instrument.folder,
                                          options->instrument.kind == RECORDING_CALLS);
    watch_set_duration(&attacher->watch, options->duration);
    if (!error)
        attacher->instrument.listener->progress("recording; Ctrl-C lets go of",
                                                attacher->implants.items[0].original.path, 0, 1);
    while (!error && watch_goes_on(&attacher->watch))
        usleep(5000);
    attacher->instrument.listener->progress(NULL, NULL, 0, 0);
    TRY(error_first(error, remove_from_family(process)));
    warn_if_empty(options, "");
    return NULL;
}

/* Counters are not derived from one another, since threads are caught in the middle of functions. */
struct error *record_process(const struct record_options *options)
{
    struct attacher attacher = {options, .instrument = options->instrument};
    TRY(recording_check_place(options->output, options->instrument.kind, options->append));
    TRY(watch_begin(options->process, &attacher.watch));
    char *folder = path_resolved(options->output);
    attacher.instrument.folder = folder;
    attacher.instrument.is_exact = options->instrument.kind == RECORDING_COUNTS;
    attacher.instrument.is_named = options->files->count;
    struct error *error = run(&attacher);
    vector_for_each (implant, &attacher.implants)
        implant_deinit(implant);
    vector_deinit(&attacher.implants);
    regions_deinit(&attacher.regions);
    free(folder);
    watch_finish(&attacher.watch);
    return error;
}
