#include "vmstructs/lock_facts.h"

static struct vm_field field_at(uint64_t offset, uint8_t width)
{
    return (struct vm_field){.at = offset, .width = width, .present = true};
}

static struct vm_field word_before(struct vm_field field, uint64_t distance)
{
    return field.present && field.at >= distance ? field_at(field.at - distance, 8)
                                                 : (struct vm_field){0};
}

struct safepoint_layout vm_safepoint_layout(const struct vm_layout *layout)
{
    struct safepoint_layout facts = {
        .thread_state = word_before(layout->thread_saved_exception_pc, 8),
        .state_thread = field_at(8, 8),
        .arrived = field_at(16, 1),
        .called_back = field_at(1, 1),
        .poll_armed_bit = layout->release == 11 ? 8 : 1,
    };
    if (layout->release == 11)
        facts.poll_word = field_at(0x108, 8);
    else if (layout->release >= 17 && layout->release <= 23)
        facts.poll_word = word_before(layout->thread_saved_exception_pc, 24);
    else if (layout->release == 24 || layout->release == 25)
        facts.poll_word = field_at(0x28, 8);
    return facts;
}

struct vm_field vm_waiter_monitor(void)
{
    return field_at(32, 8);
}

struct thread_dump_style vm_thread_dump_style(const struct vm_layout *layout)
{
    int release = layout && layout->release ? layout->release : 25;
    struct thread_dump_style style = {.has_times = release >= 11,
                                      .decimal_nid = release >= 18,
                                      .spaced_cycles = release >= 12,
                                      .suffix = SUFFIX_IN_NAME};
    if (release < 15)
        style.suffix = release < 11 ? SUFFIX_IDENTITY_HASH : SUFFIX_KLASS_ADDRESS;
    return style;
}
