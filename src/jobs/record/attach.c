/* Records a process that is already running, and leaves it as it was. */
#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/record/call_selection.h"
#include "jobs/record/record.h"
#include "process/attach/attachment.h"
#include "process/watch.h"
#include "recording/folder.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct attacher {
    const struct record_options *options;
    struct instrument_options instrument;
    struct attachment attachment;
    region_vector regions;
    implant_vector implants;
};

/* A path at which the mapped file can be opened, or NULL. The file may have been replaced since it was mapped, or lie
 * in another mount namespace. */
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
    bool admits = !error && file_is_traced_unasked(&attacher->instrument, &image, false);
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
    if (!error)
        error = instrument_bind(&options, summary.config, &implant->rewritten);
    vector_for_each (patch, &live.patches)
        vector_push(&implant->patches, *patch);
    vector_deinit(&live.patches);
    return error;
}

static struct error *add_implant(struct attacher *attacher, const struct mapped_region *region, const char *path)
{
    struct implant implant = {.inode = region->inode};
    TRY(open_running_input(path, &implant.original));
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
    char *path = path_of_mapped_file(living_thread(attacher->attachment.process), region);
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
    pid_t process = attacher->attachment.process;
    pid_t thread = living_thread(process);
    region_vector regions = {0};
    bool *was_found = allocate(names->count, sizeof *was_found);
    struct error *error = error_first(regions_read(thread, &regions), regions_read(thread, &attacher->regions));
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

/* The process writes the recording itself, so it must find the folder under the same name. */
static struct error *check_folder_is_seen(const struct attacher *attacher)
{
    pid_t process = attacher->attachment.process;
    char *parent = path_folder(attacher->instrument.folder);
    char *as_seen = text_format("/proc/%d/root%s", living_thread(process), parent);
    struct error *error = NULL;
    if (access(parent, F_OK) == 0 && !file_is_same(parent, as_seen) && process_is_alive(process))
        error = error_create("%s: process %d sees another folder by that name; give -o a place that both share", parent,
                             process);
    free(as_seen);
    free(parent);
    return error;
}

/* Detaching unmaps every file of the folder from the process, so none may be mapped for another reason. */
static struct error *check_folder_is_unused(const struct attacher *attacher)
{
    const char *folder = attacher->instrument.folder;
    vector_for_each (region, &attacher->regions)
        if (region_is_in_recording(region, folder))
            return error_create("%s: process %d has files of it mapped; give -o another folder", folder,
                                attacher->attachment.process);
    return NULL;
}

static struct error *start_recording(const struct attacher *attacher)
{
    const struct record_options *options = attacher->options;
    uid_t user = (uid_t)procfs_status_number(attacher->attachment.process, "Uid");
    TRY(recording_start(options->output, options->instrument.kind, options->append));
    char *marker = text_format("%s/" RECORDING_MARKER_NAME, options->output);
    struct error *error = NULL;
    if (geteuid() == 0 && user &&
        (lchown(marker, user, (gid_t)-1) != 0 || chown(options->output, user, (gid_t)-1) != 0))
        error = error_from_errno("%s: cannot give it to the process's user", options->output);
    free(marker);
    return error;
}

static void warn_of_gaps(const struct attacher *attacher)
{
    const struct listener *listener = attacher->instrument.listener;
    vector_for_each (implant, &attacher->implants) {
        if (implant->was_unloaded)
            listener->warn("not recorded: %s: the process has just unloaded it", implant->original.path);
        if (implant->patches_left_out)
            listener->warn("%s: threads stayed inside %zu of the places to be patched, so some events will be missed",
                           implant->original.path, implant->patches_left_out);
    }
}

static struct error *record_until_end(struct attacher *attacher, struct watch *watch)
{
    const struct listener *listener = attacher->instrument.listener;
    TRY(implants_insert(watch->process, &attacher->implants, attacher->instrument.folder,
                        attacher->instrument.kind == RECORDING_CALLS));
    warn_of_gaps(attacher);
    watch_set_duration(watch, attacher->options->workload.duration);
    listener->progress("recording; Ctrl-C lets go of", attacher->implants.items[0].original.path, 0, 1);
    while (watch_goes_on(watch))
        usleep(5000);
    listener->progress(NULL, NULL, 0, 0);
    return NULL;
}

static struct error *record_and_detach(struct attacher *attacher, struct watch *watch)
{
    TRY(start_recording(attacher));
    TRY(attachment_start_guardian(&attacher->attachment, &attacher->implants));
    struct error *error = record_until_end(attacher, watch);
    TRY(error_first(error, attachment_let_go(&attacher->attachment, &attacher->implants)));
    if (implants_remain(watch->process))
        attacher->instrument.listener->warn("process %d: a thread is held up inside a probe, so Graft's memory stays "
                                            "mapped, idle; the next attach removes it",
                                            watch->process);
    warn_if_empty(attacher->options, "");
    return NULL;
}

/* Until the watch begins, there is nothing to undo, and a signal simply ends Graft. */
static struct error *prepare(struct attacher *attacher, pid_t process)
{
    TRY(attachment_begin(process, &attacher->attachment));
    TRY(check_folder_is_seen(attacher));
    TRY(make_implants(attacher));
    selection_warn_of_unmatched(attacher->instrument.selection, attacher->instrument.listener);
    attacher->instrument.listener->progress(NULL, NULL, 0, 0);
    return check_folder_is_unused(attacher);
}

/* Counts are always exact here: threads are caught in the middle of functions, so no counter can be derived from
 * others. */
struct error *record_process(const struct record_options *options)
{
    struct attacher attacher = {options, .instrument = options->instrument};
    struct watch watch;
    pid_t process;
    TRY(recording_check_place(options->output, options->instrument.kind, options->append));
    TRY(watch_find_process(options->process, &process));
    char *folder = path_resolved(options->output);
    attacher.instrument.folder = folder;
    attacher.instrument.is_exact = options->instrument.kind == RECORDING_COUNTS;
    attacher.instrument.is_named = options->files->count;
    struct error *error = prepare(&attacher, process);
    error = error ? error : watch_begin(process, &watch);
    bool is_watching = !error;
    error = error ? error : record_and_detach(&attacher, &watch);
    attachment_end(&attacher.attachment);
    vector_for_each (implant, &attacher.implants)
        implant_deinit(implant);
    vector_deinit(&attacher.implants);
    regions_deinit(&attacher.regions);
    free(folder);
    if (is_watching)
        watch_finish(&watch);
    return error;
}
