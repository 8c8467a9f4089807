/* Writes a bundle. A draft is put together in a scratch folder beside its destination, and published in one step, so
 * the destination holds the old bundle or the whole new one whenever Graft is killed.
 *
 * Whoever may read an original may read its optimized file, and nobody else. The folders under root/ have the modes
 * and owners of those that they stand for, so that copying root/ over / leaves the system's folders as they were. */
#pragma once

#include "binary/elf/image.h"
#include "jobs/bundle/bundle.h"

struct bundle_draft {
    struct bundle bundle; /* the caller fills in `options`; see jobs/optimize/kept_options.h */
    char *destination;
    char *work;       /* a private folder on the destination's file system, where the caller may write files */
    const char *root; /* the real path of the folder that stands for /; "" unless the caller sets it */
    bool keeps_owner; /* if the caller sets it, the new bundle gets the owner and mode of the old one */
};

/* Fails if `destination` cannot be written, or exists and is neither a bundle nor an empty folder. So call it before
 * any long work. The draft needs bundle_draft_deinit even after a failure. */
struct error *bundle_draft_init(const char *destination, struct bundle_draft *draft);

/* Discards whatever was not published. */
void bundle_draft_deinit(struct bundle_draft *draft);

/* Adds the optimized version of `original`, which is the image that was optimized, and its saved profile. Both files
 * must lie in the draft's `work` folder, and are moved from there. */
struct error *bundle_draft_add(struct bundle_draft *draft, const struct image *original, double share,
                               const char *optimized, const char *profile);

/* Adds a file of another bundle as it is. */
struct error *bundle_draft_keep(struct bundle_draft *draft, const struct bundle *from, const struct bundle_file *file);

/* As bundle_draft_add, for a later build of another bundle's file, whose share and profile it takes. */
struct error *bundle_draft_renew(struct bundle_draft *draft, const struct bundle *from, const struct bundle_file *file,
                                 const struct image *original, const char *optimized);

/* Puts the draft in the destination's place. It may have no files. */
struct error *bundle_draft_publish(struct bundle_draft *draft);
