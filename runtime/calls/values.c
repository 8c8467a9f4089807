/* Writes value records, by the fast path or the slow one; values.h tells when. Both are made of the same small
 * functions, which are inlined into the fast path so that it needs little of the program's stack. */
#include "values.h"

#include "unwind/readable.h"

enum {
    MAX_BUFFER_BYTES = 64
};

/* A record that is being written. */
struct record {
    struct stream *stream;
    const struct pushed_values *pushed;
    uint64_t *place; /* of its next word, on the fast path; NULL once that has failed */
    uint64_t last;   /* the value before the present one */
    uint32_t count;  /* of its words so far */
    bool is_slow;
    bool has_failed; /* on the slow path */
};

/* No other thread writes to the buffer, so the swap needs no lock prefix. */
static inline bool take_word(uint64_t *place, uint64_t word)
{
    uint64_t found = 0;
    __asm__ volatile("cmpxchg %2, %1" : "+a"(found), "+m"(*place) : "r"(word) : "cc", "memory");
    return !found;
}

static inline void put_word(struct record *record, enum value_control_type type, uint64_t contents)
{
    struct stream *stream = record->stream;
    uint64_t word = value_control_word(type, contents);
    record->count++;
    if (record->is_slow)
        record->has_failed = record->has_failed || !append_word(stream, word);
    else if (record->place == stream->cursor && record->place && record->place < stream->limit &&
             take_word(record->place, word))
        stream->cursor = ++record->place;
    else
        record->place = NULL;
}

static inline void put_number(struct record *record, enum value_type type, uint64_t number)
{
    if (widen_value(number) != number)
        put_word(record, CONTROL_VALUE_BYTES, number >> VALUE_NUMBER_BITS);
    put_word(record, CONTROL_VALUE, (uint64_t)type << VALUE_NUMBER_BITS | number % (UINT64_C(1) << VALUE_NUMBER_BITS));
}

static inline void put_string(struct record *record, const uint8_t *bytes, uint64_t length, bool is_cut)
{
    for (uint64_t start = 0; start < length; start += VALUE_WORD_BYTES) {
        uint64_t piece = 0;
        for (uint64_t i = min_u64(start + VALUE_WORD_BYTES, length); i-- > start;)
            piece = piece << 8 | bytes[i];
        put_word(record, CONTROL_VALUE_BYTES, piece);
    }
    put_number(record, is_cut ? VALUE_CUT_STRING : VALUE_STRING, length);
}

static inline void close_record(struct record *record)
{
    uint32_t tag = (uint32_t)record->pushed->probe % PROBE_CHECKS_THREAD + module_gate()->first_function;
    put_word(record, CONTROL_VALUES, (uint64_t)record->count << VALUES_TAG_BITS | tag);
}

/* The runtime never changes a vector register, so they still hold the program's values. */
static inline uint64_t vector_register(uint32_t number)
{
    uint64_t bits = 0;
    __asm__ volatile(".irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "cmp $\\number, %1; jne 1f; movq %%xmm\\number, %0; 1:\n"
                     ".endr"
                     : "+r"(bits)
                     : "r"(number)
                     : "cc");
    return bits;
}

static inline const uint64_t *stack_argument(const struct record *record, const struct value_source *source)
{
    return (const uint64_t *)((uint64_t)(record->pushed + 1) + (uint32_t)source->number);
}

/* A stream that has just been replaced knows no errno. */
static inline uint32_t read_errno(const struct stream *stream)
{
    const int32_t *word = stream->errno_word;
    return word ? (uint32_t)*word : 0;
}

static inline uint64_t fetch(const struct record *record, const struct value_source *source)
{
    uint64_t bits = (uint64_t)(int64_t)source->number;
    if (source->place >= PLACE_VECTOR)
        bits = vector_register(source->place - (uint32_t)PLACE_VECTOR);
    else if (source->place >= PLACE_INTEGER)
        bits = record->pushed->registers[source->place - PLACE_INTEGER];
    else if (source->place == PLACE_ERRNO)
        bits = read_errno(record->stream);
    else if (source->place == PLACE_STACK)
        bits = *stack_argument(record, source);
    uint32_t unused = (64 - 8U * source->size) % 64;
    bool is_signed = source->type == VALUE_SIGNED || source->type == VALUE_CHARACTER;
    return is_signed ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
}

