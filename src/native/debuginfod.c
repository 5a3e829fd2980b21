#include "native/debuginfod.h"

#include "config.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"

enum {
    PATIENCE_SECONDS = 3,
    /* A download at this many bytes a second takes nothing from the patience. */
    AUTO_RATE = 1 << 20,
    FULL_RATE = 100 << 10,
};

/* libdebuginfod's stable interface, declared here so that building needs none of its files. */
typedef int find_function(void *client, const unsigned char *build_id, int size, char **path);
typedef int progress_function(void *client, long done, long total);

static struct {
    bool loaded;
    void *client; /* NULL if the library is missing */
    find_function *find_debuginfo;
    find_function *find_executable;
} fetcher;

/* The progress callback has no argument for this. */
static struct {
    long size_limit, rate, done;
    uint64_t looked_ns;
    uint64_t waited_ns; /* over all downloads */
    bool too_large;
    bool given_up; /* for the rest of the run */
} transfer;

static uint64_t patience_ns(void)
{
    const char *chosen = getenv("DEBUGINFOD_TIMEOUT");
    long seconds = chosen ? strtol(chosen, NULL, 10) : PATIENCE_SECONDS;
    return seconds > 0 && seconds < INT32_MAX ? (uint64_t)seconds * NS_PER_SECOND : UINT64_MAX;
}

/* The commands that run for long block these signals, and look for them between their steps. */
static bool is_asked_to_end(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

/* The library calls this at least once a second. */
static int should_stop(void *client, long done, long total)
{
    (void)client;
    uint64_t now = monotonic_ns();
    uint64_t earned =
        (uint64_t)MAX(done - transfer.done, 0) * (NS_PER_SECOND / (uint64_t)transfer.rate);
    transfer.waited_ns += now - transfer.looked_ns;
    transfer.waited_ns -= MIN(earned, transfer.waited_ns);
    transfer.looked_ns = now;
    transfer.done = done;
    transfer.too_large = transfer.size_limit && MAX(done, total) > transfer.size_limit;
    transfer.given_up = transfer.waited_ns >= patience_ns() || is_asked_to_end();
    return transfer.too_large || transfer.given_up;
}

/* Where libdebuginfod keeps a file, as debuginfod-client-config(7) lays down. */
static char *cache_path(const char *id, const char *name)
{
    const char *chosen = getenv("DEBUGINFOD_CACHE_PATH");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME") ?: "/";
    AUTO_FREE char *old = alloc_printf("%s/.debuginfod_client_cache", home);
    if (chosen && *chosen)
        return alloc_printf("%s/%s/%s", chosen, id, name);
    if (access(old, F_OK) == 0)
        return alloc_printf("%s/%s/%s", old, id, name);
    if (caches && *caches)
        return alloc_printf("%s/debuginfod_client/%s/%s", caches, id, name);
    return alloc_printf("%s/.cache/debuginfod_client/%s/%s", home, id, name);
}

/* Gives a descriptor, or a negative errno value. ENOENT needs no more words. */
static int download(struct native_context *context, bool is_debuginfo, struct span build_id,
                    const char *id)
{
    AUTO_FREE char *cached = cache_path(id, is_debuginfo ? "debuginfo" : "executable");
    struct stat status;
    if (transfer.given_up)
        return stat(cached, &status) == 0 && status.st_size ? open(cached, O_RDONLY | O_CLOEXEC)
                                                            : -ENOENT;
    bool full = context->options.debuginfo == DEBUGINFO_FULL;
    transfer.size_limit = is_debuginfo && !full ? AUTO_DWARF_LIMIT : 0;
    transfer.rate = is_debuginfo && !full ? AUTO_RATE : FULL_RATE;
    transfer.done = 0;
    transfer.too_large = false;
    transfer.looked_ns = monotonic_ns();
    find_function *find = is_debuginfo ? fetcher.find_debuginfo : fetcher.find_executable;
    int descriptor = find(fetcher.client, build_id.bytes, (int)build_id.size, NULL);
    if (transfer.given_up)
        native_add_gap(context,
                       "stopped waiting for debuginfod, so some names or lines may be missing: "
                       "DEBUGINFOD_TIMEOUT sets how many seconds jpns waits in all");
    if (descriptor >= 0 || !(transfer.too_large || transfer.given_up))
        return descriptor;
    if (transfer.too_large)
        native_add_gap(context,
                       "skipped a large download for build id %s: --debuginfo full fetches it", id);
    /* The library takes a stopped download for "not found", and tells all its users so. */
    if (stat(cached, &status) == 0 && !status.st_size)
        unlink(cached);
    return -ENOENT;
}

static void *open_library(struct native_context *context)
{
#ifdef JPNS_STATIC
    native_add_gap(context, "DEBUGINFOD_URLS is set, but a static build cannot use debuginfod");
    return NULL;
#else
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        native_add_gap(context, "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 is not installed");
    return library;
#endif
}

static void load_library(struct native_context *context)
{
    fetcher.loaded = true;
    void *library = open_library(context);
    if (!library)
        return;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*set_progress)(void *, progress_function *) = dlsym(library, "debuginfod_set_progressfn");
    fetcher.find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
    fetcher.find_executable = dlsym(library, "debuginfod_find_executable");
    if (!begin || !set_progress || !fetcher.find_debuginfo || !fetcher.find_executable)
        return;
    fetcher.client = begin();
    if (fetcher.client)
        set_progress(fetcher.client, should_stop);
}

struct elf_file *debuginfod_fetch(struct native_context *context, enum fetched_kind kind,
                                  struct span build_id)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    enum debuginfo_level level = context->options.debuginfo;
    bool is_debuginfo = kind == FETCH_DEBUGINFO;
    if (!servers || !servers[0] || !build_id.size || (is_debuginfo && level == DEBUGINFO_NONE))
        return NULL;
    if (!fetcher.loaded)
        load_library(context);
    if (!fetcher.client)
        return NULL;

    AUTO_FREE char *id = build_id_text(build_id);
    AUTO_CLOSE int descriptor = download(context, is_debuginfo, build_id, id);
    if (descriptor < 0) {
        if (descriptor != -ENOENT)
            native_add_gap(context, "debuginfod failed for build id %s: %s", id,
                           strerror(-descriptor));
        return NULL;
    }
    struct elf_file *file = elf_file_open(descriptor);
    if (file && span_equal(elf_file_build_id(file), build_id))
        return file;
    native_add_gap(context, "ignored what debuginfod gave for build id %s: it is another file", id);
    elf_file_close(file);
    return NULL;
}
