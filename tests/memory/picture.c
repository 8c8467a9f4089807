/* A small real workload for the comparison with DHAT: draws a picture, and takes it through stb's encoders, decoders
 * and resizer in memory. The argument is its width. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

int main(int count, char **arguments)
{
    int width = count == 2 ? (int)strtol(arguments[1], NULL, 10) : 64;
    int channels = 3;
    int size = width * width * channels;
    unsigned char *drawn = calloc((size_t)size, 1);
    unsigned char *small = malloc((size_t)size / 4);
    for (int i = 0; i < size; i++)
        drawn[i] = (unsigned char)(i % width * (i / width) >> 4);
    unsigned char *file = stbi_write_png_to_mem(drawn, 0, width, width, channels, &size);
    unsigned char *read = stbi_load_from_memory(file, size, &width, &width, &channels, 4);
    int is_done = read && stbir_resize_uint8(read, width, width, 0, small, width / 4, width / 4, 0, 4);
    free(drawn);
    free(small);
    free(file);
    free(read);
    return !is_done;
}
