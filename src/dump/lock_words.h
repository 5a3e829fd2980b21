/* Locks, waits and positions in words, for findings and reports alike. All of it is unescaped. */
#pragma once

#include "base/text.h"
#include "dump/dump.h"

/* <0x00000000ffd3e700> (a java.lang.Object) */
void text_add_lock_object(struct text *text, const struct lock_object *object);
/* waiting to lock <0x00000000ffd3e700> (a java.lang.Object), held by "main" #1 */
void text_add_wait(struct text *text, const struct wait *wait);
/* "main" #1 */
void text_add_thread_name(struct text *text, const char *name, int64_t java_id);
/* Main.run(Main.java:12) */
void text_add_position(struct text *text, const struct location *location);

/* Gathers a finding's lines. Start with a zeroed one that has its dump. */
struct finding_writer {
    struct dump *dump;
    struct text line;
    VEC(const char *) lines;
};

void finding_end_line(struct finding_writer *writer);
/* Adds the finding, makes the reports show its threads, and frees the writer. */
struct finding *finding_finish(struct finding_writer *writer, enum finding_kind kind,
                               const size_t *threads, size_t count);
