/* Walks a stack, and keeps the cache of rules. step_while_cached takes as many frames as it can; step takes one frame
 * of any kind, and fills the cache. */
#include "base/numbers.h"
#include "unwind/rule.h"

enum {
    KIND_BITS = RULE_TAG_SHIFT - RULE_KIND_SHIFT,
    ADDRESS_BITS = 47,
    QUICK_REGISTERS = 1 << CFI_STACK_POINTER | 1 << UNWIND_FRAME_POINTER | 1 << CFI_RETURN_ADDRESS,
    MAX_DESCENTS = 16, /* steps that do not raise the stack pointer, as from one stack to another */
};

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

/* The state of one attempt at a walk. */
struct walker {
    struct unwind_walk *walk;
    struct unwind_registers registers; /* of the last frame stored */
    uint32_t identity;                 /* of the last module met; zero for the permanent ones */
    uint32_t earlier_identity;         /* of the unloadable module met before that */
    uint32_t descents;
    bool is_exact;            /* the last frame was interrupted, so its address is no return address */
    bool keeps_all_registers; /* the second attempt, with full steps only */
};

static bool open_window(struct unwind_walk *walk, uint64_t address)
{
    return (address >= walk->window.start && address < walk->window.end) ||
           walk->space->open_window(walk->space, address, &walk->window);
}

bool unwind_read(struct unwind_walk *walk, uint64_t address, size_t size, uint64_t *value)
{
    if (!open_window(walk, address))
        return false;
    if (walk->window.end - address >= sizeof *value && size == sizeof *value) {
        *value = *(const loose_word *)(address + walk->window.shift);
        return true;
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < size; i++) {
        if (!open_window(walk, address + i))
            return false;
        bytes |= (uint64_t) * (const uint8_t *)(address + i + walk->window.shift) << 8 * i;
    }
    *value = bytes;
    return true;
}

void unwind_registers_from_context(const uint64_t *saved, struct unwind_registers *registers)
{
    static const uint8_t places[UNWIND_REGISTERS] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};
    for (size_t number = 0; number < UNWIND_REGISTERS; number++)
        registers->values[number] = saved[places[number]];
    registers->known = UNWIND_ALL_KNOWN;
}

static uint64_t key_of(const struct walker *walker)
{
    return walker->registers.values[CFI_RETURN_ADDRESS] + walker->is_exact;
}

static uint64_t tag_of(uint64_t key, uint32_t identity)
{
    return key >> UNWIND_NEAR_BITS ^ identity;
}

static uint64_t *place_of(struct unwind_cache *cache, uint64_t key, size_t way)
{
    return way ? &cache->far[key % COUNT_OF(cache->far)][way - 1] : &cache->near[key % COUNT_OF(cache->near)];
}

static uint64_t load_word(struct unwind_cache *cache, uint64_t key, size_t way)
{
    return __atomic_load_n(place_of(cache, key, way), __ATOMIC_RELAXED);
}

/* Selects a pointer with cmov. The compiler might use a branch, which could not be predicted here. */
static const loose_word *choose(uint64_t condition, const loose_word *if_set, const loose_word *otherwise)
{
    __asm__("test %2, %2; cmovnz %1, %0" : "+r"(otherwise) : "r"(if_set), "r"(condition) : "cc");
    return otherwise;
}

/* Hides a value from the optimizer. Once a predicted size is found equal to the rule's, the compiler could otherwise
 * use the rule's, which arrives later from memory. */
