#include "cli/io/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/output_path.h"

enum {
    NEW_FILE_MODE = 0666,
    PRIVATE_MODE = 0600,
    PERMISSION_BITS = 0777,
    COPY_CHUNK = 1 << 30,
};

static bool refuse(const struct output *output, struct error *error)
{
    return fail_errno(error, "cannot write to %s", output->path ? output->path : "stdout");
}

static bool open_stdout(struct output *output, struct error *error)
{
    int flags = fcntl(STDOUT_FILENO, F_GETFL);
    output->writer.descriptor = STDOUT_FILENO;
    return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) ||
           fail(error, ERROR_SYSTEM, "cannot write to stdout: it is closed");
}

/* The draft has no name until it is complete. Where the file system cannot do so, memory can. */
static bool open_draft(struct output *output)
{
    int draft = openat(output->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
    if (draft < 0 && output->existing < 0) {
        if (errno != EOPNOTSUPP && errno != EISDIR)
            return false;
        if (faccessat(output->directory, ".", W_OK | X_OK, AT_EACCESS) != 0)
            return false;
    }
    output->writer.descriptor = draft >= 0 ? draft : memfd_create("jpns-output", MFD_CLOEXEC);
    return output->writer.descriptor >= 0;
}

static bool open_file(struct output *output, struct error *error)
{
    struct resolved_path resolved;
    if (!resolve_output_path(output->path, &resolved, error))
        return fail(error, error->code, "cannot write to %s: %s", output->path, error->message);
    AUTO_CLOSE int directory = resolved.directory;
    int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC | (resolved.kernel_link ? O_APPEND : O_NOFOLLOW);
    AUTO_CLOSE int file = openat(directory, resolved.name, flags);
    struct stat status;
    if (file < 0 ? errno != ENOENT : fstat(file, &status) != 0)
        return refuse(output, error);
    if (file >= 0 && (resolved.kernel_link || !S_ISREG(status.st_mode))) {
        output->writer.descriptor = take_descriptor(&file);
        return true;
    }
    output->directory = take_descriptor(&directory);
    output->existing = take_descriptor(&file);
    output->name = alloc_string(resolved.name);
    return open_draft(output) || refuse(output, error);
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    *output = OUTPUT_CLOSED;
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return open_stdout(output, error);
    output->path = alloc_string(path);
    if (open_file(output, error))
        return true;
    output_close(output);
    return false;
}

/* For a file that is written in place. Devices, and pipes that jpns was given, are what they are.
 */
static bool make_private(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return true;
    errno = EPERM;
    return status.st_uid == geteuid() && fchmod(file, PRIVATE_MODE) == 0;
}

bool output_open_private(struct output *output, const char *path, struct error *error)
{
    struct stat status;
    if (path && lstat(path, &status) == 0 && S_ISFIFO(status.st_mode) &&
        status.st_uid != geteuid() && status.st_uid != 0)
        return fail(error, ERROR_PERMISSION,
                    "cannot write to %s: it is a pipe of another user (uid %u)", path,
                    status.st_uid);
    if (!output_open(output, path, error))
        return false;
    output->is_private = true;
    /* A shell may have opened stdout for a user who then became root. */
    if (make_private(output->writer.descriptor) || !output->path || output->directory >= 0)
        return true;
    refuse(output, error);
    output_close(output);
    return false;
}

static bool copy_draft(const struct output *output, int file)
{
    off_t offset = 0;
    ssize_t count;
    do
        count = sendfile(file, output->writer.descriptor, &offset, COPY_CHUNK);
    while (count > 0);
    return count == 0;
}

/* A private file stays private when it is replaced. */
static bool inherit_permissions(const struct output *output, int file)
{
    struct stat old;
    if (output->is_private || output->existing < 0 || fstat(output->existing, &old) != 0 ||
        old.st_uid != geteuid())
        return true;
    return fchmod(file, old.st_mode & PERMISSION_BITS) == 0 || errno == EPERM;
}

static bool link_draft(const struct output *output, const char *name)
{
    char draft[sizeof "/proc/self/fd/-2147483648"];
    snprintf(draft, sizeof draft, "/proc/self/fd/%d", output->writer.descriptor);
    return inherit_permissions(output, output->writer.descriptor) &&
           linkat(AT_FDCWD, draft, output->directory, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool copy_draft_to(const struct output *output, const char *name)
{
    AUTO_CLOSE int file = openat(output->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                 output->is_private ? PRIVATE_MODE : NEW_FILE_MODE);
    return file >= 0 && inherit_permissions(output, file) && copy_draft(output, file) &&
           close(take_descriptor(&file)) == 0;
}

static bool replace_by_rename(const struct output *output)
{
    char name[sizeof ".jpns-ffffffff-ffffffffffffffff"];
    snprintf(name, sizeof name, ".jpns-%x-%" PRIx64, (unsigned)getpid(), monotonic_ns());
    if ((link_draft(output, name) || copy_draft_to(output, name)) &&
        renameat(output->directory, name, output->directory, output->name) == 0)
        return true;
    int cause = errno;
    unlinkat(output->directory, name, 0);
    errno = cause;
    return false;
}

static bool publish(const struct output *output)
{
    if (link_draft(output, output->name) || replace_by_rename(output))
        return true;
    /* A mount point, or a file in a directory that is not ours, can only be rewritten. */
    bool fixed_name = errno == EBUSY || errno == EACCES || errno == EPERM || errno == EROFS;
    return fixed_name && output->existing >= 0 &&
           (!output->is_private || make_private(output->existing)) &&
           ftruncate(output->existing, 0) == 0 && copy_draft(output, output->existing);
}

bool output_commit(struct output *output, struct error *error)
{
    if (!writer_flush(&output->writer)) {
        errno = output->writer.failure;
        return refuse(output, error);
    }
    if (output->directory < 0)
        return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool published = publish(output) || refuse(output, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return published;
}

bool output_go_on_in_place(struct output *output, struct error *error)
{
    if (!output_commit(output, error))
        return false;
    AUTO_CLOSE int directory = take_descriptor(&output->directory);
    struct stat status;
    if (directory < 0 || (fstat(output->writer.descriptor, &status) == 0 && status.st_nlink))
        return true;
    /* The draft was copied. Someone who may write to the folder could have swapped the copy. */
    AUTO_CLOSE int file =
        openat(directory, output->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0 || lseek(file, 0, SEEK_END) < 0)
        return refuse(output, error);
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        return fail(error, ERROR_SYSTEM, "cannot write to %s: it was replaced", output->path);
    return dup3(file, output->writer.descriptor, O_CLOEXEC) >= 0 || refuse(output, error);
}

void output_close(struct output *output)
{
    if (output->path)
        cleanup_close(&output->writer.descriptor);
    cleanup_close(&output->directory);
    cleanup_close(&output->existing);
    writer_free(&output->writer);
    free(output->path);
    free(output->name);
    *output = OUTPUT_CLOSED;
}

bool output_begin(struct output *output, const char *path)
{
    struct error error;
    if (output_open(output, path, &error))
        return true;
    notice("%s", error.message);
    return false;
}

int output_finish(struct output *output)
{
    struct error error;
    bool written = output_commit(output, &error);
    if (!written && output->writer.failure != EPIPE)
        notice("%s", error.message);
    output_close(output);
    return written ? EXIT_WRITTEN : EXIT_FAILED;
}

bool use_color(const struct options *options, int descriptor)
{
    if (options->color != COLOR_AUTO)
        return options->color == COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(descriptor);
}
