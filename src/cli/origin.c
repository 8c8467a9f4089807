/* Prints a rewritten file's origin header and provenance, and the identity of a saved profile. */
#include "cli/origin.h"

#include "binary/elf/origin.h"
#include "binary/elf/provenance.h"
#include "cli/shell.h"
#include "report/json.h"
#include "report/names.h"
#include "rewrite/profile/digest.h"
#include "rewrite/profile/saved/saved_profile.h"

#include <inttypes.h>
#include <stdio.h>

#define LABEL "%-19s"

/* Prints nothing if `value` is NULL. */
static void print_field(const char *label, const char *value)
{
    if (!value)
        return;
    char *shown = printable(value);
    printf(LABEL " %s\n", label, shown);
    free(shown);
}

static void print_heading(const char *path, const char *predicate)
{
    char *shown = printable(path);
    printf("%s %s.\n", shown, predicate);
    free(shown);
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

static void print_origin_json(const struct image *image, const struct origin_header *header,
                              const struct provenance *provenance)
{
    const struct build_id id = image_build_id(image);
    json_t *options = provenance->version ? json_array() : json_null();
    vector_for_each (option, &provenance->options)
        json_array_append_new(options, json_text(*option));
    json_print(json_pack("{sb so so so so ss so ss so}", "rewritten", true, "graft_version",
                         text_or_null(provenance->version), "command", text_or_null(provenance->command), "options",
                         options, "original_sha256", text_or_null(provenance->original_sha256), "original_build_id",
                         build_id_format(&header->original_id).digits, "profile_sha256",
                         text_or_null(provenance->profile_sha256), "build_id", build_id_format(&id).digits,
                         "new_code_bytes", json_count(header->code_size)));
}

static void print_origin_text(const struct image *image, const struct origin_header *header,
                              const struct provenance *provenance)
{
    const struct build_id id = image_build_id(image);
    print_heading(image->path, "was rewritten by Graft");
    print_field("Graft's version", provenance->version);
    print_field("command", provenance->command);
    if (provenance->version) {
        printf(LABEL "%s", "options", provenance->options.count ? "" : " none");
        vector_for_each (option, &provenance->options)
            print_shell_word(*option);
        putchar('\n');
    }
    print_field("original's SHA-256", provenance->original_sha256);
    print_field("original's build ID", build_id_format(&header->original_id).digits);
    print_field("profile's SHA-256", provenance->profile_sha256);
    print_field("own build ID", build_id_format(&id).digits);
    printf(LABEL " %" PRIu64 " bytes at %#" PRIx64 "\n", "new code", header->code_size, header->code_address);
    if (!provenance->version)
        puts("It has no note of Graft's version, the options and the hashes; to get one, rewrite the original again.");
}

struct error *print_origin(const struct image *image, bool as_json)
{
    struct origin_header header;
    origin_range_vector ranges = {0};
    struct provenance provenance = {0};
    struct error *error = image_read_origin(image, &header, &ranges);
    if (!error)
        error = image_read_provenance(image, &provenance);
    if (!error)
        (as_json ? print_origin_json : print_origin_text)(image, &header, &provenance);
    provenance_deinit(&provenance);
    vector_deinit(&ranges);
    return error;
}

static void print_profile_identity(const char *path, const struct saved_profile *saved, bool as_json)
{
    const struct sha256 hash = profile_digest(&saved->profile);
    if (as_json) {
        json_print(json_pack("{so ss ss so}", "original", json_text(saved->path), "original_build_id",
                             build_id_format(&saved->build_id).digits, "profile_sha256", sha256_format(&hash).digits,
                             "instructions", json_count(saved->profile.instructions)));
        return;
    }
    print_heading(path, "is a saved profile");
    print_field("original", saved->path);
    print_field("original's build ID", build_id_format(&saved->build_id).digits);
    print_field("profile's SHA-256", sha256_format(&hash).digits);
    printf(LABEL " %" PRIu64 "\n", "instructions", saved->profile.instructions);
}

struct error *print_saved_profile(const char *path, struct span file, bool as_json)
{
    struct saved_profile saved;
    struct error *error = saved_profile_decode(file, &saved);
    if (!error)
        print_profile_identity(path, &saved, as_json);
    saved_profile_deinit(&saved);
    return error_about(path, error);
}
