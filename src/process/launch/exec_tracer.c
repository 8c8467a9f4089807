/* Swaps a program for its stand-in by writing an execve over its entry point, at the ptrace stop that follows its
 * exec. */
#include "process/launch/exec_tracer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "process/tracee.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#define EXECVE_INSTRUCTIONS UINT64_C(0xf4050f0000003bb8) /* mov $59, %eax; syscall; hlt */

bool exec_tracer_attach(pid_t child)
{
    uintptr_t options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    return ptrace(PTRACE_SEIZE, child, NULL, options) == 0;
}

static void poke_text(pid_t process, uint64_t address, const char *text)
{
    size_t size = strlen(text) + 1;
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text + done, min_u64(sizeof word, size - done));
        ptrace(PTRACE_POKEDATA, process, address + done, word);
    }
}

/* Makes the process exec `path` with the same arguments and environment. The new program has not run yet, so its
 * stack holds argc, argv and envp. The write to its code goes to a private copy of the page. */
static void exec_again(pid_t process, const char *path)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, process, NULL, &registers) != 0)
        return;
    uint64_t argument_count = (uint64_t)ptrace(PTRACE_PEEKDATA, process, registers.rsp, NULL);
    registers.rdi = registers.rsp - PATH_MAX;
    registers.rsi = registers.rsp + 8;
    registers.rdx = registers.rsi + 8 * (argument_count + 1);
    poke_text(process, registers.rdi, path);
    if (ptrace(PTRACE_POKETEXT, process, registers.rip, EXECVE_INSTRUCTIONS) == 0)
        ptrace(PTRACE_SETREGS, process, NULL, &registers);
}

void exec_tracer_resume(const struct stand_ins *stand_ins, pid_t process, int status)
{
    int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC) {
        char *program = text_format("/proc/%d/exe", process);
        const struct stand_in *file = stand_in_for(stand_ins, program);
        if (file)
            exec_again(process, file->replacement);
        free(program);
    }
    tracee_resume(process, status);
}
