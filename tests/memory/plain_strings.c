/* String functions that touch each byte once. DHAT puts such functions in the place of the C library's, whose vectors
 * overlap and reach beyond the end. A program that is linked with these makes the same accesses under both tools. */
#include <stddef.h>

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t place = to < from ? i : size - 1 - i;
        ((volatile char *)to)[place] = ((const char *)from)[place];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)value;
    return to;
}
