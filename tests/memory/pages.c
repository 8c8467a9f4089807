/* Touches pages in the way that its argument names, and prints each as the kernel has it: thread, page, page frame. */
#include "../programs/subject.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    PAGES = 1500,
    SHARED_PAGES = 4,
};

static const size_t page_size = 4096;

static char *map_pages(void *place, size_t count, int file)
{
    int flags = (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (place ? MAP_FIXED : 0);
    char *pages = mmap(place, count * page_size, PROT_READ | PROT_WRITE, flags, file, 0);
    require(pages != MAP_FAILED, "mmap");
    return pages;
}

/* As bytes, since formatting would make up most of the trace. */
static void print_pages(const volatile void *address, size_t count)
{
    uint64_t entries[PAGES];
    uint64_t rows[PAGES][3];
    uint64_t first = (uintptr_t)address / page_size;
    uint64_t thread = (uint64_t)gettid();
    int file = open("/proc/self/pagemap", O_RDONLY);
    require(pread(file, entries, count * sizeof *entries, (off_t)(first * sizeof *entries)) > 0, "pagemap");
    close(file);
    for (size_t i = 0; i < count; i++)
        memcpy(rows[i], (uint64_t[]){thread, (first + i) * page_size, (entries[i] << 9 >> 9) * page_size},
               sizeof *rows);
    require(write(STDOUT_FILENO, rows, count * sizeof *rows) > 0, "write");
}

static void *touch_many(void *unused)
{
    volatile char *pages = map_pages(NULL, PAGES, -1);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page_size] = 1;
    print_pages(pages, PAGES);
    return unused;
}

static void touch_in_threads(void)
{
    pthread_t threads[THREADS];
    int first_free = dup(0);
    close(first_free);
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, touch_many, NULL) == 0, "pthread_create");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    require(dup(0) == first_free, "no descriptor is left open");
    print_pages((const void *)touch_many, 1);
}

/* Nothing but the end of the jump lies on the second page. */
void jump_across_pages(void);
__asm__(".text; .balign 4096; .skip 4000, 0xcc; .type jump_across_pages, @function; jump_across_pages: .cfi_startproc;"
        "jmp 2f; 1: ret; 2: .rept 23; add $1, %rax; .endr; {disp32} jmp 1b; .cfi_endproc; .balign 4096, 0xcc");

static void cross_pages(void)
{
    char *pages = map_pages(NULL, 8, -1);
    char *start = pages + 3 * page_size - 1;
    size_t count = 3 * page_size;
    __asm__ volatile("movq $1, %0" : "=m"(*(char(*)[8])(pages + page_size - 4)));
    __asm__ volatile("rep stosb" : "+D"(start), "+c"(count) : "a"(1) : "memory");
    jump_across_pages();
    print_pages(pages, 6);
    /* Code that is plainly read as data would stay in place, and so not be traced. */
    static void (*volatile const code)(void) = jump_across_pages;
    for (size_t offset = 0; offset <= page_size; offset += page_size) /* for the kernel to have something to say */
        require(write(memfd_create("code", 0), (const char *)code + offset, 1) == 1, "write");
    print_pages((const void *)code, 2);
}

/* The first mapping's page stays in its file, so the second cannot get the same frame. */
static void change_mappings(void)
{
    int file = memfd_create("page", 0);
    require(ftruncate(file, (off_t)page_size) == 0, "ftruncate");
    volatile char *page = map_pages(NULL, 1, file);
    *page = 1;
    print_pages(page, 1);
    munmap((void *)page, page_size);
    map_pages((void *)page, 1, -1);
    *page = 2;
    print_pages(page, 1);
    int channel[2];
    require(pipe(channel) == 0, "pipe");
    if (fork() == 0)
        _exit(read(channel[0], &file, 1) != 1);
    *page = 3;
    print_pages(page, 1);
    require(write(channel[1], "", 1) == 1 && wait(NULL) > 0, "the child");
}

/* The spare page takes the frame that the heap has just given back, so that the heap gets another. Only brk changes the
 * mappings between the two rounds. */
static void regrow_heap(void)
{
    volatile char *spare = map_pages(NULL, 2, -1);
    sbrk((intptr_t)(-(uintptr_t)sbrk(0) % page_size));
    for (size_t round = 0; round < 2; round++) {
        volatile char *page = sbrk((intptr_t)page_size);
        *page = 1;
        print_pages(page, 1);
        sbrk(-(intptr_t)page_size);
        spare[round * page_size] = 1;
    }
}

SEPARATE static void read_lines(const volatile char *pages)
{
    for (size_t offset = 0; offset < SHARED_PAGES * page_size; offset += 64)
        (void)pages[offset];
}

static void map_twice(void)
{
    int file = memfd_create("pages", 0);
    require(ftruncate(file, (off_t)(SHARED_PAGES * page_size)) == 0, "ftruncate");
    const char *first = map_pages(NULL, SHARED_PAGES, file);
    const char *second = map_pages(NULL, SHARED_PAGES, file);
    read_lines(first);
    read_lines(second);
}

int main(int count, char **words)
{
    if (has_argument(count, words, "threads"))
        touch_in_threads();
    if (has_argument(count, words, "cross"))
        cross_pages();
    if (has_argument(count, words, "change"))
        change_mappings();
    if (has_argument(count, words, "heap"))
        regrow_heap();
    if (has_argument(count, words, "twice"))
        map_twice();
    return 0;
}
