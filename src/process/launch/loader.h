/* What both kinds of stand-in need in order to work through the loader, with a library from runtime/audit. */
#pragma once

#include "binary/elf/image.h"

/* If this is set and not empty, Graft uses the loader even where it could use a namespace. */
#define NO_NAMESPACES_VARIABLE "GRAFT_NO_NAMESPACES"

bool user_refuses_namespaces(void);

/* Whether the file is a program that no loader which knows LD_AUDIT starts: a static one, or one of musl's. */
bool escapes_loader(const struct image *image);

/* Sets the environment so that the loader uses the LD_AUDIT library at this path, before any others. It leaves room for
 * `static_tls_size` bytes of the libraries' TLS. Another variable must be added afterwards. */
bool use_audit_library(const char *path, uint64_t static_tls_size);
