/* Puts a saved original back; see the header. */
#include "jobs/deploy/restore.h"

#include "base/files/rooted.h"
#include "jobs/deploy/hard_links.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const struct bundle_file *file_of_installation(const struct bundle *bundle, const char *root,
                                               const struct installation *installation)
{
    vector_for_each (file, &bundle->files) {
        char *place = root_resolve(root, file->path);
        bool is_named = place && has_name(&installation->names, place + strlen(root));
        free(place);
        if (is_named)
            return file;
    }
    return NULL;
}

static struct error *put_back(const char *root, const struct installation *installation, const target_vector *targets)
{
    char *saved;
    if (!targets->count)
        return error_create("%s%s: cannot be read; run Graft as root", root, installation->names.items[0]);
    TRY(error_about(targets->items[0].path, find_saved_original(root, &installation->original, &saved)));
    int source = open(saved, O_RDONLY | O_CLOEXEC);
    struct error *error =
        source < 0 ? error_from_errno("%s", saved) : replace_targets(targets, source, &installation->original);
    if (source >= 0)
        close(source);
    free(saved);
    return error;
}

/* Links that were made since the file was installed are listed first, so that a kill cannot part them for good. */
struct error *restore_original(struct installer *installer, struct installation *installation,
                               const struct bundle *bundle, file_report_vector *reports)
{
    const char *root = installer->root;
    const char *name = installation->names.items[0];
    const size_t listed = installation->names.count;
    target_vector targets = {0};
    TRY(installer_check_uncovered(installer, &installation->names));
    find_hard_links(root, name, &installation->names);
    if (installation->names.count > listed)
        TRY(installations_write(root, &installer->installations));
    installer_open_targets(installer, &installation->names, &installation->original, &targets);
    struct error *error = put_back(root, installation, &targets);
    targets_deinit(&targets);
    const struct bundle_file *file = file_of_installation(bundle, root, installation);
    if (!error)
        report_on(reports, file ? file->path : name)->was_replaced = true;
    return error;
}
