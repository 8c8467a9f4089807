#include "binary/elf/interpreter.h"

enum {
    LARGEST_INTERPRETER_BSS = 16 << 20 /* musl's has 11 KiB */
};

/* The kernel enters an interpreter first, so nobody could load libraries or set up thread-local storage for it. */
bool image_may_be_interpreter(const struct image *image)
{
    const Elf64_Phdr *last = image_last_load(image);
    return image_is_position_independent(image) && image->header.e_entry && !image_segment(image, PT_INTERP) &&
           !image_segment(image, PT_TLS) && !image_dynamic_value(image, DT_NEEDED) &&
           last->p_memsz - last->p_filesz <= LARGEST_INTERPRETER_BSS;
}
