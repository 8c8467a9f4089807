/* Reads and writes the list of installations, and finds saved originals; see the header. */
#include "jobs/bundle/installations.h"

#include "base/files/hash_cache.h"
#include "base/files/rooted.h"
#include "base/memory.h"
#include "jobs/bundle/stored_json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FORMAT "graft-installed"
#define REMEDY "restore it from a backup, or remove it and reinstall the packages that `dpkg --verify` names"

enum {
    VERSION = 1
};

static bool parse_installation(const json_t *object, struct installation *installation)
{
    if (!stored_to_texts(json_object_get(object, "names"), &installation->names) || !installation->names.count)
        return false;
    vector_for_each (name, &installation->names)
        if (!path_is_normal(*name))
            return false;
    return stored_to_text(json_object_get(object, "bundle"), &installation->bundle) &&
           stored_to_hash(json_object_get(object, "sha256"), &installation->original) &&
           stored_to_hash(json_object_get(object, "optimized_sha256"), &installation->optimized);
}

struct error *installations_parse(struct span bytes, installation_vector *installations)
{
    json_t *object;
    TRY(stored_parse(bytes, FORMAT, VERSION, REMEDY, &object));
    const json_t *files = json_object_get(object, "files");
    bool is_sound = json_is_array(files);
    for (size_t i = 0; is_sound && i < json_array_size(files); i++) {
        vector_push(installations, (struct installation){0});
        is_sound = parse_installation(json_array_get(files, i), vector_last(installations));
    }
    json_decref(object);
    return is_sound ? NULL : error_create("is damaged: its \"files\" are not valid; " REMEDY);
}

struct error *installations_read(const char *root, installation_vector *installations)
{
    char *path = root_resolve(root, INSTALLATIONS_LIST);
    if (!path)
        return errno == ENOENT ? NULL : error_from_errno("%s" INSTALLATIONS_LIST, root);
    byte_buffer bytes = {0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct error *error = descriptor < 0 ? error_from_errno("cannot read") : stored_read(descriptor, &bytes);
    error = error_about(path, error ? error : installations_parse(buffer_span(&bytes, 0), installations));
    if (descriptor >= 0)
        close(descriptor);
    vector_deinit(&bytes);
    free(path);
    return error;
}

struct error *installations_write(const char *root, const installation_vector *installations)
{
    char *folder = root_resolve(root, INSTALLATIONS_FOLDER);
    if (!folder)
        return error_from_errno("%s" INSTALLATIONS_FOLDER, root);
    json_t *files = json_array();
    vector_for_each (each, installations)
        json_array_append_new(files,
                              json_pack("{so so so so}", "names", stored_from_texts(&each->names), "bundle",
                                        stored_from_text(each->bundle), "sha256", stored_from_hash(&each->original),
                                        "optimized_sha256", stored_from_hash(&each->optimized)));
    char *path = text_format("%s%s", folder, strrchr(INSTALLATIONS_LIST, '/'));
    struct error *error =
        stored_write(path, json_pack("{ss si so}", "format", FORMAT, "version", VERSION, "files", files));
    free(path);
    free(folder);
    return error;
}

void installation_deinit(struct installation *installation)
{
    texts_deinit(&installation->names);
    free(installation->bundle);
}

void installations_deinit(installation_vector *installations)
{
    vector_for_each (installation, installations)
        installation_deinit(installation);
    vector_deinit(installations);
}

/* A list that cannot be read knows no original, which is the safe answer: the file then counts as stale. */
bool find_original_hash(const char *root, const struct sha256 *contents, struct sha256 *original)
{
    installation_vector installations = {0};
    struct error *error = installations_read(root, &installations);
    bool is_found = false;
    vector_for_each (installation, &installations) {
        if (!error && sha256_equal(&installation->optimized, contents)) {
            *original = installation->original;
            is_found = true;
        }
    }
    error_destroy(error);
    installations_deinit(&installations);
    return is_found;
}

struct error *find_saved_original(const char *root, const struct sha256 *original, char **saved)
{
    struct sha256_text name = sha256_format(original);
    struct sha256 found;
    char *path = text_format(INSTALLATIONS_ORIGINALS "/%s", name.digits);
    *saved = root_resolve(root, path);
    bool is_read = *saved && sha256_of_path_cached(*saved, &found);
    struct error *error = NULL;
    if (!is_read && errno != ENOENT)
        error = error_from_errno("cannot read its saved original, %s%s", root, path);
    else if (!is_read || !sha256_equal(&found, original))
        error = error_create("its saved original, %s%s, is %s; reinstall the file from its package", root, path,
                             is_read ? "damaged" : "missing");
    free(path);
    if (error) {
        free(*saved);
        *saved = NULL;
    }
    return error;
}

/* Anybody can make a var/lib/graft in a folder such as /tmp. So a list counts only if it belongs to root, to this user
 * or to the file's owner. */
static bool has_trusted_list(const char *root, const struct stat *file)
{
    struct stat list;
    char *path = root_resolve(root, INSTALLATIONS_LIST);
    bool is_trusted =
        path && stat(path, &list) == 0 && (list.st_uid == 0 || list.st_uid == geteuid() || list.st_uid == file->st_uid);
    free(path);
    return is_trusted;
}

struct error *find_original_of_installed(const char *path, char **saved)
{
    struct stat status;
    struct sha256 contents;
    struct sha256 original;
    struct error *error = NULL;
    char *root = stat(path, &status) == 0 ? realpath(path, NULL) : NULL;
    *saved = NULL;
    while (root && *root && !*saved && !error) {
        *strrchr(root, '/') = '\0';
        if (has_trusted_list(root, &status) && sha256_of_path_cached(path, &contents) &&
            find_original_hash(root, &contents, &original))
            error = find_saved_original(root, &original, saved);
    }
    free(root);
    return error_about(path, error);
}
