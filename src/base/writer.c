#include "base/writer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    DRAIN_THRESHOLD = 60 * 1024
};

void writer_drain(struct writer *writer)
{
    if (writer->text.length >= DRAIN_THRESHOLD)
        writer_flush(writer);
}

bool writer_flush(struct writer *writer)
{
    for (size_t done = 0; done < writer->text.length && !writer->failure;) {
        ssize_t count =
            write(writer->descriptor, writer->text.data + done, writer->text.length - done);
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
