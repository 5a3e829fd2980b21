/* How the JVM's own thread dumps differ between releases. */
#pragma once

#include "vmstructs/layout.h"

enum hidden_class_suffix {
    SUFFIX_IDENTITY_HASH,
    SUFFIX_KLASS_ADDRESS,
    SUFFIX_IN_NAME, /* after a plus sign */
};

struct thread_dump_style {
    bool has_times;
    bool decimal_nid;
    enum hidden_class_suffix suffix;
};

/* Accepts NULL. */
struct thread_dump_style vm_thread_dump_style(const struct vm_layout *layout);
