/* Finds the saved profiles in a folder, and chooses those of one file; see the header. */
#include "jobs/optimize/profile_folders.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/bundle/bundle.h"
#include "jobs/read/recordings.h"
#include "rewrite/profile/saved/saved_profile.h"

#include <string.h>

enum kinship {
    UNRELATED,
    SAME_NAME,
    SAME_BUILD,
};

static bool holds_saved_profile(const char *path)
{
    struct span bytes = {0};
    if (file_is_regular(path))
        error_destroy(file_map(path, &bytes));
    bool is_saved = is_saved_profile(bytes);
    file_unmap(bytes);
    return is_saved;
}

/* Appends the saved profiles that lie in a folder or a bundle, and returns whether there were any. */
static bool list_saved_profiles(const char *given, text_vector *paths)
{
    if (folder_is_recording(given))
        return false;
    size_t before = paths->count;
    text_vector names = {0};
    char *folder = text_format("%s%s", given, is_bundle(given) ? "/" BUNDLE_PROFILES : "");
    error_destroy(folder_list(folder, &names));
    vector_for_each (name, &names) {
        char *path = text_format("%s/%s", folder, *name);
        if (holds_saved_profile(path))
            vector_push(paths, path);
        else
            free(path);
    }
    texts_deinit(&names);
    free(folder);
    return paths->count > before;
}

void list_profiles(const text_vector *given, text_vector *paths)
{
    vector_for_each (path, given)
        if (!list_saved_profiles(*path, paths))
            vector_push(paths, text_copy(*path));
}

static struct error *find_kinship(const struct image *image, const char *profile, enum kinship *kinship)
{
    struct span bytes;
    struct saved_profile saved;
    TRY(file_map(profile, &bytes));
    struct error *error = saved_profile_decode(bytes, &saved);
    const struct build_id id = image_build_id(image);
    char *real = realpath(image->path, NULL);
    bool has_same_name = !error && real && strcmp(path_base_name(saved.path), path_base_name(real)) == 0;
    *kinship = build_ids_equal(&saved.build_id, &id) ? SAME_BUILD : has_same_name ? SAME_NAME : UNRELATED;
    free(real);
    saved_profile_deinit(&saved);
    file_unmap(bytes);
    return error_about(profile, error);
}

/* Appends those of `candidates` that are closest to the file. */
static struct error *add_closest(const struct image *image, const text_vector *candidates, text_vector *paths)
{
    const size_t before = paths->count;
    enum kinship closest = SAME_NAME;
    vector_for_each (candidate, candidates) {
        enum kinship kinship = UNRELATED;
        TRY(find_kinship(image, *candidate, &kinship));
        while (kinship > closest && paths->count > before)
            free(paths->items[--paths->count]);
        if (kinship >= closest) {
            vector_push(paths, text_copy(*candidate));
            closest = kinship;
        }
    }
    return NULL;
}

struct error *list_profiles_of(const struct image *image, const text_vector *given, text_vector *paths)
{
    vector_for_each (path, given) {
        const size_t before = paths->count;
        text_vector candidates = {0};
        if (!list_saved_profiles(*path, &candidates))
            vector_push(paths, text_copy(*path));
        struct error *error = add_closest(image, &candidates, paths);
        texts_deinit(&candidates);
        TRY(error);
        if (paths->count == before)
            return error_create("%s: holds no profile of %s; name one of its profiles, with --allow-stale if the file "
                                "was renamed",
                                *path, image->path);
    }
    return NULL;
}
