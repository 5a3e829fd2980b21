/* The directories in which the files of a core that moved are looked for. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct core_options {
    const char *sysroot;   /* where the mapped files are now; may be NULL */
    const char *java_home; /* where the JDK's files are now; may be NULL */
};

enum place_kind {
    PLACE_JAVA_HOME, /* tries a path's every tail: /a/b/c, /b/c and /c */
    PLACE_SYSROOT,   /* the same, and absolute symbolic links stay inside it */
    PLACE_HOST,      /* tries the whole path */
    PLACE_BESIDE,    /* the core's own directory: tries the last name */
};

struct place {
    enum place_kind kind;
    int directory;
    char *name; /* followed by a tail, it names a file for the user */
};

struct places {
    VEC(struct place) list; /* in the order to try them */
};

/* Takes a zeroed one. Call places_close whether or not it succeeds. */
bool places_open(struct places *places, const struct core_options *options, const char *core_path,
                 struct error *error);
void places_close(struct places *places);

/* The sysroot, or else this machine's root. */
const struct place *places_root(const struct places *places);

/* The tails of a mapped file's path to try, longest first. NULL when there is no more. */
const char *place_first_tail(const struct place *place, const char *path);
const char *place_next_tail(const struct place *place, const char *tail);

/* Opens a regular file, never a device or a pipe. Gives -1 and sets errno otherwise. */
int place_open_file(const struct place *place, const char *path);
