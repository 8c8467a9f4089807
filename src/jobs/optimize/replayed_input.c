/* A thread passes standard input on to the first run through a pipe, and keeps a copy. */
#include "jobs/optimize/replayed_input.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads/start.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Waits for input, even if the descriptor is one that does not block. */
static ssize_t read_input(char *bytes, size_t capacity)
{
    for (;;) {
        ssize_t size = read(STDIN_FILENO, bytes, capacity);
        if (size >= 0 || errno != EAGAIN)
            return size;
        poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1);
    }
}

/* The thread is cancelled while it waits for input or for room in the pipe. */
static void *feed(void *context)
{
    static char bytes[1 << 16];
    struct replayed_input *input = context;
    for (ssize_t size; (size = read_input(bytes, sizeof bytes)) > 0;) {
        input->is_incomplete |= write(input->copy, bytes, (size_t)size) != size;
        if (write(input->pipe[1], bytes, (size_t)size) != size)
            break;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    close(input->pipe[1]);
    input->pipe[1] = -1;
    return NULL;
}

static struct error *start_feeding(struct replayed_input *input)
{
    input->is_feeding = thread_start_without_signals(&input->feeder, feed, input);
    return input->is_feeding ? NULL : error_from_errno("standard input: cannot copy it");
}

static void stop_feeding(struct replayed_input *input)
{
    if (!input->is_feeding)
        return;
    pthread_cancel(input->feeder);
    pthread_join(input->feeder, NULL);
    input->is_feeding = false;
}

struct error *replayed_input_init(const char *scratch, struct replayed_input *input)
{
    struct stat status;
    *input = (struct replayed_input){STDIN_FILENO, -1, .copy = -1, .pipe = {-1, -1}};
    if (fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode))
        return NULL;
    input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (input->start >= 0)
        return NULL;
    input->copy_path = text_format("%s/input", scratch);
    input->copy = open(input->copy_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (input->copy < 0 || pipe2(input->pipe, O_CLOEXEC) != 0)
        return error_from_errno("%s", input->copy_path);
    input->descriptor = input->pipe[0];
    input->start = 0;
    return start_feeding(input);
}

struct error *replayed_input_rewind(struct replayed_input *input)
{
    stop_feeding(input);
    if (input->is_incomplete)
        return error_create("%s: could not keep a copy of standard input; free some space there", input->copy_path);
    if (input->copy_path)
        input->descriptor = input->copy;
    if (input->start >= 0 && lseek(input->descriptor, input->start, SEEK_SET) < 0)
        return error_from_errno("standard input: cannot read it again");
    return NULL;
}

void replayed_input_deinit(struct replayed_input *input)
{
    stop_feeding(input);
    const int descriptors[] = {input->copy, input->pipe[0], input->pipe[1]};
    for (size_t i = 0; input->copy_path && i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(input->copy_path);
}
