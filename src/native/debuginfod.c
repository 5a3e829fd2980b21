#include "native/debuginfod.h"

#include "config.h"

#include <dlfcn.h>

#include "base/cleanup.h"

/* libdebuginfod's stable interface, declared here so that building needs none of its files. */
typedef int find_function(void *client, const unsigned char *build_id, int size, char **path);
typedef int progress_function(void *client, long done, long total);

static struct {
    bool loaded;
    void *client; /* NULL if the library is missing */
    find_function *find_debuginfo;
    find_function *find_executable;
} fetcher;

/* The progress callback has no argument for these. */
static long download_limit;
static bool download_too_large;

static int stop_if_too_large(void *client, long done, long total)
{
    (void)client;
    download_too_large = download_limit && (done > download_limit || total > download_limit);
    return download_too_large;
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
        set_progress(fetcher.client, stop_if_too_large);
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

    download_limit = is_debuginfo && level == DEBUGINFO_AUTO ? AUTO_DWARF_LIMIT : 0;
    download_too_large = false;
    find_function *find = is_debuginfo ? fetcher.find_debuginfo : fetcher.find_executable;
    AUTO_CLOSE int descriptor = find(fetcher.client, build_id.bytes, (int)build_id.size, NULL);
    AUTO_FREE char *id = build_id_text(build_id);
    if (descriptor < 0) {
        if (download_too_large)
            native_add_gap(context,
                           "skipped a large download for build id %s: --debuginfo full "
                           "fetches it",
                           id);
        else if (descriptor != -ENOENT)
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
