/* The keys about locks in a JSON dump. Each function adds nothing if there is nothing to say. */
#pragma once

#include "base/codec/json.h"
#include "report/dump/order.h"

void json_add_wait(struct json *json, const struct dump_order *order,
                   const struct dump_thread *thread);
/* A thread's `locks`: those that no frame shows, and the frames' own if the frames are left out. */
void json_add_thread_locks(struct json *json, const struct dump_thread *thread, bool with_frames,
                           bool java_only);
void json_add_location_locks(struct json *json, const struct dump_thread *thread, size_t frame,
                             size_t depth);
