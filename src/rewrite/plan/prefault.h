/* Decides whether a file gains from having its relocated data faulted in at once (runtime/huge_pages/prefault.c).
 *
 * A large C++ library has megabytes of vtables, and the loader writes to every page of them. Each first write is a page
 * fault that copies one small page, which costs a short command more than the writes themselves. */
#pragma once

#include "rewrite/program/program.h"

/* Whether the loader writes to nearly all of a RELRO segment of at least 2 MiB, and code can run before that. */
bool prefault_pays(const struct program *program);
