/* What the JDK's own frames and objects tell of a wait for a socket or a child. */
#pragma once

#include "dump/outside/calls.h"

struct java_stack {
    struct dump_builder *builder;
    const struct dump_thread *thread;
    const struct snapshot *snapshot; /* NULL if the frames are in the heap */
};

/* The id of the child in Process.waitFor, or 0. */
pid_t awaited_child(const struct java_stack *stack);
bool is_process_reaper(const struct dump_thread *thread);

/* The descriptor for which a virtual thread is parked, or -1. */
int polled_descriptor(const struct java_stack *stack);
/* What the innermost frames do with a socket. IO_OTHER if they are not the JDK's socket code. */
enum io_action socket_action(const struct dump_thread *thread);
/* From the socket's object, where the kernel cannot be asked. Gives whether there is one. */
bool read_socket_object(const struct java_stack *stack, struct outside_wait *wait);
