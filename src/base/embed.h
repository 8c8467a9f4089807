/* Embeds files in the program at build time, with the assembler's .incbin. */
#pragma once

#include "base/cursor.h"

/* Builds the file at `path` into the program, and defines `static struct span name(void)` to give its bytes. */
#define EMBED_FILE(name, path)                                                                                         \
    __asm__(".pushsection .rodata\n.balign 16\n" #name "_start: .incbin \"" path "\"\n" #name "_end:\n.popsection");   \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden")));                                         \
    extern const uint8_t name##_end[] __attribute__((visibility("hidden")));                                           \
    static struct span name(void)                                                                                      \
    {                                                                                                                  \
        return (struct span){name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start, 0};                        \
    }
