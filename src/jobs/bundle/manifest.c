/* Parses and writes bundle.json. Root writes to the paths that a manifest names, so parsing is strict about them. */
#include "jobs/bundle/manifest.h"

#include "base/files/rooted.h"
#include "base/memory.h"
#include "jobs/bundle/stored_json.h"

#include <inttypes.h>
#include <string.h>

#define FORMAT "graft-bundle"

enum {
    VERSION = 1,
    MAX_FILES = 10000,
};

static bool is_plain_name(const char *name)
{
    return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static uint64_t parse_stamp(const json_t *value)
{
    return json_is_string(value) ? strtoull(json_string_value(value), NULL, 16) : 0;
}

/* Returns the key that is absent or wrong, or NULL. */
static const char *parse_file(const json_t *object, struct bundle_file *file)
{
    const json_t *soname = json_object_get(object, "soname");
    const json_t *share = json_object_get(object, "share");
    file->share = json_number_value(share);
    file->stamp = parse_stamp(json_object_get(object, "stamp"));
    file->optimized_stamp = parse_stamp(json_object_get(object, "optimized_stamp"));
    if (!stored_to_text(json_object_get(object, "path"), &file->path) || !path_is_normal(file->path))
        return "path";
    if (!stored_to_text(json_object_get(object, "build_id"), &file->build_id) ||
        file->build_id[strspn(file->build_id, "0123456789abcdef")])
        return "build_id";
    if (soname && !stored_to_text(soname, &file->soname))
        return "soname";
    if (!stored_to_text(json_object_get(object, "profile"), &file->profile) || !is_plain_name(file->profile))
        return "profile";
    if (!stored_to_hash(json_object_get(object, "sha256"), &file->original))
        return "sha256";
    if (!stored_to_hash(json_object_get(object, "optimized_sha256"), &file->optimized))
        return "optimized_sha256";
    if (!stored_to_hash(json_object_get(object, "profile_sha256"), &file->profile_hash))
        return "profile_sha256";
    return json_is_number(share) && file->share >= 0 && file->share <= 1 ? NULL : "share";
}

static struct error *parse_object(const json_t *object, struct bundle *bundle)
{
    const json_t *files = json_object_get(object, "files");
    if (!stored_to_text(json_object_get(object, "graft_version"), &bundle->graft_version) ||
        !stored_to_texts(json_object_get(object, "options"), &bundle->options) || !json_is_array(files) ||
        json_array_size(files) > MAX_FILES)
        return error_create("is damaged: it has no valid \"graft_version\", \"options\" or \"files\"; " BUNDLE_REMEDY);
    for (size_t i = 0; i < json_array_size(files); i++) {
        vector_push(&bundle->files, (struct bundle_file){0});
        struct bundle_file *file = vector_last(&bundle->files);
        const char *wrong_key = parse_file(json_array_get(files, i), file);
        if (wrong_key)
            return error_create("is damaged: file %zu has no valid \"%s\"; " BUNDLE_REMEDY, i + 1, wrong_key);
        if (bundle_find(bundle, file->path) != file)
            return error_create("is damaged: it names %s twice; " BUNDLE_REMEDY, file->path);
    }
    return NULL;
}

struct error *manifest_parse(struct span bytes, struct bundle *bundle)
{
    json_t *object;
    TRY(stored_parse(bytes, FORMAT, VERSION, BUNDLE_REMEDY, &object));
    struct error *error = parse_object(object, bundle);
    json_decref(object);
    return error;
}

static json_t *format_file(const struct bundle_file *file)
{
    return json_pack("{so ss so* so so sf so so so so}", "path", stored_from_text(file->path), "build_id",
                     file->build_id, "soname", file->soname ? stored_from_text(file->soname) : NULL, "sha256",
                     stored_from_hash(&file->original), "optimized_sha256", stored_from_hash(&file->optimized), "share",
                     file->share, "profile", stored_from_text(file->profile), "profile_sha256",
                     stored_from_hash(&file->profile_hash), "stamp", json_sprintf("%016" PRIx64, file->stamp),
                     "optimized_stamp", json_sprintf("%016" PRIx64, file->optimized_stamp));
}

struct error *manifest_write(const struct bundle *bundle)
{
    json_t *files = json_array();
    vector_for_each (file, &bundle->files)
        json_array_append_new(files, format_file(file));
    char *path = text_format("%s/" BUNDLE_MANIFEST, bundle->folder);
    struct error *error = stored_write(path, json_pack("{ss si ss so so}", "format", FORMAT, "version", VERSION,
                                                       "graft_version", bundle->graft_version, "options",
                                                       stored_from_texts(&bundle->options), "files", files));
    free(path);
    return error;
}
