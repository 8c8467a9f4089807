/* Makes the records of type RECORD_DATA; data_format.h describes them. Private to this folder. */
#pragma once

#include "recording/memory/records.h"

/* Makes room for consecutive records in the output's batch. It is in records.c. */
struct trace_record *add_records(struct record_output *output, size_t count);

/* These do nothing unless the sink wants data. They take the entry's values from the decoder. */

/* `run` is the event's, in the decoder's present module. */
void put_allocator_event(struct trace_decoder *decoder, const struct trace_run *run, uint32_t value_count);

/* Call it once a marker has been applied, with the count of modules and the FS base that the decoder had before. */
void put_data_notices(struct trace_decoder *decoder, uint32_t marker, size_t known_modules, uint64_t known_fs_base);
