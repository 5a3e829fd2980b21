/* A target together with all that is known about its libraries and its JVM. */
#pragma once

#include "base/intern.h"
#include "model/target_info.h"
#include "native/modules.h"

struct inspection {
    struct target *target;
    struct modules *modules;
    struct module *libjvm;
    struct vm *vm;             /* NULL if the layout is unknown: only native frames are walked */
    const char *java_version;  /* NULL if unknown */
    struct map sites, methods; /* the symboliser's */
    VEC(struct location *) without_module; /* named while a collection was in the way */
    struct arena site_arena;
    struct intern_pool strings;
    uint64_t mappings_checked_ns;
    uint64_t advanced_ns;
    bool thread_list_damaged; /* the last threads_list could not read all of the JVM's own list */
};

/* Owns the target on success. Fails with ERROR_NOT_HOTSPOT or ERROR_STARTING. */
struct inspection *inspection_open(struct target *target, const struct native_options *options,
                                   struct error *error);
/* The same for a running process. */
struct inspection *inspection_of_pid(pid_t pid, const struct native_options *options,
                                     struct error *error);
/* Accepts NULL. */
void inspection_close(struct inspection *inspection);

static inline struct target_info inspection_info(const struct inspection *inspection)
{
    return (struct target_info){inspection->target->live, inspection->target->pid,
                                inspection->java_version, inspection->target->packed};
}

/*
 * Call between capturing a batch of snapshots and walking them. Memory is read afresh, and each
 * cached method and blob is checked again on its next use.
 */
void inspection_advance(struct inspection *inspection);

/* Follows libraries that were loaded or unloaded. The walker does so when it meets a strange pc. */
void inspection_refresh_modules(struct inspection *inspection);
