/* Fills a heap, and prints how many page faults that took. With "sparse" it touches only some of the pages, and with
 * "picky" it fails if there were few faults, as there are with huge pages. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    HEAP_BYTES = 64 << 20,
    PAGE_BYTES = 4096,
};

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "dense";
    const size_t size = strcmp(mode, "small") ? HEAP_BYTES : PAGE_BYTES;
    const size_t step = strcmp(mode, "sparse") ? PAGE_BYTES : 4 * PAGE_BYTES;
    volatile char *heap = malloc(size);
    for (size_t at = 0; at < size; at += step)
        heap[at] = 1;
    free((char *)heap);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("faults %ld\n", usage.ru_minflt);
    return !strcmp(mode, "picky") && usage.ru_minflt < HEAP_BYTES / PAGE_BYTES / 2;
}
