/* Ways to use memory. `use NAME...` runs each in turn, checks what it can, and prints the kilobytes that are resident
 * and those on huge pages. It is built as a program, or with -DLIBRARY as a library whose `use` a program calls. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum {
    PAGE = 4096,
    MEGABYTE = 1 << 20,
    ARENA = 256 << 10,
};

static void *volatile kept;

static char *map(size_t size)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static void fill_heap(size_t megabytes)
{
    for (size_t i = 0; i < megabytes * 1024; i++) {
        errno = EDOM;
        CHECK((kept = malloc(1024)) && errno == EDOM);
        memset(kept, 1, 1024);
    }
}

static void small(void)
{
    for (int i = 0; i < 500; i++)
        kept = memset(malloc(1000), 1, 1000);
    kept = memset(map(ARENA), 1, ARENA);
    kept = memset(calloc(256, MEGABYTE), 1, PAGE);
    kept = memset(map(256UL * MEGABYTE), 1, PAGE);
}

static void heap(void)
{
    fill_heap(64);
}

static void block(void)
{
    char *bytes = memset(malloc(10UL * MEGABYTE), 7, 10UL * MEGABYTE);
    kept = bytes;
    CHECK((bytes = realloc(bytes, 64UL * MEGABYTE)) && bytes[10UL * MEGABYTE - 1] == 7);
    kept = memset(bytes, 8, 64UL * MEGABYTE);
}

static void arenas(void)
{
    for (int i = 0; i < 256; i++) {
        char *arena = map(ARENA);
        CHECK(!arena[0] && !arena[ARENA - 1]);
        kept = memset(arena, 1, ARENA);
    }
}

static void stacks(void)
{
    for (int i = 0; i < 256; i++)
        map(ARENA)[ARENA - 1] = 1;
}

static int faults_at(volatile char *address)
{
    int status = 0;
    if (!fork())
        _exit(*address = 0);
    wait(&status);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

/* Run this after `arenas`, so that these mappings are cut from huge pages. */
static void calls(void)
{
    char *first = memset(map(ARENA), 1, ARENA);
    char *second = memset(map(ARENA), 2, ARENA);
    char *third = memset(map(ARENA), 3, ARENA);
    CHECK(!faults_at(first) && first[0] == 1);
    CHECK(!mprotect(first, PAGE, PROT_NONE) && faults_at(first) && !faults_at(first + PAGE));
    CHECK(!munmap(first, ARENA) && faults_at(first + PAGE));
    CHECK(mmap(first, ARENA, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == first && !*first);
    second = mremap(second, ARENA, 4UL * ARENA, MREMAP_MAYMOVE);
    CHECK(second != MAP_FAILED && second[ARENA - 1] == 2 && !second[ARENA] && third[0] == 3);
    CHECK(!madvise(third, PAGE, MADV_DONTNEED) && !third[0] && third[PAGE] == 3);
    CHECK(mremap(map(8UL * MEGABYTE), 8UL * MEGABYTE, 16UL * MEGABYTE, MREMAP_MAYMOVE) != MAP_FAILED);
    CHECK(mmap(NULL, 1UL << 62, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    CHECK(errno == ENOMEM);
}

/* Run this after `arenas`. Mapping over a part zeroes it, and leaves one mapping that can still grow. */
static void overlays(void)
{
    const size_t sizes[] = {ARENA, 8UL * MEGABYTE};
    for (size_t i = 0; i < 6; i++) {
        size_t size = sizes[i % 2];
        char *whole = memset(map(size), 1, size);
        char *part = whole + i / 2 * (size - PAGE) / PAGE / 2 * PAGE;
        CHECK(mmap(part, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == part);
        CHECK(!part[0]++ && mremap(whole, size, 2 * size, MREMAP_MAYMOVE) != MAP_FAILED);
    }
}

static void check_no_page_in(char *start)
{
    unsigned char is_present;
    CHECK(!mincore(start, PAGE, &is_present) && !is_present);
}

/* Run this after `arenas`. userfaultfd reports only pages that are missing. Asking for it is enough here, since many
 * systems refuse it. */
static void missing_pages(void)
{
    check_no_page_in(map(8UL * MEGABYTE));
    syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    for (int i = 0; i < 4; i++) {
        char *arena = map(ARENA);
        check_no_page_in(arena);
        *arena = 1;
    }
}

static void *fill_and_free(void *unused)
{
    char *blocks[4096];
    for (size_t i = 0; i < 4096; i++)
        kept = blocks[i] = memset(malloc(64 << 10), 1, 64 << 10);
    for (size_t i = 0; i < 4096; i++)
        free(blocks[i]);
    return unused;
}

/* A thread uses 256 megabytes of its own heap, and frees them. */
static void thread_frees(void)
{
    pthread_t worker;
    CHECK(!pthread_create(&worker, NULL, fill_and_free, NULL) && !pthread_join(worker, NULL));
}

static void *work(void *unused)
{
    arenas();
    fill_heap(4);
    return unused;
}

static void threads(void)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_create(&workers[i], NULL, work, NULL));
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

/* Run this after `heap`. The limit leaves less room than the hooks would keep spare. */
static void limit(void)
{
    const struct rlimit room = {112UL * MEGABYTE, 112UL * MEGABYTE};
    CHECK(!setrlimit(RLIMIT_AS, &room));
    kept = map(32UL * MEGABYTE);
}

static void sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_madvise, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getrusage, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter));
}

static void no_huge_pages(void)
{
    CHECK(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
}

static void print_memory(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, "Rss:", 4) || !strncmp(line, "AnonHugePages:", 14))
            printf("%ld ", strtol(strchr(line, ':') + 1, NULL, 10));
    putchar('\n');
    fclose(file);
}

int use(char **names);

/* The name `exec` runs the rest as a command. */
int use(char **names)
{
#define USE(name)                                                                                                      \
    if (!strcmp(*names, #name))                                                                                        \
    name()
    for (; *names; names++) {
        USE(small);
        USE(heap);
        USE(block);
        USE(arenas);
        USE(stacks);
        USE(calls);
        USE(overlays);
        USE(missing_pages);
        USE(thread_frees);
        USE(threads);
        USE(limit);
        USE(sandbox);
        USE(no_huge_pages);
        if (!strcmp(*names, "exec"))
            return execv(names[1], names + 1);
    }
    print_memory();
    return 0;
}

#ifndef LIBRARY
int main(int count, char **words)
{
    return use(words + (count > 0));
}
#endif
