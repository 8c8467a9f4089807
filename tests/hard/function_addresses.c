/* A function has one address, however it is obtained; and an integer that equals it is just an integer. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int comparison(const void *, const void *);

extern char __ehdr_start[] __attribute__((visibility("hidden")));

/* At a fixed address, the test has the linker put it at PLACE. */
#define PLACE 0x800000
__attribute__((noinline, section(".placed"))) int exported(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The same code twice must stay two functions. */
__attribute__((noinline)) static int local(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

__attribute__((noinline)) static int twin(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

static comparison *const constant_pointers[] = {exported, local, twin};
static comparison *volatile pointers[] = {exported, local, twin};
static int (*volatile import)(const char *) = puts;
static const volatile uint64_t integers[] = {PLACE, PLACE + 0x100};

__attribute__((noinline)) static void compare_pointers(size_t i)
{
    int numbers[] = {2, 3, 1};
    qsort(numbers, 3, sizeof *numbers, pointers[i]);
    printf("%d %d %d %d at %lx sorts %d first\n", pointers[i] == constant_pointers[i], pointers[i] == exported,
           pointers[i] == local, pointers[i] == twin, (char *)pointers[i] - __ehdr_start, numbers[0]);
}

__attribute__((noinline)) static void use_integers(size_t i)
{
    printf("%lx %lx %d\n", integers[i % 2], i + PLACE, integers[i % 2] == PLACE);
}

/* The loader is the other module. A static program has no dynamic symbols. */
static void ask_loader(void)
{
    Dl_info found;
    void *address = dlsym(RTLD_DEFAULT, "exported");
    if (address)
        printf("dlsym %d %d %s\n", address == (void *)exported, dlsym(RTLD_DEFAULT, "puts") == (void *)import,
               dladdr((void *)pointers[0], &found) && found.dli_saddr == address ? found.dli_sname : "?");
    void *other = address ? dlopen("../other.so", RTLD_NOW) : NULL;
    int (*is_exported)(comparison *) = other ? (int (*)(comparison *))dlsym(other, "is_exported") : NULL;
    if (is_exported)
        printf("other module %d %d\n", is_exported(exported), is_exported(local));
}

int main(int count, char **words)
{
    size_t limit = count > 1 && strcmp(words[1], "train") == 0 ? 1 : 3;
    for (size_t i = 0; i < limit; i++) {
        compare_pointers(i);
        use_integers(i);
    }
    ask_loader();
    return import != puts;
}