static inline bool is_wanted(const struct record *record, const struct value_source *source)
{
    if (source->reading == READ_AFTER_MINUS_ONE)
        return record->last == UINT64_MAX;
    if (source->reading == READ_AFTER_ZERO)
        return !record->last;
    return source->reading != READ_AFTER_CREATING || (record->last & (O_CREAT | __O_TMPFILE));
}

/* How many bytes the pointer stands for, if no terminator comes first. */
static inline uint64_t extent_of(const struct record *record, const struct value_source *source)
{
    const uint64_t *registers = record->pushed->registers;
    if (source->reading == READ_BUFFER)
        return registers[source->place - PLACE_INTEGER + 1];
    if (source->reading == READ_ITEMS)
        return registers[source->place - PLACE_INTEGER + 1] * registers[source->place - PLACE_INTEGER + 2];
    if (source->reading == READ_COUNTED_STRING)
        return record->last;
    return source->reading == READ_STRING_START ? source->limit : UINT64_MAX;
}

static inline bool is_buffer(const struct value_source *source)
{
    return source->reading == READ_BUFFER || source->reading == READ_ITEMS;
}

/* How many bytes to look at: one more than is kept of a string, since that may be its terminator. */
static inline uint64_t bytes_to_see(const struct record *record, const struct value_source *source)
{
    return min_u64(extent_of(record, source), is_buffer(source) ? MAX_BUFFER_BYTES : MAX_STRING_BYTES + 1);
}

static inline uint64_t length_within(const struct value_source *source, const uint8_t *bytes, uint64_t size)
{
    uint64_t length = is_buffer(source) ? size : 0;
    while (length < size && bytes[length])
        length++;
    return length;
}

/* Puts what a pointer points to, of which `size` bytes can be read at `bytes`. Returns whether that is all of it. */
static inline bool put_pointee(struct record *record, const struct value_source *source, const uint8_t *bytes,
                               uint64_t size)
{
    uint64_t length = length_within(source, bytes, size);
    bool is_whole = length <= MAX_STRING_BYTES && (length < size || length == extent_of(record, source));
    put_string(record, bytes, min_u64(length, MAX_STRING_BYTES), !is_whole);
    return is_whole;
}

/* As page_is_readable, with a breadcrumb in case a filter that the runtime has not seen kills for the question. */
static inline bool ask_for_page(uint64_t address)
{
    struct gate_page *gate = module_gate();
    uint16_t *breadcrumb = gate->breadcrumb ? gate->breadcrumb : &gate->unseen_breadcrumb;
    *breadcrumb = __NR_rt_sigprocmask + 1;
    bool is_readable = page_is_readable(address);
    *breadcrumb = 0;
    return is_readable;
}

/* How many of the bytes to see can be read. The second page is asked for only if the string reaches it. */
static inline uint64_t readable_size(const struct record *record, const struct value_source *source, uint64_t address)
{
    if (address < PAGE_BYTES || process_hub()->filters.forbids_slow_path || !ask_for_page(address))
        return 0;
    uint64_t size = bytes_to_see(record, source);
    uint64_t rest = PAGE_BYTES - address % PAGE_BYTES;
    if (size <= rest || length_within(source, (const uint8_t *)address, rest) < rest)
        return min_u64(size, rest);
    return ask_for_page(address + rest) ? size : rest;
}

static inline const struct value_list *list_of(const struct pushed_values *pushed)
{
    static const struct value_list nothing;
    const struct prototype_table *table = module_prototypes();
    uint32_t probe = (uint32_t)pushed->probe;
    bool is_exit = probe % PROBE_CHECKS_THREAD >> PROBE_KIND_SHIFT == EVENT_EXIT;
    uint32_t offset = table ? table->lists[probe % (1 << PROBE_KIND_SHIFT)][is_exit] : 0;
    if (!offset)
        return NULL;
    return probe & PROBE_HAS_NO_RESULT ? &nothing : (const struct value_list *)((const char *)table + offset);
}

