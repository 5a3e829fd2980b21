#include "vmstructs/dump_style.h"

struct thread_dump_style vm_thread_dump_style(const struct vm_layout *layout)
{
    int release = layout && layout->release ? layout->release : 25;
    struct thread_dump_style style = {
        .has_times = release >= 11, .decimal_nid = release >= 18, .suffix = SUFFIX_IN_NAME};
    if (release < 15)
        style.suffix = release < 11 ? SUFFIX_IDENTITY_HASH : SUFFIX_KLASS_ADDRESS;
    return style;
}
