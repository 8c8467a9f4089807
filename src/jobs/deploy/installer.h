/* The installer holds a system's list of installations (jobs/bundle/installations.h) under a lock, while `install` or
 * `uninstall` changes the system.
 *
 * Both keep this order, so that a kill at any moment leaves enough to undo the work. An original is saved, then its
 * installation is listed, and only then is a file replaced. An installation is dropped only when none of its names
 * holds the optimized file any more, and its original is removed after that. */
#pragma once

#include "jobs/bundle/installations.h"
#include "jobs/deploy/replace.h"

struct installer {
    const char *root;
    char *folder; /* ROOT/var/lib/graft, resolved */
    int lock;
    installation_vector installations;
};

/* Makes the folder if need be, waits for other Grafts, and reads the list. Only on success must the installer be
 * ended. */
struct error *installer_begin(const char *root, struct installer *installer);

/* Drops the installations that are over, removes the originals that none needs, and releases the lock. */
struct error *installer_end(struct installer *installer);

/* Keeps a copy of the target, which holds an original, unless there is a sound one already. */
struct error *installer_save_original(const struct installer *installer, const struct target *target);

/* Fails if a mount hides what one of the names holds. */
struct error *installer_check_uncovered(const struct installer *installer, const text_vector *names);

/* Whether one of the installation's names still holds its optimized file, or may: it cannot be read, or a mount hides
 * it. */
bool installation_is_live(const struct installer *installer, const struct installation *installation);

/* Opens those of `names` that hold `original`, or an optimized version of it that was installed. Any other has been
 * upgraded, and must be left alone. Release them with targets_deinit. */
void installer_open_targets(const struct installer *installer, const text_vector *names, const struct sha256 *original,
                            target_vector *targets);
void targets_deinit(target_vector *targets);
