/* Fuzzes the readers of a bundle's manifest, of the options that it keeps, and of a system's list of installations. */
#include "fuzz.h"
#include "jobs/bundle/installations.h"
#include "jobs/bundle/manifest.h"
#include "jobs/optimize/kept_options.h"

#include <string.h>

/* Regular expressions are left out, since glibc takes any amount of memory to compile some. */
static void read_options(const text_vector *words)
{
    struct selection selection = {0};
    struct optimizer_settings settings;
    vector_for_each (word, words)
        if (strpbrk(*word, "{+*\\"))
            return;
    succeeds(settings_from_words(words, &selection, &settings));
    selection_deinit(&selection);
}

static void require_safe_path(const char *path)
{
    require(path[0] == '/' && !strstr(path, "/../") && strcmp(strrchr(path, '/'), "/..") != 0, "no path escapes");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct bundle bundle = {0};
    if (succeeds(manifest_parse((struct span){bytes, size}, &bundle))) {
        vector_for_each (file, &bundle.files) {
            require_safe_path(file->path);
            require(!strchr(file->profile, '/'), "a profile lies in profiles/");
        }
        read_options(&bundle.options);
    }
    bundle_close(&bundle);

    installation_vector installations = {0};
    if (succeeds(installations_parse((struct span){bytes, size}, &installations)))
        vector_for_each (installation, &installations)
            vector_for_each (name, &installation->names)
                require_safe_path(*name);
    installations_deinit(&installations);
    return 0;
}
