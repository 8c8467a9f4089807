/* Finds stand-ins in a scratch folder (src/process/launch/stand_in.h), and asks Graft for those that are not there yet.
 * They lie in a mirror of their originals' folders, so they may run under their own paths. */
#include "audit.h"

#include "runtime/abi/audit_protocol.h"

#include <linux/auxvec.h>
#include <linux/time.h>
#include <linux/time_types.h>
#include <linux/uio.h>
#include <linux/un.h>

/* struct msghdr, and a control message with one descriptor. The kernel's headers have neither. */
struct message {
    void *address;
    uint32_t address_size;
    struct iovec *parts;
    size_t part_count;
    void *control;
    size_t control_size;
    int32_t flags;
};

struct passed_descriptor {
    size_t size;
    int32_t level;
    int32_t type;
    int32_t descriptor;
};

static struct text folder_copy; /* a process title may overwrite the variable */
static const char *folder;      /* NULL without the variable */
static struct text link_path;
static char stand_in[PATH_MAX];

/* The path of the file's stand-in, valid until the next call; or NULL. */
static const char *linked_stand_in(const char *path)
{
    uint64_t version = folder ? version_of_file(path) : 0;
    if (!version)
        return NULL;
    text_set(&link_path, folder);
    text_add(&link_path, "/");
    text_add_decimal(&link_path, version);
    int64_t length = SYSTEM_CALL(__NR_readlink, link_path.bytes, stand_in, sizeof stand_in - 1);
    if (length <= 0)
        return NULL;
    stand_in[length] = '\0';
    return version_of_file(stand_in) ? stand_in : NULL; /* this user may be barred from it */
}

/* Waits for the answer. Returns the descriptor that came with it, or -1. */
static int64_t receive_answer(int64_t channel)
{
    const int32_t close_on_exec = 0x40000000;
    struct passed_descriptor control = {.descriptor = -1};
    char byte;
    struct message message = {
        .parts = &(struct iovec){&byte, 1}, .part_count = 1, .control = &control, .control_size = sizeof control};
    while (SYSTEM_CALL(__NR_recvmsg, channel, &message, close_on_exec) == -EINTR)
        ;
    return control.descriptor;
}

static struct request_origin own_origin(void)
{
    struct __kernel_timespec now = {0};
    SYSTEM_CALL(__NR_clock_gettime, CLOCK_MONOTONIC, &now);
    return (struct request_origin){(uint64_t)SYSTEM_CALL(__NR_gettid),
                                   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
}

static void send_request(int64_t channel, const char *path)
{
    const int32_t no_signal = 0x4000;
    const int32_t writing = 1;
    struct text *request = &link_path;
    int64_t length = path[0] == '/' ? 0 : SYSTEM_CALL(__NR_getcwd, stand_in, sizeof stand_in);
    text_set(request, length > 0 ? stand_in : "");
    text_add(request, length > 0 ? "/" : "");
    text_add(request, path);
    struct request_origin origin = own_origin();
    SYSTEM_CALL(__NR_sendto, channel, request->bytes, request->length + 1, no_signal);
    SYSTEM_CALL(__NR_sendto, channel, &origin, sizeof origin, no_signal);
    SYSTEM_CALL(__NR_shutdown, channel, writing);
}

/* Connects to the socket at link_path. A path that is too long for a socket's address is given through a descriptor. */
static bool connect_to_graft(int64_t channel, int32_t family)
{
    struct sockaddr_un address = {.sun_family = (uint16_t)family};
    int64_t socket = link_path.length < sizeof address.sun_path ? -1 : system_open(link_path.bytes, O_PATH);
    if (socket >= 0) {
        text_set(&link_path, "/proc/thread-self/fd/");
        text_add_decimal(&link_path, (uint64_t)socket);
    }
    if (link_path.length < sizeof address.sun_path)
        __builtin_memcpy(address.sun_path, link_path.bytes, link_path.length);
    bool is_connected = address.sun_path[0] && SYSTEM_CALL(__NR_connect, channel, &address, sizeof address) == 0;
    if (socket >= 0)
        system_close(socket);
    return is_connected;
}

/* Asks Graft to make a stand-in. Returns a descriptor for the root of the mirror, or -1. */
static int64_t ask_for(const char *path)
{
    const int32_t local_family = 1;
    const int32_t stream = 1;
    text_set(&link_path, folder);
    text_add(&link_path, "/" STAND_IN_SOCKET_NAME);
    if (SYSTEM_CALL(__NR_access, link_path.bytes, 0) != 0 || SYSTEM_CALL(__NR_access, path, 0) != 0)
        return -1;
    int64_t channel = SYSTEM_CALL(__NR_socket, local_family, stream | O_CLOEXEC, 0);
    int64_t mirror = -1;
    if (channel >= 0 && connect_to_graft(channel, local_family)) {
        send_request(channel, path);
        mirror = receive_answer(channel);
    }
    if (channel >= 0)
        system_close(channel);
    return mirror;
}

const char *stand_in_for_library(const char *path, bool becomes_name)
{
    (void)becomes_name;
    const char *found = linked_stand_in(path);
    if (found || !folder)
        return found;
    int64_t mirror = ask_for(path);
    if (mirror >= 0)
        system_close(mirror);
    return linked_stand_in(path);
}

void library_was_opened(const struct loaded_file *file)
{
    (void)file;
}

/* Execs the program's stand-in, if it has one. Started through the mirror's descriptor, the stand-in has its
 * original's path in /proc/self/exe, so whatever it does beside itself happens in the real folder. Started by its
 * own path, it works in the mirror. */
static void start_stand_in(const char *own_path, char **arguments, char **environment)
{
    int64_t mirror = ask_for(own_path);
    const char *program = linked_stand_in("/proc/self/exe");
    const char *in_folder = program ? value_of(program, folder) : NULL;
    const char *in_mirror = in_folder ? value_of(in_folder, "/" STAND_IN_ROOT_NAME "/") : NULL;
    if (in_mirror && mirror >= 0)
        SYSTEM_CALL(__NR_execveat, mirror, in_mirror, arguments, environment, 0);
    if (mirror >= 0)
        system_close(mirror);
    if (program)
        SYSTEM_CALL(__NR_execve, program, arguments, environment);
}

/* After the execveat in start_stand_in, AT_EXECFN is "/dev/fd/N/PATH", though the descriptor is closed. This leaves
 * "/PATH". */
static void mend_executable_name(const char *own_path)
{
    char *name = (char *)auxiliary_value(AT_EXECFN);
    const char *rest = name ? value_of(name, "/dev/fd/") : NULL;
    while (rest && *rest >= '0' && *rest <= '9')
        rest++;
    const char *end = rest && *own_path ? value_of(rest, own_path) : NULL;
    if (end && !*end)
        while (rest <= end)
            *name++ = *rest++;
}

bool start_standing_in(char **arguments, char **environment)
{
    static struct text own_path;
    const char *variable = find_variable(environment, STAND_IN_VARIABLE "=");
    if (!variable)
        return false;
    text_set(&folder_copy, variable);
    folder = folder_copy.bytes;
    read_own_path(&own_path);
    start_stand_in(own_path.bytes, arguments, environment);
    mend_executable_name(own_path.bytes);
    return true;
}
