/* Disassembles one instruction to text, for reports. Any thread may call it. */
#pragma once

#include "base/cursor.h"

struct x86_text {
    char letters[160];
};

/* The instruction at `address` in AT&T syntax, as it would read at `shown_address`; "(bad)" if there is none. */
struct x86_text x86_format(struct span code, uint64_t address, uint64_t shown_address);
