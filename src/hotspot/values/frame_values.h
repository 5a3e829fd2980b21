/* What a Java frame holds: its locals, and the objects that it has locked. */
#pragma once

#include "hotspot/values/frame_view.h"
#include "hotspot/values/java_value.h"

struct frame_monitor {
    uint32_t depth; /* which of the frame's locations, the innermost being 0 */
    struct java_value owner;
    uint64_t lock_address; /* of the BasicLock, which a stack-locked mark points to; 0 if unknown */
    bool eliminated;       /* the compiler proved it needless, and it was never taken */
};

typedef VEC(struct frame_monitor) frame_monitor_list;

/*
 * Appends the frame's monitors, the last taken first. One that the thread is still entering, or has
 * released in Object.wait, is among them. Gives false if the frame may have others: it is
 * unreadable, or is compiled and was caught between calls.
 */
bool frame_monitors(const struct frame_view *view, frame_monitor_list *monitors);

/*
 * The local in this slot of the location at `depth`. With TYPE_RAW, the result is a reference where
 * the compiler recorded one, and raw otherwise.
 */
struct java_value frame_local(const struct frame_view *view, uint32_t depth, uint32_t slot,
                              char type);
