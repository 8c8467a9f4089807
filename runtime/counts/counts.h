#pragma once

#include "../runtime.h"

static inline struct counter_file_header *current_slot(void)
{
    return config_place(graft_config.memory + RUNTIME_COUNTER_FILE_OFFSET);
}

/* Called from helpers.S. */
void add_target(uint64_t key);
