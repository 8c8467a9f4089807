/* Steps through a command, and writes every branch that it takes as a perf.data with branch stacks, as a processor
 * would if it sampled often enough. Each stack starts with the last branch of the one before. The command is run
 * twice, at two addresses if it may move. With SINGLY in the environment, each branch is a sample of its own, and the
 * file does not say which kinds it lists. Usage: branch_stacks OUT PROGRAM ARGUMENT */
#include "../programs/subject.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEPTH = 16,
    HEADER_SIZE = 104,
};

static FILE *output;
static bool is_single;

static void put_words(const uint64_t *words, size_t count)
{
    require(fwrite(words, sizeof *words, count, output) == count, "fwrite");
}

static uint64_t event_header(uint32_t type, size_t words)
{
    return type | (uint64_t)PERF_RECORD_MISC_USER << 32 | (uint64_t)(8 + 8 * words) << 48;
}

static void put_mappings(uint64_t identity)
{
    char name[64];
    snprintf(name, sizeof name, "/proc/%u/maps", (uint32_t)identity);
    FILE *maps = fopen(name, "r");
    for (char line[600]; fgets(line, sizeof line, maps);) {
        uint64_t path[64] = {0};
        uint64_t start = 0;
        uint64_t end = 0;
        uint64_t offset = 0;
        if (sscanf(line, "%lx-%lx r-xp %lx %*s %*s %500s", &start, &end, &offset, (char *)path) != 4)
            continue;
        put_words((uint64_t[]){event_header(PERF_RECORD_MMAP, 4 + 64), identity, start, end - start, offset}, 5);
        put_words(path, 64);
    }
    fclose(maps);
}

/* The latest branch is first. */
static void put_sample(uint64_t identity, uint64_t stack[DEPTH][3], size_t count)
{
    put_words((uint64_t[]){event_header(PERF_RECORD_SAMPLE, 3 + 3 * count), stack[DEPTH - count][1], identity, count},
              4);
    put_words(stack[DEPTH - count], 3 * count);
}

/* Only the size of a conditional branch is needed, to tell whether it fell through. */
static bool has_branched(pid_t child, uint64_t from, uint64_t to)
{
    uint64_t code = (uint64_t)ptrace(PTRACE_PEEKTEXT, child, from, NULL);
    while ((code & 0xf0) == 0x40 || (uint8_t)code == 0x3e || (code & 0xfe) == 0xf2)
        code >>= 8;
    uint8_t opcode = (uint8_t)code;
    uint8_t extension = code >> 11 & 7;
    if ((opcode & 0xf0) == 0x70 || (code & 0xf0ff) == 0x800f)
        return to != from + (opcode == 0x0f ? 6 : 2);
    return opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb || opcode == 0xc3 ||
           (opcode == 0xff && (extension == 2 || extension == 4));
}

static void trace(char **command)
{
    pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(command[0], command);
        _exit(127);
    }
    uint64_t identity = (uint64_t)child << 32 | (uint64_t)child;
    uint64_t stack[DEPTH][3] = {0};
    size_t count = 0;
    struct user_regs_struct registers;
    uint64_t last = 0;
    for (int status; waitpid(child, &status, 0) == child && WIFSTOPPED(status); last = registers.rip) {
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        if (!last)
            put_mappings(identity);
        else if (has_branched(child, last, registers.rip))
            memcpy(stack[DEPTH - ++count], (uint64_t[]){last, registers.rip, 0}, sizeof *stack);
        if (count == (is_single ? 1 : DEPTH)) {
            put_sample(identity, stack, count);
            memcpy(stack[DEPTH - 1], stack[0], sizeof *stack);
            count = !is_single;
        }
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    if (count)
        put_sample(identity, stack, count);
}

int main(int count, char **words)
{
    is_single = getenv("SINGLY");
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .sample_period = 1000,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = is_single ? 0 : PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER};
    const uint64_t entry_size = sizeof attributes + 16;
    require(count > 2 && (output = fopen(words[1], "w")), "the output");
    fseek(output, (long)(HEADER_SIZE + entry_size), SEEK_SET);
    trace(words + 2);
    trace(words + 2);
    uint64_t size = (uint64_t)ftell(output) - HEADER_SIZE - entry_size;
    rewind(output);
    fputs("PERFILE2", output);
    put_words((uint64_t[12]){HEADER_SIZE, entry_size, HEADER_SIZE, entry_size, HEADER_SIZE + entry_size, size}, 12);
    fwrite(&attributes, sizeof attributes, 1, output);
    return fclose(output);
}
