/* Fuzzes the readers of a rewritten file's address map, in both versions. The input is the map alone, wrapped in a
 * minimal ELF file. */
#include "base/compress.h"
#include "binary/elf/origin.h"
#include "fuzz.h"

enum {
    SEGMENT_ADDRESS = 0x10000
};

static void wrap(struct span map, byte_buffer *file)
{
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                         .e_type = ET_DYN,
                         .e_machine = EM_X86_64,
                         .e_phoff = sizeof header,
                         .e_phentsize = sizeof(Elf64_Phdr),
                         .e_phnum = 1};
    struct origin_header origin = origin_header_create(&(struct build_id){0});
    origin.map_address = SEGMENT_ADDRESS + sizeof origin;
    origin.map_size = map.size;
    Elf64_Phdr segment = {.p_type = PT_LOAD, .p_offset = sizeof header + sizeof segment, .p_vaddr = SEGMENT_ADDRESS};
    segment.p_filesz = segment.p_memsz = sizeof origin + map.size;
    buffer_append(file, &header, sizeof header);
    buffer_append(file, &segment, sizeof segment);
    buffer_append(file, &origin, sizeof origin);
    buffer_append(file, map.bytes, map.size);
    vector_trim(file); /* so that a read past the end is seen */
}

static void check_ranges(const origin_range_vector *ranges)
{
    vector_for_each (range, ranges) {
        bool is_last = range == vector_last(ranges);
        require(is_last || range->address <= range[1].address, "the ranges are sorted");
        if (range->size && (is_last || range->address < range[1].address))
            require(origin_of(ranges, range->address) == range->original, "a range's start maps to its original");
    }
}

static void read_map(struct span map)
{
    byte_buffer file = {0};
    struct image image;
    struct origin_header header;
    origin_range_vector ranges = {0};
    wrap(map, &file);
    require(succeeds(image_open_memory("input", buffer_span(&file, 0), &image)), "the wrapping is sound");
    if (succeeds(image_read_origin(&image, &header, &ranges)))
        check_ranges(&ranges);
    vector_deinit(&ranges);
    image_close(&image);
    vector_deinit(&file);
}

/* Few mutations leave a zstd frame whole. So each input is also read as the three columns of a map of version 2. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    byte_buffer map = {0};
    buffer_append(&map, (const uint8_t[]){0, ORIGIN_VERSION}, 2);
    for (size_t i = 0; i < 3; i++)
        compress_column((struct span){bytes + size / 3 * i, i < 2 ? size / 3 : size - size / 3 * 2}, 1, &map);
    read_map((struct span){bytes, size});
    read_map(buffer_span(&map, 0));
    vector_deinit(&map);
    return 0;
}
