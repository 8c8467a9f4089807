/* Sets the loader's environment variables, and tells which programs heed them. */
#include "process/launch/loader.h"

#include "base/files/path.h"
#include "base/memory.h"
#include "process/launch/loaded_files.h"

#include <inttypes.h>
#include <string.h>

bool user_refuses_namespaces(void)
{
    const char *refusal = getenv(NO_NAMESPACES_VARIABLE);
    return refusal && *refusal;
}

bool escapes_loader(const struct image *image)
{
    const char *interpreter = image_interpreter(image);
    return interpreter ? !strstr(path_base_name(interpreter), "ld-linux") : is_static_program(image);
}

/* Puts the item first in a variable whose items are separated by colons. */
static bool prepend_to_variable(const char *name, const char *item)
{
    const char *others = getenv(name);
    char *list = text_format("%s%s%s", item, others ? ":" : "", others ? others : "");
    bool is_set = setenv(name, list, true) == 0;
    free(list);
    return is_set;
}

/* With an auditor, glibc sets aside the static TLS before it has seen the program's libraries. The tunable spares most
 * programs a second start; see runtime/audit/.
 *
 * The tunables must not be the last variable. Some versions of glibc move theirs to other memory, and a program that
 * sets its title may take all up to the end of the last one for its own. */
bool use_audit_library(const char *path, uint64_t static_tls_size)
{
    const uint64_t for_other_programs = 4096;
    char *tunable = text_format("glibc.rtld.optional_static_tls=%" PRIu64, static_tls_size + for_other_programs);
    bool is_set = prepend_to_variable("GLIBC_TUNABLES", tunable) && prepend_to_variable("LD_AUDIT", path);
    free(tunable);
    return is_set;
}
