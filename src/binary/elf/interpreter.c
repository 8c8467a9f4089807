/* Recognizes the files that could serve as a program interpreter. */
#include "binary/elf/interpreter.h"

enum {
    LARGEST_INTERPRETER_BSS = 16 << 20 /* musl's has 11 KiB */
};

/* An interpreter runs before any other code, so it cannot depend on libraries or on thread-local storage. */
bool image_may_be_interpreter(const struct image *image)
{
    const Elf64_Phdr *last = image_last_load(image);
    return image_is_position_independent(image) && image->header.e_entry && !image_segment(image, PT_INTERP) &&
           !image_segment(image, PT_TLS) && !image_dynamic_value(image, DT_NEEDED) &&
           last->p_memsz - last->p_filesz <= LARGEST_INTERPRETER_BSS;
}
