/* Tells a bulk call that was cut short from a call whose short count is its own, and sets up the calls for the rest.
 * Only registers are changed, never the program's memory. */
#include "process/sample/bulk_calls.h"

#include "base/files/procfs.h"
#include "base/numbers.h"
#include "process/tracee.h"

#include <fcntl.h>
#include <linux/major.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>

enum {
    LARGEST_COUNT = 0x7ffff000, /* the kernel moves no more in one call */
    SYSCALL_SIZE = 2,           /* of the instruction */
    NAME_SIZE = 64,
};

enum channel {
    CHANNEL_OTHER,  /* also any that does not block */
    CHANNEL_PIPE,   /* or a terminal */
    CHANNEL_SOCKET, /* of a kind that may keep the bounds of messages */
    CHANNEL_STREAM, /* a socket that does not */
    CHANNEL_DEVICE, /* /dev/zero, /dev/urandom and their like */
};

/* The number in a field of a file in /proc/ID; all ones if there is none. */
static uint64_t proc_field(pid_t thread, const char *file, const char *label, int base)
{
    char *text = procfs_read_text(thread, file);
    const char *field = strstr(text, label);
    uint64_t value = field ? strtoull(field + strlen(label), NULL, base) : UINT64_MAX;
    free(text);
    return value;
}

static enum channel channel_at(const char *path)
{
    struct stat status;
    char protocol[NAME_SIZE] = "";
    if (stat(path, &status) != 0)
        return CHANNEL_OTHER;
    if (S_ISSOCK(status.st_mode)) {
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
        return strstr(protocol, "TCP") || strstr(protocol, "STREAM") ? CHANNEL_STREAM : CHANNEL_SOCKET;
    }
    uint32_t driver = S_ISCHR(status.st_mode) ? major(status.st_rdev) : UNNAMED_MAJOR;
    if (S_ISFIFO(status.st_mode) || driver == TTY_MAJOR || driver == TTYAUX_MAJOR || driver == UNIX98_PTY_SLAVE_MAJOR)
        return CHANNEL_PIPE;
    return driver == MEM_MAJOR && minor(status.st_rdev) < 10 ? CHANNEL_DEVICE : CHANNEL_OTHER; /* 11 is /dev/kmsg */
}

static enum channel channel_of(pid_t thread, uint32_t descriptor)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "fdinfo/%u", descriptor);
    if (proc_field(thread, name, "flags:", 8) & O_NONBLOCK)
        return CHANNEL_OTHER;
    snprintf(name, sizeof name, "/proc/%d/fd/%u", thread, descriptor);
    return channel_at(name);
}

/* What the program asked for. */
struct request {
    struct iovec rest; /* the next piece; empty if all has been moved */
    uint32_t flags;    /* MSG_* */
    bool receives;
};

static struct iovec rest_of_buffer(uint64_t address, uint64_t size, uint64_t done)
{
    return (struct iovec){(void *)(address + done), size - min_u64(size, done)};
}

static struct iovec rest_of_vector(pid_t thread, uint64_t address, uint64_t count, uint64_t done)
{
    struct iovec parts[UIO_MAXIOV];
    count = process_read_memory(thread, address, parts, min_u64(count, UIO_MAXIOV) * sizeof *parts) / sizeof *parts;
    for (size_t i = 0; i < count; done -= parts[i++].iov_len)
        if (done < parts[i].iov_len)
            return rest_of_buffer((uint64_t)parts[i].iov_base, parts[i].iov_len, done);
    return (struct iovec){0};
}

/* Control messages are sent with the first byte. But they may arrive with any, and a piece's call would lose them. */
static struct iovec rest_of_message(pid_t thread, uint64_t address, bool receives, uint64_t done)
{
    struct msghdr message;
    if (process_read_memory(thread, address, &message, sizeof message) != sizeof message ||
        (receives && message.msg_control))
        return (struct iovec){0};
    return rest_of_vector(thread, (uint64_t)message.msg_iov, message.msg_iovlen, done);
}

static struct request request_of(pid_t thread, const struct user_regs_struct *call)
{
    uint64_t number = call->orig_rax;
    bool receives = number == SYS_read || number == SYS_readv || number == SYS_recvfrom || number == SYS_recvmsg;
    switch (number) {
    case SYS_read:
    case SYS_write:
        return (struct request){rest_of_buffer(call->rsi, call->rdx, call->rax), 0, receives};
    case SYS_readv:
    case SYS_writev:
        return (struct request){rest_of_vector(thread, call->rsi, call->rdx, call->rax), 0, receives};
    case SYS_recvfrom:
    case SYS_sendto:
        return (struct request){rest_of_buffer(call->rsi, call->rdx, call->rax), (uint32_t)call->r10, receives};
    case SYS_recvmsg:
    case SYS_sendmsg:
        return (struct request){rest_of_message(thread, call->rsi, receives, call->rax), (uint32_t)call->rdx, receives};
    case SYS_sendfile:
        return (struct request){rest_of_buffer(0, call->r10, call->rax)};
    case SYS_getrandom:
        return (struct request){rest_of_buffer(call->rdi, call->rsi, call->rax)};
    default:
        return (struct request){0};
    }
}

