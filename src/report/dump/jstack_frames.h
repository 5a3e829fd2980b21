/* A thread's Java frames and their locks, in jstack's words. */
#pragma once

#include "base/writer.h"
#include "model/dump.h"
#include "report/dump/site_cache.h"

/* Free it with site_cache_free. */
struct site_cache jstack_site_cache(const struct dump *dump);

void write_jstack_frames(struct writer *writer, struct site_cache *cache,
                         const struct dump_thread *thread);
/* Adds "\t- ", the words, the object and a newline. */
void jstack_add_lock(struct text *text, const char *words, const struct lock_object *object);
