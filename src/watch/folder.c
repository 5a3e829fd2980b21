#include "watch/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/output_path.h"

#define DRAFT_PREFIX ".jpns-draft-"
#define INCIDENT_PATTERN "[0-9]???????T??????.???Z-[a-z]*"

enum {
    NAME_ATTEMPTS = 1000,
    DRAFT_SECONDS = 600, /* an older one was left by a watch that was killed */
};

static int open_folder_at(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* By its path each time, since somebody may have moved or removed it since. */
static int open_or_create(const char *path, struct error *error)
{
    AUTO_FREE char *copy = alloc_string(path);
    char *end = copy + strlen(copy);
    while (end > copy && end[-1] == '/')
        *--end = '\0';
    if (!*copy)
        return open_folder_at(AT_FDCWD, "/");
    struct resolved_path resolved;
    bool found = resolve_output_path(copy, &resolved, error);
    if (!found && error->code == ERROR_NOT_FOUND && (end = strrchr(copy, '/')) > copy) {
        AUTO_FREE char *above = alloc_printf("%.*s", (int)(end - copy), copy);
        AUTO_CLOSE int created = open_or_create(above, error);
        found = created >= 0 && resolve_output_path(copy, &resolved, error);
    }
    if (!found)
        return -1;
    AUTO_CLOSE int parent = resolved.directory;
    int folder = mkdirat(parent, resolved.name, 0700) == 0 || errno == EEXIST
                     ? open_folder_at(parent, resolved.name)
                     : -1;
    if (folder < 0)
        fail(error, error_code_of(errno), "%s", strerror(errno));
    return folder;
}

bool folder_prepare(const char *path, struct error *error)
{
    AUTO_CLOSE int folder = open_or_create(path, error);
    if (folder >= 0 && faccessat(folder, ".", W_OK | X_OK, AT_EACCESS) == 0)
        return true;
    if (folder >= 0)
        fail(error, error_code_of(errno), "%s", strerror(errno));
    return error->code == ERROR_LIMIT ||
           fail(error, error->code, "cannot keep incidents in %s: %s", path, error->message);
}

/* Whoever can write to the parent could have put another folder in the place of ours. */
static int open_own(int parent, const char *name, struct stat *status)
{
    AUTO_CLOSE int folder = open_folder_at(parent, name);
    if (folder < 0 || fstat(folder, status) != 0)
        return -1;
    errno = EPERM;
    return status->st_uid == geteuid() ? take_descriptor(&folder) : -1;
}

static bool is_plain_file(int folder, const char *name, struct stat *status)
{
    return fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode);
}

/* What anybody else has put into it stays, and then so does the folder. */
static void remove_incident(int parent, const char *name, int folder)
{
    struct stat status;
    for (size_t i = 0; i < INCIDENT_FILE_COUNT; i++)
        if (is_plain_file(folder, incident_files[i], &status))
            unlinkat(folder, incident_files[i], 0);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/* Renaming replaces only an empty folder. If the name is taken, the next millisecond's will do. */
static char *publish(int parent, const char *draft, const struct incident *incident)
{
    AUTO_TEXT struct text name = {0};
    for (uint64_t i = 0; i < NAME_ATTEMPTS; i++) {
        name.length = 0;
        text_add_utc(&name, incident->unix_ns + i * NS_PER_MS, true);
        text_printf(&name, "-%s", incident_kind_name(incident->kind));
        if (renameat(parent, draft, parent, text_string(&name)) == 0)
            return alloc_string(text_string(&name));
        if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
            break;
    }
    return NULL;
}

char *folder_add(const char *path, const struct incident *incident, struct error *error)
{
    AUTO_CLOSE int parent = open_or_create(path, error);
    if (parent < 0)
        return NULL;
    AUTO_FREE char *draft = alloc_printf(DRAFT_PREFIX "%d-%lx", getpid(), monotonic_ns());
    struct stat status;
    AUTO_CLOSE int folder =
        mkdirat(parent, draft, 0700) == 0 ? open_own(parent, draft, &status) : -1;
    char *name = folder >= 0 && incident_write_files(incident, folder)
                     ? publish(parent, draft, incident)
                     : NULL;
    if (!name) {
        fail(error, error_code_of(errno), "%s", strerror(errno));
        remove_incident(parent, draft, folder);
    }
    return name;
}

static bool is_named_as_incident(const char *name)
{
    if (fnmatch(INCIDENT_PATTERN, name, 0) != 0)
        return false;
    for (enum incident_kind kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        if (strcmp(strchr(name, '-') + 1, incident_kind_name(kind)) == 0)
            return true;
    return false;
}

static bool is_draft(const char *name)
{
    return strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0;
}

static int may_be_ours(const struct dirent *entry)
{
    return is_draft(entry->d_name) || is_named_as_incident(entry->d_name);
}

static uint64_t size_of(int folder)
{
    uint64_t bytes = 0;
    struct stat status;
    for (size_t i = 0; i < INCIDENT_FILE_COUNT; i++)
        if (is_plain_file(folder, incident_files[i], &status))
            bytes += (uint64_t)status.st_size;
    return bytes;
}

static int newest_first(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*other)->d_name, (*one)->d_name);
}

size_t folder_trim(const char *path, uint64_t limit, const char *spared)
{
    struct error ignored;
    struct dirent **entries = NULL;
    AUTO_CLOSE int parent = open_or_create(path, &ignored);
    int count = parent < 0 ? 0 : scandirat(parent, ".", &entries, may_be_ours, newest_first);
    AUTO_CLOSE int newest = open_folder_at(parent, spared);
    uint64_t bytes = size_of(newest);
    size_t removed = 0;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        struct stat status;
        AUTO_CLOSE int folder = strcmp(name, spared) == 0 ? -1 : open_own(parent, name, &status);
        if (folder < 0)
            continue;
        if (is_draft(name)) {
            if (status.st_mtime + DRAFT_SECONDS < time(NULL))
                remove_incident(parent, name, folder);
        } else if (holds_an_incident(folder) && (bytes += size_of(folder)) > limit) {
            remove_incident(parent, name, folder);
            removed++;
        }
    }
    free(entries);
    return removed;
}
