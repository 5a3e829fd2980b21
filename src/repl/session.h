/* What the REPL remembers between commands: a snapshot, and the thread and frame chosen in it. */
#pragma once

#include "base/writer.h"
#include "dump/dump.h"
#include "repl/address_meaning.h"

/* The REPL numbers inlined frames too, as gdb does. */
struct numbered_frame {
    uint32_t physical; /* an index into the thread's frames */
    uint32_t depth;    /* an index into that frame's locations */
};

typedef VEC(struct numbered_frame) numbered_frames;

enum jvm_state {
    JVM_IN_CORE, /* or in a pack */
    JVM_RUNNING,
    JVM_FROZEN,
    JVM_ENDED,
};

struct session {
    bool freeze, never_stop, unmounted_virtual; /* the options of those names */
    struct inspection *inspection;
    struct writer *out;
    bool color;
    bool leaving;
    enum jvm_state jvm;

    struct dump_builder builder;
    bool changed_since_dump; /* the JVM has run since */
    const struct dump_thread *thread;
    numbered_frames frames;
    size_t selected; /* an index into `frames`, unless that is empty */

    VEC(char *) source_places;
    int next_source_line; /* where a bare `list` goes on; 0 at first */
    struct disassembler *disassembler;
    struct arena scratch; /* lasts for one command */
};

/* On failure the old snapshot stays. The same thread stays selected if it still exists. */
bool session_take_snapshot(struct session *session, struct error *error);
/* Call before each command. Tells the user when the JVM has ended or thawed. */
void session_follow_jvm(struct session *session);
void session_free(struct session *session);

void number_frames(const struct dump_thread *thread, numbered_frames *frames);
void session_select_thread(struct session *session, const struct dump_thread *thread);
void session_select_frame(struct session *session, size_t number);

static inline const struct frame *session_frame(const struct session *session, size_t number)
{
    return &capture_of(&session->builder, session->thread)
                ->frames[session->frames.items[number].physical];
}

static inline const struct location *location_of(const struct dump_thread *thread,
                                                 struct numbered_frame frame)
{
    return &thread->sites[frame.physical]->locations[frame.depth];
}

static inline const struct location *session_location(const struct session *session, size_t number)
{
    return location_of(session->thread, session->frames.items[number]);
}

/* These fail with the reason if the session lacks what they name. */
bool session_has_frame(const struct session *session, struct error *error);
bool session_has_vm(const struct session *session, struct error *error);
/* Memory beyond the snapshot's stacks. */
bool session_has_memory(const struct session *session, struct error *error);
/* The selected frame if it has bytecodes, or else its nearest caller that has. */
bool session_java_frame(const struct session *session, size_t *number, struct error *error);
/* The selected frame if it is Java's, or else its nearest caller that has locals. */
bool session_locals_frame(const struct session *session, size_t *number, struct error *error);
/* Never NULL. */
const struct local_list *session_locals(const struct session *session, size_t number);

/* Once the JVM has ended, only what needs none of its memory is recognised. */
struct address_meaning session_identify(struct session *session, uint64_t address);

/* Prints one line, with control characters escaped. */
void say(struct session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Says that what was just shown is newer than the snapshot, if it is. */
void say_if_read_later(struct session *session, const char *what);
/* For loops that print: false after Ctrl-C, or once nobody reads the output. */
bool session_goes_on(struct session *session);
