/* What the modules of one target share: the target, the options, and what to tell the user. */
#pragma once

#include "base/text.h"
#include "native/stand_in.h"
#include "target/target.h"

enum {
    AUTO_DWARF_LIMIT = 16 << 20
};

enum debuginfo_level {
    DEBUGINFO_AUTO, /* DWARF that inflates to AUTO_DWARF_LIMIT or less */
    DEBUGINFO_FULL,
    DEBUGINFO_NONE,
};

enum unwinder {
    UNWINDER_CACHED,
    UNWINDER_LIBUNWIND,
};

struct native_options {
    enum debuginfo_level debuginfo;
    enum unwinder unwinder;
    const char *const *debug_dirs;
    size_t debug_dir_count;
    const struct stand_in *stand_in; /* or NULL */
    bool prefetch;                   /* a dump follows at once */
};

struct native_context {
    struct target *target;
    struct native_options options;
    VEC(char *) gaps;
    struct text skipped_dwarf; /* the modules that --debuginfo auto left out */
};

/* Queues one line about what was skipped or could not be opened. */
void native_add_gap(struct native_context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void native_report_gaps(struct native_context *context);
/* Forgets all but the first `count`. */
void native_drop_gaps(struct native_context *context, size_t count);

/* What another file builds on first use, and leaves with a module or with the list of them. */
struct lazy {
    void *data;
    void (*release)(void *data);
};

static inline void lazy_release(struct lazy *lazy)
{
    if (lazy->data)
        lazy->release(lazy->data);
    lazy->data = NULL;
}
