/* What a core says about its process and the signal that ended it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/bytes.h"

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

/* Decodes the first SIGNAL_INFO_BYTES of a siginfo_t. */
static inline struct signal_info signal_info_decode(const uint8_t *bytes)
{
    return (struct signal_info){.number = (int)load_u32(bytes),
                                .code = (int)load_u32(bytes + 8),
                                .address = load_u64(bytes + 16),
                                .sender = (pid_t)load_u32(bytes + 16)};
}

struct core_summary {
    char program[17];   /* the kernel's short name; empty if unknown */
    char arguments[81]; /* the start of the command line */
    int nice;
    /* What the first thread was handling: for a kernel core, the signal that ended the process. */
    pid_t signalled_tid;
    struct signal_info signal;
    bool from_debugger;     /* gcore wrote the core, so the process did not end there */
    bool signal_detailed;   /* more than the number is known */
    uint64_t missing_bytes; /* by how much the core was cut short */
};
