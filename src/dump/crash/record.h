/* What HotSpot's error handler and the C library noted down before the process died. */
#pragma once

#include "stack/inspection.h"

/* HotSpot's first fatal error. Strings are NULL and numbers 0 where it has none. */
struct crash_record {
    int signal;
    uint64_t signal_info;
    uint64_t pc;
    uint64_t thread;   /* a JavaThread or NonJavaThread */
    uint64_t on_stack; /* some address in the failing thread's stack */
    pid_t nid;
    bool out_of_native_memory;
    uint64_t bytes_wanted;
    const char *message;
    const char *detail;
    const char *file;
    int line;
};

enum record_status {
    RECORD_UNKNOWN, /* libjvm has no symbols, or its data is not in the core */
    RECORD_EMPTY,
    RECORD_READ,
};

enum record_status crash_record_read(struct inspection *inspection, struct arena *arena,
                                     struct crash_record *record);

/* For want of symbols: the record of a fatal signal, in the VMs that keep it on the stack. */
bool crash_record_search(const struct cpu *cpu, const struct snapshot *snapshot,
                         struct crash_record *record);

/* For want of symbols: the message of -XX:+CrashOnOutOfMemoryError, found by its text; or NULL. */
const char *crash_search_message(struct inspection *inspection, const struct snapshot *snapshot,
                                 struct arena *arena);

/* What glibc printed before it aborted: a failed assert, a corrupt heap; or NULL. */
const char *crash_libc_message(struct inspection *inspection, struct module *libc,
                               struct arena *arena);
