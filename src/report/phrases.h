/* Locks, waits and positions in words, for findings and reports alike. All of it is unescaped. */
#pragma once

#include "base/clock.h"
#include "base/text.h"
#include "model/dump.h"

/* <0x00000000ffd3e700> (a java.lang.Object) */
void text_add_lock_object(struct text *text, const struct lock_object *object);
/* waiting to lock <0x00000000ffd3e700> (a java.lang.Object), held by "main" #1 */
void text_add_wait(struct text *text, const struct wait *wait);
/* The same without addresses and the JDK's packages: <a ReentrantLock$NonfairSync> */
void text_add_brief_object(struct text *text, const struct lock_object *object);
void text_add_brief_wait(struct text *text, const struct wait *wait);
const char *brief_class_name(const char *name);
/* "main" #1 */
void text_add_thread(struct text *text, const struct thread *thread);
/* Main.run(Main.java:12) */
void text_add_position(struct text *text, const struct location *location);

/* "41 s", "0.5 s", "3h12m": rounded down, so that "at least" stays true. */
void text_add_span(struct text *text, uint64_t ns);

#define LEAST_WAIT_TOLD_NS (100 * NS_PER_MS)

/* ", for at least 41 s", unless that is too short to matter. */
void text_add_waited(struct text *text, uint64_t ns);
