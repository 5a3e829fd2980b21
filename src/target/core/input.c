#include "target/core/input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/codec/decompressor.h"
#include "base/size.h"

enum {
    HOLE_BYTES = 4096,
    CHUNK_BYTES = 256 * 1024,
    /* Others use the disk too: this much of it, or a twentieth if that is less, stays free. */
    RESERVE_BYTES = 256 * 1024 * 1024,
};

struct unpacker {
    int source;
    const struct codec *codec;
    void *state;
    const char *directory;
    struct codec_buffers buffers;
    uint8_t packed[CHUNK_BYTES];
    uint8_t unpacked[CHUNK_BYTES];
};

size_t read_at(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t part =
            pread(descriptor, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (part > 0)
            done += (size_t)part;
        else if (part == 0 || errno != EINTR)
            break;
    }
    return done;
}

/* The file has no name, so it goes with its descriptor however jpns ends. */
static int create_nameless(const char *directory)
{
    int descriptor = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return descriptor;
    AUTO_FREE char *name = alloc_printf("%s/jpns-core-XXXXXX", directory);
    descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name);
    return descriptor;
}

static const char *temporary_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"; /* /tmp is often in memory */
}

static bool fail_to_store(const struct core_input *input, int cause, struct error *error)
{
    const char *directory = input->unpacker->directory;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail(error, error_code_of(cause),
                    "no room in %s to unpack %s (%s after %s): set TMPDIR to a directory with "
                    "more space%s",
                    directory, input->path, strerror(cause), size_in_words(input->size).text,
                    cause == EFBIG ? ", or raise `ulimit -f`" : "");
    return fail(error, error_code_of(cause),
                "cannot unpack %s in %s (%s): set TMPDIR to a directory that you can write",
                input->path, directory, strerror(cause));
}

/* Both give 0 or an errno value. */
static int check_room(int descriptor, size_t size)
{
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) != 0 || !disk.f_blocks)
        return 0;
    uint64_t reserve = MIN((uint64_t)RESERVE_BYTES, disk.f_blocks * disk.f_frsize / 20);
    return disk.f_bavail * disk.f_frsize < reserve + size ? ENOSPC : 0;
}

