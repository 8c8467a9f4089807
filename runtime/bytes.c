/* Defines memcpy, memset and memcmp, which compilers call even in freestanding code. */
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict destination, const void *restrict source, size_t size);
void *memset(void *destination, int value, size_t size);
int memcmp(const void *left, const void *right, size_t size);

void *memcpy(void *restrict destination, const void *restrict source, size_t size)
{
    void *next = destination;
    __asm__ volatile("rep movsb" : "+D"(next), "+S"(source), "+c"(size) : : "memory");
    return destination;
}

void *memset(void *destination, int value, size_t size)
{
    void *next = destination;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(value) : "memory");
    return destination;
}

int memcmp(const void *left, const void *right, size_t size)
{
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++)
        difference = ((const uint8_t *)left)[i] - ((const uint8_t *)right)[i];
    return difference;
}