/* Whether the call goes on until it has moved everything, unless a signal, an error or a timeout ends it. */
static bool moves_all(const struct request *request, enum channel channel)
{
    if (request->flags & ~(uint32_t)(MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CMSG_CLOEXEC))
        return false;
    if (request->receives)
        return channel == CHANNEL_DEVICE || (channel == CHANNEL_STREAM && (request->flags & MSG_WAITALL));
    return channel != CHANNEL_OTHER;
}

/* Turns the registers of a call into those of the call for its next piece. Returns false if it is to have none. */
static bool aim_at_piece(pid_t thread, const struct request *request, struct user_regs_struct *call)
{
    call->rax = call->orig_rax;
    if (call->orig_rax == SYS_getrandom) {
        call->rdi = (uint64_t)request->rest.iov_base;
        call->rsi = request->rest.iov_len;
        return true;
    }
    enum channel channel = channel_of(thread, (uint32_t)call->rdi);
    bool is_socket = channel == CHANNEL_SOCKET || channel == CHANNEL_STREAM;
    if (call->orig_rax ==
        SYS_sendfile) { /* the kernel has advanced the offset; into a pipe, it stops when that is full */
        call->r10 = request->rest.iov_len;
        return is_socket;
    }
    call->rsi = (uint64_t)request->rest.iov_base;
    call->rdx = request->rest.iov_len;
    call->r10 = request->flags | MSG_NOSIGNAL; /* a call that has sent something raises no SIGPIPE */
    call->r8 = call->r9 = 0;
    if (is_socket)
        call->rax = request->receives ? SYS_recvfrom : SYS_sendto;
    else
        call->rax = request->receives ? SYS_read : SYS_write;
    return moves_all(request, channel) && (call->rax == call->orig_rax || !thread_has_sandbox(thread));
}

void bulk_call_go_on(struct bulk_call *bulk, pid_t thread)
{
    struct user_regs_struct own;
    /* `syscall` leaves its return address in rcx, unlike `int $0x80`, whose calls have other numbers. The two also
     * differ if the kernel has just set a call up to start again. */
    if (ptrace(PTRACE_GETREGS, thread, NULL, &own) != 0 || !own.rax || own.rax >= LARGEST_COUNT || own.rcx != own.rip)
        return;
    struct request request = request_of(thread, &own);
    struct user_regs_struct piece = own;
    request.rest.iov_len = min_u64(request.rest.iov_len, LARGEST_COUNT - own.rax);
    if (!request.rest.iov_len || !aim_at_piece(thread, &request, &piece))
        return;
    piece.rip -= SYSCALL_SIZE;
    if (ptrace(PTRACE_SETREGS, thread, NULL, &piece) == 0)
        *bulk = (struct bulk_call){own, request.rest.iov_len, BULK_PREPARED};
}

/* Whether the signal would not have woken the thread, had that not been traced. SIGPIPE comes with an error, which
 * ends a bulk call in any case. */
static bool is_ignored(pid_t thread, int signal)
{
    uint64_t bit = UINT64_C(1) << (signal - 1);
    if (signal == SIGPIPE || (proc_field(thread, "status", "\nSigCgt:", 16) & bit))
        return false;
    return signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH ||
           (proc_field(thread, "status", "\nSigIgn:", 16) & bit);
}

/* Adds what a piece's call has moved to the count, and returns whether the bulk call should go on. If an ignored signal
 * has cut the piece short, that signal's own stop comes next. */
static bool count_piece(struct bulk_call *bulk, pid_t thread)
{
    struct user_regs_struct piece;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &piece) != 0)
        return false;
    if ((int64_t)piece.rax <= 0)
        return bulk->was_interrupted && call_was_broken_off((int64_t)piece.rax);
    bulk->registers.rax += piece.rax;
    return bulk->was_interrupted || piece.rax == bulk->piece_size;
}

bool bulk_call_take_stop(struct bulk_call *bulk, pid_t thread, int status, bool is_wanted)
{
    bool is_at_call = tracee_is_at_call(status);
    bulk->was_interrupted |= is_wanted;
    if (is_at_call && bulk->stage == BULK_PREPARED) {
        bulk->stage = BULK_IN_CALL;
        return false;
    }
    bool goes_on = is_at_call
                       ? count_piece(bulk, thread)
                       : tracee_was_interrupted(status) || (!(status >> 16) && is_ignored(thread, WSTOPSIG(status)));
    if (bulk->stage != BULK_NONE && status >> 16 != PTRACE_EVENT_EXEC) /* that is another thread's, with this ID */
        ptrace(PTRACE_SETREGS, thread, NULL, &bulk->registers);
    bulk->stage = BULK_NONE;
    return goes_on;
}
