/* Reads /proc/self/maps a letter at a time, since there is little stack and no heap. A line is the range, four more
 * fields without a slash, and the path. */
#include "unwind/library/files.h"

#include <asm/unistd.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

static int64_t system_call(int64_t number, uint64_t first, uint64_t second, uint64_t third)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

struct letters {
    int64_t descriptor;
    int64_t count;
    int64_t next;
    char buffer[512];
};

/* Returns zero at the end. */
static char next_letter(struct letters *letters)
{
    if (letters->next >= letters->count) {
        letters->count =
            system_call(__NR_read, (uint64_t)letters->descriptor, (uint64_t)letters->buffer, sizeof letters->buffer);
        letters->next = 0;
    }
    if (letters->count <= 0)
        return 0;
    return letters->buffer[letters->next++];
}

/* Reads a hexadecimal number, and the letter after it. */
static uint64_t read_number(struct letters *letters)
{
    uint64_t number = 0;
    for (char digit; (digit = next_letter(letters)) >= '0';)
        number = number * 16 + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

/* Reads the rest of a line, and returns the length of its path. */
static size_t read_path(struct letters *letters, char *path, size_t capacity)
{
    size_t length = 0;
    for (char letter; (letter = next_letter(letters)) && letter != '\n';)
        if ((length || letter == '/') && ++length < capacity)
            path[length - 1] = letter;
    length = length < capacity ? length : 0;
    path[length] = 0;
    return length;
}

size_t mapped_path(uint64_t address, char *path, size_t capacity)
{
    struct letters letters = {system_call(__NR_open, (uint64_t) "/proc/self/maps", O_RDONLY | O_CLOEXEC, 0)};
    bool is_found = false;
    size_t length = 0;
    if (letters.descriptor < 0)
        return 0;
    do {
        uint64_t start = read_number(&letters);
        is_found = address < read_number(&letters) && address >= start;
        length = read_path(&letters, path, capacity);
    } while (!is_found && letters.count > 0);
    system_call(__NR_close, (uint64_t)letters.descriptor, 0, 0);
    return is_found ? length : 0;
}

struct file_stamp stamp_of_file(const char *path)
{
    struct stat status = {0};
    if (system_call(__NR_stat, (uint64_t)path, (uint64_t)&status, 0) != 0)
        return (struct file_stamp){.changed = -1};
    return (struct file_stamp){status.st_ino, status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec};
}