static int write_at(int descriptor, uint64_t offset, const uint8_t *bytes, size_t size)
{
    int cause = size ? check_room(descriptor, size) : 0;
    for (size_t done = 0; !cause && done < size;) {
        ssize_t part = pwrite(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (part > 0)
            done += (size_t)part;
        else if (part == 0 || errno != EINTR)
            cause = part ? errno : ENOSPC;
    }
    return cause;
}

/* The end of the run of blocks from `at` that are all zeros, or that all hold something. */
static size_t run_end(const uint8_t *bytes, size_t at, size_t size, bool zeros)
{
    static const uint8_t hole[HOLE_BYTES];
    while (at < size && (memcmp(bytes + at, hole, MIN(size - at, sizeof hole)) == 0) == zeros)
        at += MIN(size - at, sizeof hole);
    return at;
}

static bool append(struct core_input *input, const uint8_t *bytes, size_t size, struct error *error)
{
    /* Growing past this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && input->size + size > limit.rlim_cur)
        return fail_to_store(input, EFBIG, error);
    if (ftruncate(input->descriptor, (off_t)(input->size + size)) != 0)
        return fail_to_store(input, errno, error);
    for (size_t end = 0; end < size;) {
        size_t start = run_end(bytes, end, size, true);
        end = run_end(bytes, start, size, false);
        int cause = write_at(input->descriptor, input->size + start, bytes + start, end - start);
        if (cause)
            return fail_to_store(input, cause, error);
    }
    input->size += size;
    return true;
}

static bool refill(struct core_input *input, struct error *error)
{
    struct unpacker *unpacker = input->unpacker;
    size_t size = 0;
    while (size < CHUNK_BYTES) {
        ssize_t part = read(unpacker->source, unpacker->packed + size, CHUNK_BYTES - size);
        if (part == 0)
            break;
        if (part > 0)
            size += (size_t)part;
        else if (errno != EINTR)
            return fail_errno(error, "cannot read %s", input->path);
    }
    unpacker->buffers.input = unpacker->packed;
    unpacker->buffers.input_size = size;
    return true;
}

static bool fail_for_memory(const struct core_input *input, struct error *error)
{
    return fail(error, ERROR_LIMIT, "unpacking %s takes too much memory: unpack it with %s first",
                input->path, input->unpacker->codec->name);
}

static bool unpack_chunk(struct core_input *input, struct error *error)
{
    struct unpacker *unpacker = input->unpacker;
    struct codec_buffers *buffers = &unpacker->buffers;
    buffers->output = unpacker->unpacked;
    buffers->output_size = CHUNK_BYTES;
    bool ended = false;
    while (!ended && buffers->output_size) {
        if (!buffers->input_size && !refill(input, error))
            return false;
        size_t before = buffers->input_size + buffers->output_size;
        enum codec_result result = unpacker->codec->step(unpacker->state, buffers);
        if (result == CODEC_NO_MEMORY)
            return fail_for_memory(input, error);
        input->damaged = result == CODEC_DAMAGED;
        ended = input->damaged || buffers->input_size + buffers->output_size == before;
    }
    if (!append(input, unpacker->unpacked, CHUNK_BYTES - buffers->output_size, error))
        return false;
    if (ended)
        core_input_finish(input);
    return true;
}

static bool start_unpacking(struct core_input *input, struct error *error)
{
    struct unpacker *unpacker = input->unpacker = NEW(struct unpacker);
    unpacker->source = take_descriptor(&input->descriptor);
    unpacker->directory = temporary_directory();
    if (!refill(input, error))
        return false;
    unpacker->codec = codec_for(unpacker->packed, unpacker->buffers.input_size);
    if (unpacker->codec)
        input->compression = unpacker->codec->name;
    else
        unpacker->codec = &codec_copy;
    unpacker->state = unpacker->codec->open();
    if (!unpacker->state)
        return fail_for_memory(input, error);
    input->descriptor = create_nameless(unpacker->directory);
    return input->descriptor >= 0 || fail_to_store(input, errno, error);
}

bool core_input_open(struct core_input *input, const char *path, struct error *error)
{
    *input = (struct core_input){.path = alloc_string(path), .descriptor = -1};
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot open %s", path);
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))
        return fail(error, ERROR_DAMAGED, "%s is %s, not a core file: give a core file or a pid",
                    path,
                    S_ISDIR(status.st_mode)    ? "a directory"
                    : S_ISSOCK(status.st_mode) ? "a socket"
                                               : "a device");
    /* Opening a pipe that nobody writes would wait for ever. */
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (input->descriptor < 0 && errno == EACCES)
        return fail(error, error_code_of(errno),
                    "cannot open %s: %s; run jpns as the file's owner or as root", path,
                    strerror(errno));
    if (input->descriptor < 0 || fcntl(input->descriptor, F_SETFL, 0) != 0)
        return fail_errno(error, "cannot open %s", path);
    input->modified = status.st_mtime;
    uint8_t magic[4];
    if (S_ISFIFO(status.st_mode) ||
        codec_for(magic, read_at(input->descriptor, 0, magic, sizeof magic)))
        return start_unpacking(input, error);
    input->size = (uint64_t)status.st_size;
    return true;
}

bool core_input_reach(struct core_input *input, uint64_t size, struct error *error)
{
    if (input->unpacker && size > UNPACKED_SIZE_LIMIT)
        return fail(error, ERROR_LIMIT,
                    "%s says that it unpacks to %s, and jpns unpacks at most %s: unpack it "
                    "yourself, and give jpns the result",
                    input->path, size_in_words(size).text, size_in_words(UNPACKED_SIZE_LIMIT).text);
    while (input->unpacker && input->size < size)
        if (!unpack_chunk(input, error))
            return false;
    return true;
}

void core_input_finish(struct core_input *input)
{
    struct unpacker *unpacker = input->unpacker;
    if (!unpacker)
        return;
    if (unpacker->state)
        unpacker->codec->close(unpacker->state);
    close(unpacker->source);
    free(unpacker);
    input->unpacker = NULL;
}

void core_input_close(struct core_input *input)
{
    core_input_finish(input);
    cleanup_close(&input->descriptor);
    free(input->path);
}
