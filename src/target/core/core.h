/* A core file as a target. */
#pragma once

#include "target/target.h"

struct core_options {
    const char *sysroot;   /* where the mapped files are now; may be NULL */
    const char *java_home; /* where the JDK's files are now; may be NULL */
};

/* The kernel's siginfo, as far as it explains a crash. */
struct signal_info {
    int number;
    int code;
    uint64_t address; /* for a fault */
    pid_t sender;     /* for a signal that a process sent */
};

enum {
    SIGNAL_INFO_BYTES = 24
};

struct core_summary {
    char program[17];   /* the kernel's short name; empty if unknown */
    char arguments[81]; /* the start of the command line */
    /* What the first thread was handling: for a kernel core, the signal that ended the process. */
    pid_t signalled_tid;
    struct signal_info signal;
    bool from_debugger;     /* gcore wrote the core, so the process did not end there */
    bool signal_detailed;   /* more than the number is known */
    uint64_t missing_bytes; /* by how much the core was cut short */
};

/* The error says what the file is, if it is no core. */
struct target *core_open(const char *path, const struct core_options *options, struct error *error);

/* NULL for a target that is no core. */
const struct core_summary *core_summary(const struct target *target);

/* Whether the process of a core could write there. False for a stack's guard pages. */
bool core_is_writable(const struct target *target, uint64_t address);

/* Decodes the first SIGNAL_INFO_BYTES of a siginfo_t. */
struct signal_info signal_info_decode(const uint8_t *bytes);
