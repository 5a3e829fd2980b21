/* What a frame means to a reader. One physical frame expands to several when calls were inlined. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum location_kind {
    LOCATION_INTERPRETED,
    LOCATION_COMPILED,
    LOCATION_NATIVE,
    LOCATION_STUB,
    LOCATION_KERNEL,
    LOCATION_UNKNOWN, /* only from the files of other tools. Recordings store these numbers. */
};

enum {
    UNKNOWN_BCI = -1,
    UNKNOWN_TIER = -1,
};

/* Strings are raw, unescaped and NULL when unknown. */
struct location {
    enum location_kind kind;
    bool inlined;
    bool approximate; /* the position or the frame is inferred */
    uint64_t pc;      /* 0 for a frame that has none */
    const char *file;
    int line; /* 0 if unknown */

    /* Java frames */
    const char *class_name; /* dotted; NULL for any other frame */
    const char *method_name;
    const char *signature;
    const char *module;
    const char *module_version;
    int bci;
    int bytecode_size;
    bool native_method;
    bool hidden;          /* Java's own stack traces leave it out */
    int tier;             /* 1 to 3 C1, 4 C2, 0 a native wrapper; for compiled frames */
    const char *compiler; /* "c1", "c2" or "jvmci"; NULL for a native wrapper */
    int compile_id;
    bool osr;
    bool deoptimised;
    uint64_t code_begin;

    /* Native, stub and kernel frames */
    const char *symbol;
    const char *short_symbol; /* without parameters; set whenever `symbol` is */
    const char *library;      /* path */
    const char *build_id;
    uint64_t offset; /* in the library */
    uint64_t symbol_offset;
    bool in_vm; /* the library is libjvm */
};

static inline bool is_java(const struct location *location)
{
    return location->kind == LOCATION_INTERPRETED || location->kind == LOCATION_COMPILED ||
           (location->kind == LOCATION_UNKNOWN && location->class_name);
}

/* Code that findings look for. It is noted once for each site, so that they need not search. */
enum topic {
    TOPIC_TASKS = 1 << 0, /* executors and futures */
    TOPIC_SHUTDOWN = 1 << 1,
};

/* One physical frame's locations. Equal frames share one site, so sites compare by address. */
struct site {
    uint32_t number; /* 0, 1, 2... in order of creation: an index for caches */
    uint16_t count;
    uint16_t topics;
    struct location locations[]; /* innermost first; all but the last are inlined */
};
