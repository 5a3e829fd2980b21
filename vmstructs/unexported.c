#include "vmstructs/unexported.h"

static struct vm_field word_before(struct vm_field field, uint64_t distance)
{
    return field.present && field.at >= distance ? field_at(field.at - distance, 8)
                                                 : (struct vm_field){0};
}

static void add_code(struct vm_layout *layout)
{
    bool has_field_stream = !layout->klass_field_count.present;
    layout->unsigned5_excluded = layout->release >= 20 || (!layout->release && has_field_stream);
    layout->interpreter_has_mirror_slot = layout->release != 8;
    layout->bcp_may_be_index = layout->release == 8;
    layout->aarch64_sender_sp_register = layout->release >= 20 ? 19 : 13;
    layout->const_method_hidden_flag = layout->release >= 21 ? 0x1000 : 0;

    uint64_t index_field = layout->release == 8 ? 8 : 0;
    layout->stub_desc_next = field_at(0, 8);
    layout->stub_desc_name = field_at(16, 8);
    layout->stub_desc_begin = field_at(24 + index_field, 8);
    layout->stub_desc_end = field_at(32 + index_field, 8);
}

static void add_safepoints(struct vm_layout *layout)
{
    layout->thread_safepoint_state = word_before(layout->thread_saved_exception_pc, 8);
    layout->safepoint_thread = field_at(8, 8);
    layout->safepoint_arrived = field_at(16, 1);
    layout->safepoint_called_back = field_at(1, 1);
    /* The poll word has moved from Thread to JavaThread, and back to Thread's first words. */
    if (layout->release >= 10 && layout->release <= 15)
        layout->thread_poll_word = word_before(layout->thread_tlab, 8);
    else if (layout->thread_saved_exception_pc.at > layout->thread_state.at + 24)
        layout->thread_poll_word = word_before(layout->thread_saved_exception_pc, 24);
    else if (layout->release == 16)
        layout->thread_poll_word = word_before(layout->thread_tlab, 16);
    else if (layout->release > 16)
        layout->thread_poll_word = field_at(0x28, 8);
}

static bool is_page(uint64_t address)
{
    return address && address % 4096 == 0 && !(address >> 56);
}

bool poll_is_armed(const struct vm_layout *layout, uint64_t word, uint64_t next_word)
{
    /* Up to 15 the word is the polling page's address with a bit set. Then they became a pair. */
    return layout->release <= 15 ? is_page(word ^ 8) : word == 1 && is_page(next_word);
}

static void add_vitals(struct vm_layout *layout)
{
    /* The first generation is the start of an array of them. */
    if (!layout->serial_old.present)
        layout->serial_old = nested_field(layout->serial_young, field_at(8, 8));
    /* For a while, the policy for soft references lay between these and the reserved range. */
    if (layout->release >= 17) {
        uint64_t distance = layout->release >= 23 && layout->release <= 25 ? 16 : 8;
        layout->heap_used_at_last_gc = word_before(layout->heap_reserved, distance);
        layout->heap_capacity_at_last_gc = word_before(layout->heap_reserved, distance + 8);
    }
    layout->tlab_real_end = word_before(layout->tlab_desired_size, 8);
    layout->code_heap_next_segment = nested_field(layout->code_heap_segment_shift, field_at(8, 8));
    layout->code_heap_free_segments =
        word_before(layout->code_heap_size, layout->code_heap.present ? 8 : 56);
    layout->thread_critical_depth =
        layout->thread_method_handle_return.present
            ? nested_field(layout->thread_method_handle_return, field_at(4, 4))
            : nested_field(layout->thread_exception_pc, field_at(16, 4));
}

void vm_layout_add_unexported(struct vm_layout *layout)
{
    add_vitals(layout);
    add_code(layout);
    add_safepoints(layout);
    layout->full_collection_count = nested_field(layout->collection_count, field_at(4, 4));
    layout->waiter_monitor = field_at(32, 8);
    /* From 26 no monitor pins, and their count is gone. */
    if (layout->release < 26)
        layout->entry_monitor_count = field_at(48, 4);
    layout->initialisers_pin = layout->release >= 26;
    layout->entry_pin_count = field_at(layout->entry_monitor_count.present ? 56 : 48, 4);
    /* The tables give the field no type. It became a handle when monitors got their list. */
    layout->monitor_object.is_handle = layout->monitors_in_use.present;
}
