/* What a program interpreter, such as ld.so, must look like to Linux before 6.7.
 *
 * Those kernels give an interpreter one .bss: from the highest address that the file fills to the highest in memory.
 * They ignore zeroed data in any earlier segment. They also clear the rest of the file's last page, and fail if that
 * is read-only. So in a file that may be an interpreter, the old .bss becomes zeros in the file, the runtime's memory
 * comes last, and a read-only last segment ends on a page boundary. */
#pragma once

#include "binary/elf/image.h"

/* Whether the file could serve as an interpreter. Nothing marks a file as one, so this errs towards yes. */
bool image_may_be_interpreter(const struct image *image);
