/* Reads the signs that a sandbox leaves: bytes missing from the loss pipe, and breadcrumbs left standing in a tally. */
#include "jobs/record/sandbox.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/memory/packer.h"
#include "recording/tally.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REMEDY                                                                                                         \
    "turn the program's sandbox off, leave the sandboxed code out with --module-exclude or --function-exclude, or "    \
    "use `graft record samples`"

enum {
    PIPE_BYTES = 1 << 16,
    LOOKS_AT_BREADCRUMBS = 20,
    MICROSECONDS_BETWEEN_LOOKS = 2000,
};

void sandbox_watch_init(const char *scratch, struct sandbox_watch *watch)
{
    *watch = (struct sandbox_watch){text_format("%s/losses", scratch), .descriptor = -1};
    if (mkfifo(watch->loss_pipe, 0600) == 0)
        watch->descriptor = open(watch->loss_pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (watch->descriptor < 0 || fchmod(watch->descriptor, 0444) != 0)
        return;
    uint8_t *bytes = allocate(PIPE_BYTES, 1);
    ssize_t written = write(watch->descriptor, bytes, PIPE_BYTES);
    watch->bytes = written < 0 ? 0 : (uint64_t)written;
    free(bytes);
}

void sandbox_watch_deinit(struct sandbox_watch *watch)
{
    if (watch->descriptor >= 0)
        close(watch->descriptor);
    free(watch->loss_pipe);
}

/* The runtime sets a breadcrumb in the tally during each of its system calls. A breadcrumb that stays set belongs to a
 * process that died in the call. Live processes clear theirs soon, so the lowest count of several looks is that of the
 * dead. */
static struct tally_totals lasting_breadcrumbs(const char *folder, uint64_t known)
{
    struct tally_totals least = recording_read_tallies(folder);
    for (uint32_t look = 1; least.breadcrumbs > known && look < LOOKS_AT_BREADCRUMBS; look++) {
        usleep(MICROSECONDS_BETWEEN_LOOKS);
        struct tally_totals now = recording_read_tallies(folder);
        least = now.breadcrumbs < least.breadcrumbs ? now : least;
    }
    return least;
}

/* If the disk has no room for the tally, the processes will say so themselves. */
void sandbox_watch_begin(struct sandbox_watch *watch, const char *folder)
{
    watch->folder = folder;
    watch->earlier_breadcrumbs = lasting_breadcrumbs(folder, 0).breadcrumbs;
    error_destroy(recording_add_to_tally(folder, packer_identity(), 0));
}

static const char *name_of_system_call(uint64_t number)
{
#define NAMED(name) [SYS_##name] = #name
    static const char *const names[] = {
        NAMED(access),      NAMED(chmod),          NAMED(clock_gettime), NAMED(close),   NAMED(fallocate),
        NAMED(getpid),      NAMED(gettid),         NAMED(getuid),        NAMED(lseek),   NAMED(madvise),
        NAMED(mkdir),       NAMED(mmap),           NAMED(mprotect),      NAMED(mremap),  NAMED(munmap),
        NAMED(nanosleep),   NAMED(newfstatat),     NAMED(openat),        NAMED(prctl),   NAMED(prlimit64),
        NAMED(pwritev),     NAMED(read),           NAMED(readlink),      NAMED(rename),  NAMED(rt_sigpending),
        NAMED(sched_yield), NAMED(rt_sigprocmask), NAMED(stat),          NAMED(tkill),   NAMED(uname),
        NAMED(write),       NAMED(geteuid),        NAMED(getgid),        NAMED(getegid), NAMED(pread64)};
#undef NAMED
    return number < COUNT_OF(names) && names[number] ? names[number] : "a system call";
}

static bool warn_of_breadcrumbs(const char *folder, uint64_t known, const struct listener *listener)
{
    struct tally_totals totals = lasting_breadcrumbs(folder, known);
    if (totals.refused_call == TALLY_COUNTER_IS_OFF)
        listener->warn("the program turned off the time-stamp counter, which Graft's probes read, so what they could "
                       "not record counts as lost; record counts or samples instead");
    else if (totals.refused_call)
        listener->warn("a seccomp sandbox forbade Graft's probes to call %s, so what they could not record counts as "
                       "lost; " REMEDY,
                       name_of_system_call(totals.refused_call - 1));
    if (totals.breadcrumbs <= known)
        return false;
    uint64_t count = totals.breadcrumbs - known;
    listener->warn("%" PRIu64 " %s died while Graft's probes called %s, most likely killed by seccomp; " REMEDY, count,
                   count == 1 ? "process" : "processes", name_of_system_call(totals.system_call));
    return true;
}

void warn_of_sandbox_kills(const char *folder, const struct listener *listener)
{
    warn_of_breadcrumbs(folder, 0, listener);
}

struct error *sandbox_watch_finish(const struct sandbox_watch *watch, const struct outcome *outcome,
                                   const struct listener *listener)
{
    bool is_sandbox_end = outcome->status == 128 + SIGSYS || outcome->was_in_strict_mode;
    if (!warn_of_breadcrumbs(watch->folder, watch->earlier_breadcrumbs, listener) && is_sandbox_end)
        listener->warn("the command was killed under seccomp. If it runs well without Graft, its sandbox forbids what "
                       "the probes need; " REMEDY);
    int left = 0;
    if (!watch->bytes || ioctl(watch->descriptor, FIONREAD, &left) != 0 || (uint64_t)left >= watch->bytes)
        return NULL;
    return recording_add_to_tally(watch->folder, packer_identity(), watch->bytes - (uint64_t)left);
}
