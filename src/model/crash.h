/* How the process of a core died. Strings are NULL and numbers 0 where they are unknown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct crash {
    size_t thread;
    /* The frame that the signal interrupted; the thread's frame_count if the walk missed it. */
    size_t frame;
    uint64_t pc;

    /* The first signal, which a handler may have turned into another. */
    struct {
        const char *name;
        int number;
        bool detailed; /* the rest is known too */
        int code;
        pid_t sender;
        bool raised_itself;
        bool has_address;
        uint64_t address;
    } signal;
    const char *last_signal; /* what ended the process after a handler had run */
    bool handled_by_vm;
    bool from_debugger;
    bool stack_overflow;

    bool internal_error; /* the VM gave up, without a signal */
    bool out_of_native_memory;
    uint64_t bytes_wanted;
    const char *vm_message, *vm_detail, *vm_file;
    int vm_line;
    const char *libc_message;
    bool may_hide_fault; /* an abort, over frames that are unknown */
};
