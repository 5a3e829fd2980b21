#include "base/writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum {
    DRAIN_THRESHOLD = 60 * 1024,
    PATIENCE_MS = 1000,
};

void writer_drain(struct writer *writer)
{
    if (writer->text.length >= DRAIN_THRESHOLD)
        writer_flush(writer);
}

static bool await_room(const struct writer *writer)
{
    struct pollfd sources[] = {{writer->descriptor, POLLOUT, 0}, {writer->interrupt, POLLIN, 0}};
    if (!writer->impatient)
        poll(sources, 2, -1);
    return sources[0].revents || poll(sources, 1, PATIENCE_MS) != 0;
}

bool writer_flush(struct writer *writer)
{
    for (size_t done = 0; done < writer->text.length && !writer->failure;) {
        size_t size = writer->text.length - done;
        if (writer->interrupt && !await_room(writer)) {
            writer->failure = EINTR;
            break;
        }
        /* That much fits into any pipe that has room. */
        ssize_t count = write(writer->descriptor, writer->text.data + done,
                              writer->interrupt && size > PIPE_BUF ? PIPE_BUF : size);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = writer->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            writer->failure = errno;
    }
    writer->text.length = 0;
    return !writer->failure;
}

void writer_free(struct writer *writer)
{
    text_free(&writer->text);
}
