/* One copy of each frame, stack, thread and JVM that events name. It outlives inspections. */
#pragma once

#include "base/intern.h"
#include "base/vec.h"
#include "model/location.h"
#include "model/sample_mode.h"
#include "model/target_info.h"

/* A frame under one chain of callers. Stacks share the calls that they have in common. */
struct call {
    const struct call *caller; /* NULL for a thread's first frame */
    uint32_t frame;            /* an index into stack_table.frames */
    uint32_t number;           /* from 1, and greater than its caller's */
};

/* This and the next two are interned, so intern_number numbers each kind from 0. */
struct stack_trace {
    const struct call *top;        /* NULL if there is no frame at all */
    const char *incomplete_reason; /* NULL if the stack is complete */
};

/* A JVM, and how it was sampled. */
struct jvm_info {
    struct target_info target;
    const char *title; /* raw */
    enum sample_mode mode;
    const char *engine; /* NULL, with a rate of 0, where another tool does not tell */
    double rate;
    bool blind_to_kernel; /* time in the kernel gave no samples */
    bool blind_to_pauses; /* collections and safepoints give no events */
    bool approximate;     /* a thread's allocated bytes are spread over its CPU samples */
};

/* The rate at which a timer took the samples, or 0 if it is unknown or no timer did. */
static inline double timer_rate(const struct jvm_info *jvm)
{
    return mode_facts(jvm->mode).unit == UNIT_BYTES && !jvm->approximate ? 0 : jvm->rate;
}

struct event_thread {
    const struct jvm_info *jvm;
    const char *name;
    pid_t tid, nid;  /* a virtual thread has its carrier's */
    int64_t java_id; /* 0 for a virtual thread, since there may be millions */
    bool is_virtual;
};

/* There can be millions of calls, so the hash table holds only their numbers. */
struct call_set {
    VEC(struct call *) blocks;
    uint32_t *slots;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

/* A zeroed one is empty. */
struct stack_table {
    bool keeps_addresses; /* frames that differ only in their pc stay apart */
    VEC(const struct location *) frames;
    struct call_set calls;
    struct intern_pool strings, locations, stacks, threads, jvms;
};

/* Each gives the table's own copy, with copies of the strings. A NULL string stays NULL. */
const char *stack_table_string(struct stack_table *table, const char *string);
/* With dots for slashes, but for the one before the address of a hidden class. */
const char *stack_table_class_name(struct stack_table *table, const char *name, size_t length);
uint32_t stack_table_frame(struct stack_table *table, const struct location *location);
const struct call *stack_table_call(struct stack_table *table, const struct call *caller,
                                    uint32_t frame);
const struct stack_trace *stack_table_stack(struct stack_table *table, const struct call *top,
                                            const char *incomplete_reason);
const struct jvm_info *stack_table_jvm(struct stack_table *table, const struct jvm_info *jvm);
const struct event_thread *stack_table_thread(struct stack_table *table,
                                              const struct event_thread *thread);

/* A rough measure of its memory. */
size_t stack_table_bytes(const struct stack_table *table);
/* Leaves `keeps_addresses` as it is. */
void stack_table_clear(struct stack_table *table);

typedef VEC(uint32_t) frame_indexes;

/* Replaces the list's contents with the frames from `top` down to the root. */
void call_frames(const struct call *top, frame_indexes *frames);
