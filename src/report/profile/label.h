/* What the formats of a profile call a frame, and how they colour it. Labels are printable. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

enum shade {
    SHADE_INTERPRETED,
    SHADE_C1,
    SHADE_C2,
    SHADE_INLINED_JAVA,
    SHADE_STUB,
    SHADE_VM,
    SHADE_NATIVE,
    SHADE_INLINED_NATIVE,
    SHADE_KERNEL,
    SHADE_THREAD,
    SHADE_INCOMPLETE,
    SHADE_JAVA, /* from another tool, which does not tell the tier */
    SHADE_COUNT
};

struct shade_style {
    const char *name;
    const char *color;
};

extern const struct shade_style shade_styles[SHADE_COUNT];

enum shade frame_shade(const struct location *frame);

enum label_style {
    LABEL_PLAIN,     /* java.lang.Thread.run */
    LABEL_COLLAPSED, /* java/lang/Thread.run_[0] */
};

void label_add_frame(struct text *text, const struct location *frame,
                     const struct profile_detail *detail, enum label_style style);

/* "Thread.java:840", or the library's name. Adds nothing if neither is known. */
void label_add_position(struct text *text, const struct location *frame);

/* The class that stands above a stack's last frame. False if it has none. */
bool label_add_class(struct text *text, const struct profile_stack *stack);

/* The roots that stand below a stack's first frame. Each gives false if the stack has none. */
bool label_add_jvm_root(struct text *text, const struct profile *profile,
                        const struct profile_stack *stack);
bool label_add_thread_root(struct text *text, const struct profile_stack *stack);
bool label_add_incomplete_root(struct text *text, const struct profile_stack *stack);
