#include "base/os/mapped_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static struct mapped_file *open_files;
static struct sigaction previous_action;
static size_t page_size;

static void replace_lost_pages(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    for (struct mapped_file *file = open_files; file && info->si_code > 0; file = file->next) {
        size_t offset = (uintptr_t)info->si_addr - (uintptr_t)file->bytes;
        if (offset >= file->size)
            continue;
        offset -= offset % page_size;
        file->truncated = true;
        if (mmap((void *)(file->bytes + offset), file->size - offset, PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    /* Not ours: a fault comes again and meets the earlier handler. */
    sigaction(signal_number, &previous_action, NULL);
    if (info->si_code <= 0)
        raise(signal_number);
}

static void guard_against_truncation(void)
{
    struct sigaction action = {.sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO};
    struct sigaction replaced;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    if (sigaction(SIGBUS, &action, &replaced) == 0 && replaced.sa_sigaction != replace_lost_pages)
        previous_action = replaced;
}

struct mapped_file *mapped_file_open(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size <= 0) {
        errno = EINVAL;
        return NULL;
    }
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    guard_against_truncation();
    struct mapped_file *file = NEW(struct mapped_file);
    *file = (struct mapped_file){bytes, (size_t)status.st_size, false, open_files};
    open_files = file;
    return file;
}

void mapped_file_release(const struct mapped_file *file)
{
    madvise((void *)file->bytes, file->size, MADV_DONTNEED);
}

void mapped_file_close(struct mapped_file *file)
{
    if (!file)
        return;
    struct mapped_file **link = &open_files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    munmap((void *)file->bytes, file->size);
    free(file);
}
