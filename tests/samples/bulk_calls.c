/* Makes large blocking reads and writes, and checks their counts and bytes. The argument chooses the case. */
#include <assert.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 1 << 20,
    ROUNDS = 30
};

enum way {
    WRITE,
    WRITEV,
    SEND, /* the ways from here on use sockets */
    SENDMSG,
    SENDFILE,
    WAYS
};

static uint8_t sent[SIZE];
static uint8_t received[SIZE];

/* The kernel keeps the registers of a call's arguments, and compilers rely on that. */
static int64_t write_directly(int descriptor)
{
    int64_t result = SYS_write;
    const uint8_t *bytes = sent;
    size_t size = SIZE;
    __asm__ volatile("syscall" : "+a"(result), "+S"(bytes), "+d"(size) : "D"(descriptor) : "rcx", "r11", "memory");
    assert(bytes == sent && size == SIZE);
    return result;
}

static int64_t put(enum way way, int descriptor, int file)
{
    struct iovec parts[] = {{sent, 300001}, {sent, 0}, {sent + 300001, 7}, {sent + 300008, SIZE - 300008}};
    switch (way) {
    case WRITE:
        return write_directly(descriptor);
    case WRITEV:
        return writev(descriptor, parts, 4);
    case SEND:
        return send(descriptor, sent, SIZE, 0);
    case SENDMSG:
        return sendmsg(descriptor, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0);
    default:
        return sendfile(descriptor, file, &(off_t){0}, SIZE);
    }
}

static int64_t get(enum way way, int descriptor)
{
    struct iovec parts[] = {{received, 500001}, {received + 500001, SIZE - 500001}};
    if (way == SENDMSG)
        return recvmsg(descriptor, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_WAITALL);
    if (way >= SEND)
        return recv(descriptor, received, SIZE, MSG_WAITALL);
    int64_t done = 0;
    for (int64_t count; done < SIZE && (count = read(descriptor, received + done, (size_t)(SIZE - done))) > 0;)
        done += count;
    return done;
}

static void expect_success(pid_t child)
{
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}

static void move_all(enum way way, int file)
{
    int ends[2];
    assert((way >= SEND ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    pid_t child = fork();
    close(ends[!child]);
    for (int round = 0; round < ROUNDS; round++) {
        memset(received, 0, SIZE);
        assert((child ? put(way, ends[1], file) : get(way, ends[0])) == SIZE);
        assert(child || memcmp(sent, received, SIZE) == 0);
    }
    if (!child)
        _exit(read(ends[0], received, 1) != 0);
    close(ends[1]);
    expect_success(child);
}

static void move_in_all_ways(void)
{
    int file = (int)syscall(SYS_memfd_create, "sent", 0);
    int zeros = open("/dev/zero", O_RDONLY);
    assert(write(file, sent, SIZE) == SIZE);
    for (enum way way = WRITE; way < WAYS; way++)
        move_all(way, file);
    for (int round = 0; round < ROUNDS; round++)
        assert(getrandom(received, SIZE, 0) == SIZE && read(zeros, received, SIZE) == SIZE);
}

/* Returns the count of a write during which the writer gets an ignored signal, and then `second`. After that the reader
 * takes `taken` bytes, and ends once the write has, or at once if `second` is zero. */
static int64_t write_with_signals(int second, size_t taken)
{
    int ends[2];
    assert(pipe(ends) == 0);
    pid_t child = fork();
    close(ends[!child]);
    if (!child) {
        for (int waiting = 0; !waiting; usleep(1000))
            ioctl(ends[0], FIONREAD, &waiting);
        kill(getppid(), SIGWINCH);
        usleep(20000);
        kill(getppid(), second);
        if (second && !taken)
            pause();
        _exit(taken && (get(WRITE, ends[0]) != SIZE || memcmp(sent, received, SIZE) != 0));
    }
    int64_t count = write_directly(ends[1]);
    close(ends[1]);
    if (taken)
        expect_success(child);
    else
        kill(child, SIGKILL);
    return count;
}

static void do_nothing(int number)
{
    (void)number;
}

/* These counts are short without Graft too, and a call for the rest would never return. */
static void keep_short_counts(void)
{
    int stream[2];
    int packets[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, stream) == 0 && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, packets) == 0);
    for (int round = 0; round < 50 * ROUNDS; round++) {
        int64_t count = send(stream[1], sent, SIZE, MSG_DONTWAIT);
        assert(count > 0 && count < SIZE && read(stream[0], received, SIZE) == count);
        assert(write(packets[1], sent, 50000) == 50000 && recv(packets[0], received, SIZE, MSG_WAITALL) == 50000);
    }
}

/* The count may be short, but the program must live. */
static void write_in_sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_sendto, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    pid_t child = fork();
    close(ends[!child]);
    if (!child) {
        assert(read(ends[0], received, 1) == 1 && kill(getppid(), SIGWINCH) == 0);
        usleep(20000);
        _exit(get(WRITE, ends[0]) <= 0);
    }
    assert(write_directly(ends[1]) > 0);
    close(ends[1]);
    expect_success(child);
}

/* Writes to the standard output for ever, and goes on behind a short count. */
static void write_on(void)
{
    for (int64_t done = 0, count;; done = (done + count) % SIZE)
        assert((count = write(STDOUT_FILENO, sent + done, (size_t)(SIZE - done))) > 0);
}

int main(int count, char **words)
{
    assert(count == 2);
    for (uint32_t i = 0; i < SIZE; i++)
        sent[i] = (uint8_t)(i * 2654435761U >> 24);
    if (strcmp(words[1], "endless") == 0)
        write_on();
    move_in_all_ways();
    keep_short_counts();
    signal(SIGUSR1, do_nothing);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    assert(write_with_signals(SIGUSR2, SIZE) == SIZE && write_with_signals(SIGCONT, SIZE) == SIZE);
    int64_t capacity = write_with_signals(SIGUSR1, 0);
    assert(capacity > 0 && capacity < SIZE && write_with_signals(0, 0) == capacity);
    write_in_sandbox();
    return 0;
}
