#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/os/job.h"
#include "target/live/process.h"

enum {
    VECTOR_LIMIT = 256,
    FEWEST_SHARED_PIECES = 4,
};

static struct iovec remote_block(uint64_t address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
}

/* Gives the bytes read before the first fault, or -1 if the file must be used instead. */
static ssize_t read_vector(struct live_process *process, const struct iovec *local,
                           const struct iovec *remote, size_t count)
{
    if (process->memory_file_only)
        return -1;
    ssize_t length = process_vm_readv(process->reader, local, count, remote, count, 0);
    if (length >= 0)
        return length;
    if (errno == EFAULT || errno == EINVAL || errno == ENOMEM)
        return 0;
    /* A seccomp filter refuses the call, or the thread that it named has ended. */
    process->memory_file_only = true;
    return -1;
}

size_t live_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    struct live_process *process = live_process_of(target);
    struct iovec local = {buffer, size};
    struct iovec remote = remote_block(address, size);
    ssize_t length = read_vector(process, &local, &remote, 1);
    if (length < 0)
        length = pread(process->memory, buffer, size, (off_t)address);
    return length < 0 ? 0 : (size_t)length;
}

/* Settles the requests up to the first that fails, and gives how many. */
static size_t read_some(struct live_process *process, struct read_request *requests, size_t count)
{
    struct iovec local[VECTOR_LIMIT];
    struct iovec remote[VECTOR_LIMIT];
    if (!count)
        return 0;
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){requests[i].buffer, requests[i].size};
        remote[i] = remote_block(requests[i].address, requests[i].size);
    }
    ssize_t length = read_vector(process, local, remote, count);
    if (length < 0) {
        for (struct read_request *request = requests; request < requests + count; request++)
            request->done =
                target_read(&process->target, request->address, request->buffer, request->size);
        return count;
    }
    size_t left = (size_t)length;
    for (size_t i = 0; i < count; i++) {
        requests[i].done = requests[i].size <= left;
        if (!requests[i].done)
            return i + 1;
        left -= requests[i].size;
    }
    return count;
}

struct many_reads {
    struct live_process *process;
    struct read_request *requests;
    size_t count;
};

static void read_piece(void *context, size_t piece)
{
    const struct many_reads *reads = context;
    size_t end = MIN((piece + 1) * VECTOR_LIMIT, reads->count);
    for (size_t done = piece * VECTOR_LIMIT; done < end;)
        done += read_some(reads->process, reads->requests + done, end - done);
}

void live_read_many(struct target *target, struct read_request *requests, size_t count)
{
    struct many_reads reads = {live_process_of(target), requests, count};
    struct job job = {
        .run = read_piece, .context = &reads, .pieces = (count + VECTOR_LIMIT - 1) / VECTOR_LIMIT};
    /* A stopped thread's few reads must not wait for the lock of the jobs. */
    if (job.pieces <= 1) {
        read_piece(&reads, 0);
        return;
    }
    if (job.pieces >= FEWEST_SHARED_PIECES)
        job_offer(&job);
    job_finish(&job);
}

bool live_is_alive(struct target *target)
{
    /* An unmapped address is an error while the memory exists, and the file's end afterwards. */
    char byte;
    return pread(live_process_of(target)->memory, &byte, 1, 0) != 0;
}
