/* Chooses among the searches of binary/x86/frames.h, and turns what they find into unwind rows. */
#include "process/sample/inferred_frames.h"

#include "base/numbers.h"
#include "binary/elf/eh_frame.h"

#include <string.h>

enum {
    DISTANCE_IS_UNKNOWN = 1,
    FIRST_DISTANCE, /* `distances` holds a distance plus this */
};

enum {
    CALL_OPCODE = 0xe8,
    CALL_SIZE = 5,
};

static const uint8_t dwarf_numbers[X86_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

/* The range of .got and .got.plt, which linkers put side by side. It has no bytes. */
static struct span find_got(const struct image *image)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    vector_for_each (section, &image->sections) {
        if (strcmp(section->name, ".got") == 0 || strcmp(section->name, ".got.plt") == 0) {
            start = min_u64(start, section->header.sh_addr);
            end = max_u64(end, section->header.sh_addr + section->header.sh_size);
        }
    }
    return end ? (struct span){NULL, end - start, start} : (struct span){0};
}

/* Sampling waits for this, so it leaves the names alone: image_read_symbols takes long for a large file. */
static void read_functions(struct inferred_frames *inferred, const struct image *image)
{
    inferred->symbols = image_static_symbols(image);
    if (!inferred->symbols.entries.size)
        inferred->symbols = image_dynamic_symbols(image);
    for (size_t i = 0; i < symbol_table_count(&inferred->symbols); i++) {
        Elf64_Sym entry = symbol_table_entry(&inferred->symbols, i);
        if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size && entry.st_shndx != SHN_UNDEF)
            vector_push(&inferred->functions, (struct function_symbol){entry.st_value, i});
    }
    vector_sort_by_key(&inferred->functions);
    inferred->has_symbols = true;
}

/* The code of the function symbol that holds `address`; empty if there is none. Cold code is no function's entry. */
static struct span find_function(struct inferred_frames *inferred, const struct image *image, uint64_t address)
{
    if (!inferred->has_symbols)
        read_functions(inferred, image);
    const struct function_symbol *nearest = vector_floor(&inferred->functions, address);
    Elf64_Sym entry = nearest ? symbol_table_entry(&inferred->symbols, nearest->index) : (Elf64_Sym){0};
    if (!in_range(address, entry.st_value, entry.st_size) ||
        strstr(symbol_table_name(&inferred->symbols, &entry), ".cold"))
        return (struct span){0};
    return image_bytes(image, entry.st_value, entry.st_size);
}

/* Whether the kernel or the loader starts a process at this file's entry point. A library's may be anything. */
static bool is_started(const struct image *image)
{
    return image->header.e_entry && (image_interpreter(image) || !image_dynamic_value(image, DT_NEEDED));
}

/* Whether the function opens by making rbp its frame pointer, and `address` lies behind that. */
static bool has_set_frame_pointer(struct span function, uint64_t address)
{
    static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5}; /* push %rbp; mov %rsp,%rbp */
    return function.size > sizeof prologue && memcmp(function.bytes, prologue, sizeof prologue) == 0 &&
           address >= function.address + sizeof prologue;
}

static struct inferred_frame search_frame(struct inferred_frames *inferred, const struct image *image, uint64_t address,
                                          bool is_exact)
{
    struct inferred_frame found = {UNWIND_INFERRED_ROW};
    struct span code = image_cursor(image, address - !is_exact).span;
    if (x86_frame_from_exits(code, address, !is_exact, find_got(image), &found.frame))
        return found;
    struct span function = find_function(inferred, image, address - !is_exact);
    bool may_be_start = is_started(image) && (!function.size || function.address == image->header.e_entry);
    if (may_be_start && x86_leads_to(code, image->header.e_entry, address))
        return (struct inferred_frame){UNWIND_INFERRED_OUTERMOST};
    if (function.size && x86_frame_from_entry(function, address, &found.frame))
        return found;
    /* Where the compiler's code has unwind information, the rest is assembly. If such a leaf leaves rbp alone, the
     * frame pointer leads past its caller. */
    struct cfi_location table = image_locate_eh_frame(image);
    bool is_assembly_leaf = is_exact && (table.header || table.section) && !has_set_frame_pointer(function, address);
    return (struct inferred_frame){is_assembly_leaf ? UNWIND_INFERRED_NO_GUESS : UNWIND_INFERRED_NOTHING};
}

static struct cfi_rule rule_of(struct x86_saved_register saved)
{
    if (saved.whereabouts == X86_IS_IN_REGISTER)
        return (struct cfi_rule){CFI_IN_REGISTER, dwarf_numbers[saved.place]};
    return (struct cfi_rule){saved.whereabouts == X86_IS_IN_FRAME ? CFI_AT_OFFSET : CFI_UNDEFINED, saved.place};
}

enum unwind_inference infer_row(struct inferred_frames *inferred, const struct image *image, uint64_t address,
                                bool is_exact, struct cfi_row *row)
{
    uint64_t *number = map_at(&inferred->frame_numbers, (2 * address + is_exact) & INT64_MAX);
    if (!*number) {
        vector_push(&inferred->frames, search_frame(inferred, image, address, is_exact));
        *number = inferred->frames.count;
    }
    const struct inferred_frame *found = &inferred->frames.items[*number - 1];
    *row = cfi_entry_row();
    row->cfa_register = dwarf_numbers[found->frame.base];
    row->cfa_offset = found->frame.size;
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        if (reg != X86_RSP)
            row->registers[dwarf_numbers[reg]] = rule_of(found->frame.saved[reg]);
    return found->outcome;
}

bool infer_frame_pointer(struct inferred_frames *inferred, const struct image *image, struct span function,
                         uint64_t address, uint64_t *distance)
{
    uint64_t *known = map_at(&inferred->distances, address & INT64_MAX);
    if (!*known) {
        int32_t found;
        struct span code = image_bytes(image, function.address, function.size);
        bool is_found = x86_frame_pointer_distance(code, address, &found) && found >= 0;
        *known = is_found ? (uint64_t)found + FIRST_DISTANCE : DISTANCE_IS_UNKNOWN;
    }
    *distance = *known - FIRST_DISTANCE;
    return *known != DISTANCE_IS_UNKNOWN;
}

static bool follows_call_of(const struct image *image, uint64_t address, uint64_t function)
{
    struct cursor call = cursor_over(image_bytes(image, address - CALL_SIZE, CALL_SIZE));
    return cursor_u8(&call) == CALL_OPCODE && address + (uint64_t)(int32_t)cursor_u32(&call) == function;
}

bool search_frame_pointer(const struct image *image, uint64_t bias, uint64_t function, struct span stack,
                          uint64_t *distance)
{
    size_t count = 0;
    struct cursor words = cursor_at(stack, stack.address + sizeof(uint64_t));
    for (uint64_t word, below = 0; cursor_read(&words, &word, sizeof word); below += sizeof word) {
        if (follows_call_of(image, word - bias, function)) {
            *distance = below;
            count++;
        }
    }
    return count == 1;
}

void inferred_frames_deinit(struct inferred_frames *inferred)
{
    vector_deinit(&inferred->frames);
    vector_deinit(&inferred->functions);
    map_deinit(&inferred->frame_numbers);
    map_deinit(&inferred->distances);
}
