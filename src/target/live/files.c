#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "target/live/process.h"
#include "target/proc/maps.h"
#include "target/proc/open_in_root.h"

enum {
    HEADER_BYTES = 1024 /* the ELF header, the program headers and, as a rule, the build id */
};

static bool has_inode_of(int file, const struct mapping *mapping)
{
    struct stat status;
    return file >= 0 && fstat(file, &status) == 0 && status.st_dev == mapping->device &&
           status.st_ino == mapping->inode;
}

static void note_inode(const struct mapping *mapping, void *context)
{
    struct mapping *wanted = context;
    if (mapping->start <= wanted->start && wanted->start < mapping->end) {
        wanted->device = mapping->device;
        wanted->inode = mapping->inode;
    }
}

/* On overlayfs and btrfs, stat and maps number one file differently. Compare maps with maps. */
static bool maps_like(int file, const struct mapping *mapping)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    if (page == MAP_FAILED)
        return false;
    struct mapping own = {.start = (uintptr_t)page};
    AUTO_CLOSE int self = procfs_open_process(getpid());
    maps_read_files_and_code(self, note_inode, &own);
    munmap(page, 1);
    return own.device == mapping->device && own.inode == mapping->inode;
}

/* Overlayfs keeps a file's number when it is rewritten, though mappings keep the old contents. */
static bool header_differs(struct target *target, int file, const struct mapping *mapping)
{
    const struct mapping *first = NULL;
    VEC_EACH(&target->mappings, other)
        if (other->start <= mapping->start && other->file_offset == 0 &&
            other->inode == mapping->inode && other->device == mapping->device &&
            !(first && first->end == other->start))
            first = other;
    uint8_t mapped[HEADER_BYTES];
    uint8_t stored[HEADER_BYTES] = {0};
    if (!first || !target_read(target, first->start, mapped, sizeof mapped) ||
        memcmp(mapped, ELFMAG, SELFMAG) != 0)
        return false;
    return pread(file, stored, sizeof stored, 0) < 0 || memcmp(mapped, stored, sizeof mapped) != 0;
}

/* The kernel's own link, which also leads to deleted files, but needs CAP_SYS_ADMIN. */
static int open_by_address(int thread, const struct mapping *mapping)
{
    char path[64];
    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    AUTO_CLOSE int handle = openat(thread, path, O_PATH | O_CLOEXEC);
    return reopen_regular(handle);
}

static int keep_if_mapped(int opened, const struct mapping *mapping)
{
    AUTO_CLOSE int file = opened;
    if (file < 0 || !(has_inode_of(file, mapping) || maps_like(file, mapping)))
        return -1;
    return take_descriptor(&file);
}

/* A path that may lead out of the target's root is opened only once it is known to be right. */
static int open_if_mapped(int directory, const char *path, const struct mapping *mapping)
{
    AUTO_CLOSE int handle = openat(directory, path, O_PATH | O_CLOEXEC);
    return has_inode_of(handle, mapping) ? reopen_regular(handle) : -1;
}

static int find_mapped_file(struct live_process *process, const struct mapping *mapping)
{
    pid_t tid;
    AUTO_CLOSE int thread =
        procfs_open_living_thread(process->directory, process->target.pid, &tid);
    int file = keep_if_mapped(open_by_address(thread, mapping), mapping);
    if (file < 0)
        file = keep_if_mapped(live_open_file(&process->target, mapping->path), mapping);
    if (file < 0) /* mapped before a chroot */
        file = open_if_mapped(AT_FDCWD, mapping->path, mapping);
    if (file < 0)
        file = open_if_mapped(thread, "exe", mapping);
    return file;
}

int live_open_mapped_file(struct target *target, const struct mapping *mapping, struct error *error)
{
    if (!mapping->inode) {
        fail(error, ERROR_NOT_FOUND, "no file is mapped at 0x%" PRIx64, mapping->start);
        return -1;
    }
    AUTO_CLOSE int file = find_mapped_file(live_process_of(target), mapping);
    if (file >= 0 && !header_differs(target, file, mapping))
        return take_descriptor(&file);
    if (file >= 0)
        fail(error, ERROR_NOT_FOUND, "%s was rewritten after it was loaded", mapping->path);
    else if (error_code_of(errno) == ERROR_LIMIT)
        fail_errno(error, "cannot open %s", mapping->path);
    else if (mapping->deleted)
        fail(error, ERROR_PERMISSION,
             "%s was deleted or replaced after it was loaded; only root can still open it",
             mapping->path);
    else
        fail(error, ERROR_NOT_FOUND, "%s is unreadable, or is not the file that was loaded",
             mapping->path);
    return -1;
}

int live_open_file(struct target *target, const char *path)
{
    return open_in_root(live_process_of(target)->root, path);
}