static inline bool needs_slow_path(const struct value_list *list, const struct thread *thread)
{
    const struct hub *hub = process_hub();
    if (list->has_errno && !thread->stream.errno_word)
        return true;
    return list->follows_pointers && !hub->filters.forbids_slow_path &&
           (list->has_format || hub->thread_count > 1 || hub->filters.size);
}

/* This is apart from its caller, which ends by jumping here, so that their needs for stack do not add up. */
__attribute__((flatten, noinline)) static bool put_values(struct stream *stream, const struct pushed_values *pushed,
                                                          const struct value_list *list)
{
    struct record record = {stream, pushed, stream->cursor};
    for (const struct value_source *source = list->sources; source < list->sources + list->count; source++) {
        if (!is_wanted(&record, source))
            continue;
        uint64_t value = fetch(&record, source);
        uint64_t size = source->reading >= READ_STRING ? readable_size(&record, source, value) : 0;
        if (size)
            put_pointee(&record, source, (const uint8_t *)value, size);
        else
            put_number(&record, source->type, value);
        record.last = value;
    }
    close_record(&record);
    return record.place;
}

bool record_values(const struct pushed_values *pushed)
{
    const struct value_list *list = list_of(pushed);
    if (!list)
        return true;
    struct thread *thread = module_gate()->threads && !(pushed->probe & PROBE_CHECKS_THREAD) ? thread_by_base() : NULL;
    return thread && !needs_slow_path(list, thread) ? put_values(&thread->stream, pushed, list) : false;
}

/* A format may claim more arguments than the stack holds. */
static bool can_fetch(const struct record *record, const struct value_source *source)
{
    uint64_t address = (uint64_t)stack_argument(record, source);
    return source->place != PLACE_STACK || address / PAGE_BYTES == (uint64_t)&record->pushed->probe / PAGE_BYTES ||
           can_peek(address);
}

static void put_values_slowly(struct record *record, const struct thread *thread, const struct value_source *sources,
                              uint32_t count)
{
    for (const struct value_source *source = sources; source < sources + count && can_fetch(record, source); source++) {
        if (!is_wanted(record, source))
            continue;
        uint8_t bytes[MAX_STRING_BYTES + 2];
        uint64_t value = fetch(record, source);
        uint64_t size = source->reading >= READ_STRING ? peek(thread, value, bytes_to_see(record, source), bytes) : 0;
        bool is_whole = size && put_pointee(record, source, bytes, size);
        if (!size)
            put_number(record, source->type, value);
        record->last = value;
        if (source->reading == READ_FORMAT) {
            struct value_source more[MAX_ARGUMENTS];
            bytes[size] = '\0';
            put_values_slowly(record, thread, more,
                              list_format_arguments((const char *)bytes, !is_whole, source->place, more));
        }
    }
}

void record_values_slowly(const struct pushed_values *pushed)
{
    start_recording();
    struct thread *thread = module_state()->control.stage == STAGE_RECORDING ? lock_own_thread() : NULL;
    if (!thread)
        return;
    const struct value_list *list = list_of(pushed);
    struct record record = {&thread->stream, pushed, .is_slow = true, .has_failed = thread->stream.dropped};
    if (list->has_errno && !thread->stream.errno_word)
        thread->stream.errno_word = find_errno(thread);
    put_values_slowly(&record, thread, list->sources, list->count);
    close_record(&record);
    append_pause_for_room(&thread->stream);
    release_lock(&thread->lock);
}

bool values_would_be_lost(void)
{
    if (module_state()->control.stage == STAGE_OFF)
        return true;
    const struct thread *thread = module_gate()->threads ? thread_by_base() : NULL;
    return thread && thread->stream.dropped;
}
