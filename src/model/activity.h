/* What a thread is there for and what it is at, as far as its frames tell. */
#pragma once

#include "model/dump.h"

/* The later in this list, the more a frame says to the program's author. */
enum code_origin {
    ORIGIN_NATIVE,
    ORIGIN_JDK,
    ORIGIN_LIBRARY, /* one that is widely known */
    ORIGIN_APPLICATION,
};

enum code_origin origin_of(const struct location *location);

/* A set of enum topic. */
uint16_t topics_of(const struct location *location);

/* Where a thread is, for a reader. Either may be NULL. */
struct place {
    const struct location *own;    /* the innermost frame of the best origin that the stack has */
    const struct location *callee; /* the Java method that `own` has called */
};

/* Of the stack from this frame outwards. */
struct place place_from(const struct dump_thread *thread, size_t frame);

static inline struct place place_of(const struct dump_thread *thread)
{
    return place_from(thread, 0);
}

/* Whether this is a method of that class, or of any for NULL, whose name has this prefix. */
bool is_call(const struct location *location, const char *class_name, const char *prefix);
/* The innermost such call in the whole stack, or NULL. */
const struct location *find_call(const struct dump_thread *thread, const char *class_name,
                                 const char *prefix);

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_WAITING,      /* in the midst of some work */
    ACTIVITY_LISTENING,    /* for a connection, or for other input that brings work */
    ACTIVITY_IDLE,         /* a pool's worker or a timer, without a task */
    ACTIVITY_HOUSEKEEPING, /* one of the JVM's own threads, at rest */
};

enum activity activity_of(const struct dump *dump, const struct dump_thread *thread);

/* Whether it waits for its next task. */
bool is_idle_worker(const struct dump_thread *thread);

/* How long it has been where it is, at least. 0 if that is unknown. */
uint64_t waited_ns(const struct dump *dump, const struct dump_thread *thread);
