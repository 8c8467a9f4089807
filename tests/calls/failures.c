/* Fails in calls that set errno and in calls that do not, and uses the C library's buffers and formats. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noipa)) int fail_with(int number)
{
    errno = number ? number : errno;
    return -1;
}

static void *fail_in_thread(void *unused)
{
    fail_with(EROFS);
    return unused;
}

int main(void)
{
    char buffer[16] = "not yet read";
    int failures = open("/no/such/file", O_RDONLY) < 0;
    failures += open("/no/such/folder/file", O_WRONLY | O_CREAT, 0640) < 0;
    failures += !fopen("/no/such/file", "r") + !strchr(buffer, '#') + (int)read(77, buffer, 4);
    failures += mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
    fail_with(EPERM);
    fail_with(0);
    failures += errno + (int)write(1, "ab\0cdef", 4);
    printf("%d %s %.3s %.*s %5.1f %c %lx %zu\n", failures, "all", "abcdef", 2, "xyz", 1.5, 'c', 255L, sizeof buffer);
    pthread_t thread;
    pthread_create(&thread, NULL, fail_in_thread, NULL);
    return pthread_join(thread, NULL);
}
