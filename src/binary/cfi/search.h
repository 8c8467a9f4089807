/* Freestanding. */
#pragma once

#include "base/cursor.h"

/* Looks through raw bytes for an .eh_frame that nothing points to. Returns its address, or zero. */
uint64_t cfi_search_section(struct span bytes);
