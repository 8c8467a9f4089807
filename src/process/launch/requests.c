/* Serves requests for stand-ins on a Unix socket in the stand-ins' folder, one at a time. */
#include "process/launch/requests.h"

#include "base/files/version.h"
#include "base/memory.h"
#include "base/threads/start.h"
#include "runtime/abi/audit_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Whether the process that asks may have a stand-in of this file. Root's command may change to another user, who
 * must not get root to copy out what that user cannot read. */
static bool may_read(int channel, const char *path)
{
    struct ucred asker;
    struct stat status;
    return getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &asker, &(socklen_t){sizeof asker}) == 0 &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (asker.uid == geteuid() || (!geteuid() && (status.st_mode & S_IROTH)));
}

/* A program that is started through the detached mirror sees its real path in /proc/self/exe. */
static void send_descriptor(int channel, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    sendmsg(channel, &message, MSG_NOSIGNAL);
}

/* `request` has `size` bytes, and a terminator behind them. */
static void note_pause(const struct request_server *server, int channel, const char *request, ssize_t size)
{
    struct request_origin origin;
    struct ucred asker;
    if (!server->pauses || size != (ssize_t)(strlen(request) + 1 + sizeof origin) ||
        getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &asker, &(socklen_t){sizeof asker}) != 0)
        return;
    memcpy(&origin, request + strlen(request) + 1, sizeof origin);
    pause_log_add(server->pauses, asker.pid, (pid_t)origin.thread, origin.start);
}

static void answer(struct request_server *server, int channel)
{
    char path[PATH_MAX + sizeof(struct request_origin) + 1] = {0};
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));
    ssize_t size = recv(channel, path, sizeof path - 1, MSG_WAITALL);
    char *real = size > 0 ? realpath(path, NULL) : NULL;
    const char *own = server->stand_ins->folder;
    if (real && strncmp(real, own, strlen(own)) != 0 && may_read(channel, real) &&
        (server->asks_again || !(*map_at(&server->answered, file_version(real, 0)))++) &&
        !stand_in_for(server->stand_ins, real))
        server->make(server->context, real);
    free(real);
    note_pause(server, channel, path, size);
    if (server->detached_mirror >= 0)
        send_descriptor(channel, server->detached_mirror);
    close(channel);
}

static void *serve(void *context)
{
    struct request_server *server = context;
    for (int channel; (channel = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 || errno == ECONNABORTED;)
        if (channel >= 0)
            answer(server, channel);
    shutdown(server->listener, SHUT_RDWR); /* after a failure, no later asker may wait for an answer */
    return NULL;
}

/* A socket's address is short, so the folder is named by a descriptor. */
static bool listen_in(const char *path, int listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" STAND_IN_SOCKET_NAME, folder);
    unlinkat(folder, STAND_IN_SOCKET_NAME, 0); /* an earlier server's */
    bool is_listening = bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                        chmod(address.sun_path, geteuid() ? 0600 : 0666) == 0 && listen(listener, SOMAXCONN) == 0;
    close(folder);
    return is_listening;
}

static void close_server(struct request_server *server)
{
    if (server->listener >= 0)
        close(server->listener);
    if (server->detached_mirror >= 0)
        close(server->detached_mirror);
    map_deinit(&server->answered);
    *server = (struct request_server){0};
}

struct error *request_server_start(struct stand_ins *stand_ins, stand_in_maker *make, void *context,
                                   struct request_server *server)
{
    TRY(stand_ins_take_requests(stand_ins));
    int mirror = stand_ins->rights == MOUNTS_FORBIDDEN ? -1 : open_detached_mount(stand_ins->mirror.root);
    *server = (struct request_server){stand_ins, make, context, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), mirror};
    if (server->listener >= 0 && listen_in(stand_ins->folder, server->listener) &&
        thread_start_without_signals(&server->thread, serve, server))
        return NULL;
    struct error *error = error_from_errno("%s/" STAND_IN_SOCKET_NAME, stand_ins->folder);
    close_server(server);
    return error;
}

void request_server_stop(struct request_server *server)
{
    if (!server->make)
        return;
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close_server(server);
}