static uint64_t opaque(uint64_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* Loads the low 16 bits of words[index] in one instruction, so that no arithmetic lengthens the hot loop's chain. */
static uint64_t load_low_bits(uint64_t words, uint64_t index)
{
    uint64_t bits;
    __asm__ volatile("movzwl (%1, %2, 8), %k0" : "=r"(bits) : "r"(words), "r"(index));
    return bits;
}

/* The hot loop: takes quick steps until a rule is not in its set's first two ways, or the window or the output ends. It
 * works with this process's addresses, and reads the frame pointer only where a rule needs it.
 *
 * Its speed is bound by the chain of dependent loads from one return address to the next. So only the predicted frame
 * size is on that chain, and the processor runs ahead while the rule itself is fetched and checked. */
static void step_while_cached(struct walker *walker)
{
    struct unwind_walk *walk = walker->walk;
    uint64_t *values = walker->registers.values;
    struct unwind_cache *cache = walk->space->cache;
    const uint64_t shift = walk->window.shift;
    const uint64_t limit = walk->window.end + shift;
    const uint32_t identity = walker->identity;
    const loose_word *frame_pointer = &values[UNWIND_FRAME_POINTER];
    uint64_t *frame = walk->frames + walk->count;
    uint64_t *const end = walk->frames + walk->capacity;
    uint64_t stack = values[CFI_STACK_POINTER] + shift;
    uint64_t key = key_of(walker);
    uint64_t low_bits = (uint16_t)key;
    for (; frame < end; frame++) {
        uint64_t size = __atomic_load_n(&cache->likely_sizes[low_bits], __ATOMIC_RELAXED);
        uint64_t expected = tag_of(key, identity) << KIND_BITS | RULE_FROM_STACK_POINTER;
        uint64_t rule = load_word(cache, key, 0);
        uint64_t base = stack;
        if (__builtin_expect(rule >> RULE_KIND_SHIFT != expected || opaque(size) != (uint16_t)rule, false)) {
            rule = (rule >> RULE_KIND_SHIFT ^ expected) > 1 ? load_word(cache, key, 1) : rule;
            uint64_t uses_frame_pointer = rule >> RULE_KIND_SHIFT ^ expected;
            size = (uint16_t)rule;
            base = uses_frame_pointer ? *frame_pointer + shift : stack;
            if (uses_frame_pointer > 1 || base < stack || base > limit)
                break;
        }
        const loose_word *cfa = (const loose_word *)base + size;
        if ((uint64_t)cfa > limit)
            break;
        low_bits = load_low_bits(base - 8, size);
        *frame = key = cfa[-1];
        uint64_t rbp_depth = rule >> RULE_RBP_SHIFT & RULE_MAX_RBP_DEPTH;
        frame_pointer = choose(rbp_depth, cfa - rbp_depth, frame_pointer);
        stack = (uint64_t)cfa;
    }
    if (frame == walk->frames + walk->count)
        return;
    walk->count = (size_t)(frame - walk->frames);
    values[UNWIND_FRAME_POINTER] = *frame_pointer;
    values[CFI_STACK_POINTER] = stack - shift;
    values[CFI_RETURN_ADDRESS] = key;
    walker->registers.known = QUICK_REGISTERS;
    walker->is_exact = false;
}

/* Looks up a rule in all ways of its set, and returns zero if it is not there. A hit makes `identity` the current
 * one. */
static uint32_t cached_rule(struct walker *walker, uint64_t key, uint32_t identity)
{
    for (size_t way = 0; way < UNWIND_CACHE_WAYS; way++) {
        uint64_t word = load_word(walker->walk->space->cache, key, way);
        if (!word)
            break;
        if (word >> RULE_TAG_SHIFT != tag_of(key, identity))
            continue;
        if (walker->identity && walker->identity != identity)
            walker->earlier_identity = walker->identity;
        walker->identity = identity;
        return word % (1 << RULE_TAG_SHIFT);
    }
    return 0;
}

/* Stores a rule in the first free way. A full set loses a random way, so that rules of unloaded code do not stay for
 * good. */
static void cache_rule(struct unwind_walk *walk, uint64_t key, uint32_t identity, uint32_t rule)
{
    struct unwind_cache *cache = walk->space->cache;
    uint64_t word = tag_of(key, identity) << RULE_TAG_SHIFT | rule;
    uint64_t hash = word;
    size_t way = 0;
    for (uint64_t other; way < UNWIND_CACHE_WAYS && (other = load_word(cache, key, way)); way++)
        hash = random_next(&hash) ^ other;
    walk->evictions += way == UNWIND_CACHE_WAYS;
    way = way == UNWIND_CACHE_WAYS ? random_next(&hash) % UNWIND_CACHE_WAYS : way;
    if (!way && rule >> RULE_KIND_SHIFT == RULE_FROM_STACK_POINTER)
        __atomic_store_n(&cache->likely_sizes[(uint16_t)key], (uint8_t)rule, __ATOMIC_RELAXED);
    if (!(key >> ADDRESS_BITS))
        __atomic_store_n(place_of(cache, key, way), word, __ATOMIC_RELAXED);
}

/* Handles a cache miss. It is not inlined, so that its large locals are on the stack only while it runs. */
__attribute__((noinline)) static uint32_t read_rule(struct walker *walker, uint64_t key, uint32_t identity)
{
    struct unwind_walk *walk = walker->walk;
    struct unwind_module module;
    struct found_row found;
    walk->misses++;
    if (!walk->space->describe_module(walk->space, key - 1, &module))
        return rule_of_kind(RULE_GUESS);
    uint32_t rule = find_row(&module, key - 1, &found) ? rule_of_row(&found) : rule_of_kind(RULE_GUESS);
    if (module.is_permanent || identity)
        cache_rule(walk, key, module.is_permanent ? 0 : identity, rule);
    return rule;
}

/* Finds the current frame's rule. Identifying a module is slow, so the identities met recently are tried first. */
static uint32_t find_rule(struct walker *walker)
{
    uint64_t key = key_of(walker);
    uint32_t rule = cached_rule(walker, key, walker->identity);
    if (!rule && walker->identity)
        rule = cached_rule(walker, key, 0);
    if (!rule && walker->earlier_identity)
        rule = cached_rule(walker, key, walker->earlier_identity);
    if (rule)
        return rule;
    uint32_t identity = walker->walk->space->identify_module(walker->walk->space, key - 1);
    rule = identity ? cached_rule(walker, key, identity) : 0;
    return rule ? rule : read_rule(walker, key, identity);
}

static enum unwind_end step_by_rule(struct walker *walker, uint32_t rule)
{
    uint64_t *values = walker->registers.values;
    uint32_t base = rule >> RULE_KIND_SHIFT == RULE_FROM_STACK_POINTER ? CFI_STACK_POINTER : UNWIND_FRAME_POINTER;
    uint64_t cfa = values[base] + UINT64_C(8) * (uint16_t)rule;
    uint64_t rbp_depth = UINT64_C(8) * (rule >> RULE_RBP_SHIFT & RULE_MAX_RBP_DEPTH);
    if (!register_is_known(&walker->registers, base))
        return UNWIND_NEEDS_REGISTER;
    if ((rbp_depth && !unwind_read(walker->walk, cfa - rbp_depth, 8, &values[UNWIND_FRAME_POINTER])) ||
        !unwind_read(walker->walk, cfa - 8, 8, &values[CFI_RETURN_ADDRESS]))
        return UNWIND_BAD_STACK;
    values[CFI_STACK_POINTER] = cfa;
    walker->registers.known = QUICK_REGISTERS & (rbp_depth ? QUICK_REGISTERS : walker->registers.known);
    return UNWIND_GOES_ON;
}

/* Steps out of a signal handler's return stub, by reading the registers that the kernel saved. */
static enum unwind_end step_through_context(struct walker *walker)
{
    uint64_t saved[UNWIND_REGISTERS];
    uint64_t address = walker->registers.values[CFI_STACK_POINTER] + CONTEXT_REGISTERS_OFFSET;
    for (size_t i = 0; i < UNWIND_REGISTERS; i++)
        if (!unwind_read(walker->walk, address + 8 * i, 8, &saved[i]))
            return UNWIND_BAD_STACK;
    unwind_registers_from_context(saved, &walker->registers);
    return UNWIND_GOES_ON;
}

/* Supplies the frame pointer, if the row needs it and the walk does not know it. */
static void supply_frame_pointer(struct walker *walker, const struct found_row *found)
{
    const struct unwind_space *space = walker->walk->space;
    struct unwind_registers *registers = &walker->registers;
    uint64_t distance;
    if (space->infer_frame_pointer && walker->keeps_all_registers && found->row.cfa_register == UNWIND_FRAME_POINTER &&
        !register_is_known(registers, UNWIND_FRAME_POINTER) &&
        space->infer_frame_pointer(space, registers->values[CFI_RETURN_ADDRESS], registers->values[CFI_STACK_POINTER],
                                   found->range, &distance)) {
        registers->values[UNWIND_FRAME_POINTER] = registers->values[CFI_STACK_POINTER] + distance;
        registers->known |= 1U << UNWIND_FRAME_POINTER;
    }
}

__attribute__((noinline)) static enum unwind_end step_in_full(struct walker *walker, bool *is_signal_frame)
{
    struct unwind_walk *walk = walker->walk;
    struct unwind_module module;
    struct found_row found;
    if (!walk->space->describe_module(walk->space, key_of(walker) - 1, &module) ||
        !find_row(&module, key_of(walker) - 1, &found))
        return UNWIND_NO_RULE;
    *is_signal_frame = found.is_signal_frame;
    supply_frame_pointer(walker, &found);
    return step_by_row(walk, &found.row, &walker->registers);
}

/* Whether the bytes before the address end in a call: e8 and a distance, or ff with 2 in its ModRM's middle. */
static bool follows_call(struct unwind_walk *walk, uint64_t address)
{
    uint64_t before = 0;
    bool follows = unwind_read(walk, address - 8, 8, &before) && (uint8_t)(before >> 24) == 0xe8;
    for (uint32_t size = 2; size < 8; size++)
        follows |= (before >> (64 - 8 * size) & 0x38ff) == 0x10ff;
    return follows;
}

/* Steps through code without unwind information. An interrupted address that cannot be read comes from a call through a
 * bad pointer, which has pushed only its return address. Otherwise this assumes a frame pointer. The guess is accepted
 * only if it leads to an address behind a call. */
static enum unwind_end step_by_guess(struct walker *walker)
{
    struct unwind_walk *walk = walker->walk;
    const uint64_t *values = walker->registers.values;
    uint64_t byte;
    uint32_t rule = rule_of_kind(RULE_FROM_FRAME_POINTER) | 2 << RULE_RBP_SHIFT | 2;
    if (walker->is_exact && !unwind_read(walk, values[CFI_RETURN_ADDRESS], 1, &byte))
        rule = rule_of_kind(RULE_FROM_STACK_POINTER) | 1;
    else if (!register_is_known(&walker->registers, UNWIND_FRAME_POINTER))
        return UNWIND_NEEDS_REGISTER;
    else if (values[UNWIND_FRAME_POINTER] < values[CFI_STACK_POINTER] ||
             (!walker->is_exact && !follows_call(walk, values[CFI_RETURN_ADDRESS])))
        return UNWIND_NO_RULE;
    if (step_by_rule(walker, rule) != UNWIND_GOES_ON || !follows_call(walk, values[CFI_RETURN_ADDRESS]))
        return UNWIND_NO_RULE;
    walk->has_guessed = true;
    return UNWIND_GOES_ON;
}

/* Steps through code without unwind information by what its instructions show, and failing that by a guess. */
__attribute__((noinline)) static enum unwind_end step_by_inference(struct walker *walker)
{
    struct unwind_walk *walk = walker->walk;
    const uint64_t *address = &walker->registers.values[CFI_RETURN_ADDRESS];
    struct cfi_row row;
    enum unwind_inference inference = walk->space->infer_row(walk->space, *address, walker->is_exact, &row);
    if (inference == UNWIND_INFERRED_NOTHING)
        return step_by_guess(walker);
    if (inference != UNWIND_INFERRED_ROW)
        return inference == UNWIND_INFERRED_OUTERMOST ? UNWIND_COMPLETE : UNWIND_NO_RULE;
    enum unwind_end end = step_by_row(walk, &row, &walker->registers);
    if (end != UNWIND_GOES_ON || follows_call(walk, *address))
        return end;
    walker->is_exact = false; /* a signal handler returns to a stub that no call precedes */
    return find_rule(walker) >> RULE_KIND_SHIFT == RULE_SIGNAL ? end : UNWIND_NO_RULE;
}

static enum unwind_end step(struct walker *walker)
{
    const uint64_t *values = walker->registers.values;
    uint64_t stack = values[CFI_STACK_POINTER];
    uint32_t rule = find_rule(walker);
    enum rule_kind kind = rule >> RULE_KIND_SHIFT;
    bool is_signal_frame = kind == RULE_SIGNAL;
    enum unwind_end end;
    if (kind == RULE_OUTERMOST)
        return UNWIND_COMPLETE;
    if (kind == RULE_SIGNAL)
        end = step_through_context(walker);
    else if (kind == RULE_GUESS)
        end = walker->walk->space->infer_row ? step_by_inference(walker) : step_by_guess(walker);
    else if (kind == RULE_FULL || walker->keeps_all_registers)
        end = step_in_full(walker, &is_signal_frame);
    else
        end = step_by_rule(walker, rule);
    walker->is_exact = is_signal_frame;
    if (end == UNWIND_GOES_ON && values[CFI_STACK_POINTER] <= stack &&
        (kind <= RULE_FROM_FRAME_POINTER || ++walker->descents > MAX_DESCENTS))
        return UNWIND_BAD_STACK;
    return end;
}

static enum unwind_end walk_frames(struct walker *walker)
{
    struct unwind_walk *walk = walker->walk;
    const uint64_t *values = walker->registers.values;
    enum unwind_end end = UNWIND_GOES_ON;
    while (end == UNWIND_GOES_ON) {
        if (!values[CFI_RETURN_ADDRESS] && !walker->is_exact)
            return UNWIND_COMPLETE;
        if (walk->count == walk->capacity)
            return UNWIND_FULL;
        if (walk->is_exact && walker->is_exact)
            walk->is_exact[walk->count] = true;
        walk->frames[walk->count++] = values[CFI_RETURN_ADDRESS];
        if (!walker->keeps_all_registers && register_is_known(&walker->registers, UNWIND_FRAME_POINTER) &&
            open_window(walk, values[CFI_STACK_POINTER]))
            step_while_cached(walker);
        if (!values[CFI_RETURN_ADDRESS] && !walker->is_exact)
            walk->count--;
        else
            end = step(walker);
    }
    return end;
}

void unwind_stack(struct unwind_walk *walk, const struct unwind_registers *registers, bool is_exact)
{
    walk->end = UNWIND_NEEDS_REGISTER;
    for (uint32_t attempt = 0; attempt < 2 && walk->end == UNWIND_NEEDS_REGISTER; attempt++) {
        struct walker walker = {walk, *registers, .is_exact = is_exact, .keeps_all_registers = attempt};
        walk->count = 0;
        walk->end = walk_frames(&walker);
    }
    walk->end = walk->end == UNWIND_NEEDS_REGISTER ? UNWIND_NO_RULE : walk->end;
}
