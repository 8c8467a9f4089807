/* MiniDebugInfo: the section .gnu_debugdata, which Fedora and its kin leave in stripped files. It holds a small ELF
 * file, compressed with xz, with the symbols of the functions that are not exported. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/symbols.h"

/* A zeroed one is closed. */
struct mini_debug {
    byte_buffer bytes;
    struct image image;
};

/* Appends the symbols of the image's MiniDebugInfo, if it has any that can be read, and sorts all again. Their names
 * are valid until mini_debug_close. */
void mini_debug_add_symbols(const struct image *image, struct mini_debug *mini, symbol_vector *symbols);
void mini_debug_close(struct mini_debug *mini);
