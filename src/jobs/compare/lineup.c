/* Opens the files of each side, and checks that the candidates were made from the originals. */
#include "jobs/compare/lineup.h"

#include "base/memory.h"
#include "binary/elf/origin.h"
#include "binary/elf/provenance.h"
#include "jobs/bundle/installations.h"
#include "jobs/bundle/state.h"
#include "jobs/files/input.h"

struct side *lineup_add_side(struct lineup *lineup, const char *name)
{
    vector_push(&lineup->sides, (struct side){text_copy(name)});
    return vector_last(&lineup->sides);
}

struct error *side_add_candidate(struct side *side, const char *name)
{
    vector_push(&side->files, (struct image){0});
    return open_named_file(name, vector_last(&side->files));
}

/* Opens `path` in the image's place. The image keeps its own path. */
static struct error *swap_contents(struct image *image, const char *path)
{
    struct image other;
    TRY(image_open(path, &other));
    free(other.path);
    other.path = text_copy(image->path);
    image_close(image);
    *image = other;
    return NULL;
}

/* The files are mapped and not read into memory, since Graft's own memory would count towards each run's peak. */
struct error *side_add_original(struct side *side, const char *name)
{
    char *saved = NULL;
    TRY(side_add_candidate(side, name));
    struct image *image = vector_last(&side->files);
    if (image_is_rewritten(image))
        TRY(find_original_of_installed(image->path, &saved));
    struct error *error = saved ? swap_contents(image, saved) : NULL;
    free(saved);
    return error;
}

/* The build ID of the file's original if it is a rewrite, and otherwise its own. */
static struct build_id original_build_id(const struct image *image)
{
    struct origin_header header;
    return image_find_origin(image, &header) ? header.original_id : image_build_id(image);
}

/* Whether the rewrite's note has the hash of other bytes than the original's. Without a sound note, that is unknown. */
static bool is_of_other_bytes(const struct image *original, const struct image *rewrite)
{
    struct provenance provenance;
    struct sha256 noted;
    struct error *error = image_read_provenance(rewrite, &provenance);
    bool is_known = !error && provenance.original_sha256 && sha256_parse(provenance.original_sha256, &noted);
    error_destroy(error);
    provenance_deinit(&provenance);
    if (!is_known || image_is_rewritten(original))
        return false;
    const struct sha256 actual = sha256_of(original->file);
    return !sha256_equal(&noted, &actual);
}

static char *find_mismatch(const struct image *original, const struct image *other)
{
    if (!image_is_rewritten(other))
        return NULL;
    const struct build_id ids[] = {original_build_id(original), original_build_id(other)};
    if (!build_ids_equal(&ids[0], &ids[1]))
        return text_format("%s was made from another build than %s (build ID %s, not %s)", other->path, original->path,
                           build_id_format(&ids[1]).digits, build_id_format(&ids[0]).digits);
    if (is_of_other_bytes(original, other))
        return text_format("%s was made from a file with other bytes than %s, which may have been stripped or patched",
                           other->path, original->path);
    return NULL;
}

struct error *lineup_of_files(const char *original, const char *other, const struct listener *listener,
                              struct lineup *lineup)
{
    *lineup = (struct lineup){0};
    TRY(side_add_original(lineup_add_side(lineup, original), original));
    TRY(side_add_candidate(lineup_add_side(lineup, other), other));
    lineup->mismatch = find_mismatch(lineup->sides.items[0].files.items, lineup->sides.items[1].files.items);
    if (lineup->mismatch)
        listener->warn("%s; optimize %s again before you use it", lineup->mismatch, original);
    return NULL;
}

static struct error *add_bundle_file(const struct bundle *bundle, const struct bundle_file *file, struct lineup *lineup)
{
    TRY(side_add_original(&lineup->sides.items[0], file->path));
    if (image_is_rewritten(vector_last(&lineup->sides.items[0].files)))
        return error_create("%s: is optimized already, and its original is out of reach; compare outside any `graft "
                            "run`, and where the bundle was not copied over the originals",
                            file->path);
    char *optimized = bundle_optimized_path(bundle, file);
    struct error *error = side_add_candidate(&lineup->sides.items[1], optimized);
    free(optimized);
    return error;
}

static struct error *add_bundle(const struct bundle *bundle, const char *folder, const struct listener *listener,
                                struct lineup *lineup)
{
    TRY(bundle_check(bundle, ""));
    lineup_add_side(lineup, "the original");
    lineup_add_side(lineup, folder);
    vector_for_each (file, &bundle->files) {
        const struct file_status status = bundle_file_status(file, "");
        if (status.state == FILE_CURRENT)
            TRY(add_bundle_file(bundle, file, lineup));
        else
            listener->warn("%s is %s, so it is left out of the comparison", file->path,
                           status.is_unreadable ? "not readable" : file_state_name(status.state));
    }
    if (!lineup->sides.items[0].files.count)
        return error_create("%s: none of its files is current, so there is nothing to compare; run `graft refresh`",
                            folder);
    return NULL;
}

struct error *lineup_of_bundle(const char *folder, const struct listener *listener, struct lineup *lineup)
{
    *lineup = (struct lineup){0};
    struct bundle bundle;
    TRY(bundle_open(folder, &bundle));
    struct error *error = add_bundle(&bundle, folder, listener, lineup);
    bundle_close(&bundle);
    return error;
}

void lineup_deinit(struct lineup *lineup)
{
    vector_for_each (side, &lineup->sides) {
        vector_for_each (file, &side->files)
            image_close(file);
        vector_deinit(&side->files);
        free(side->name);
    }
    vector_deinit(&lineup->sides);
    free(lineup->mismatch);
}
