#include "report/dump/order.h"

#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "report/dump/locals.h"

/* Numbers the stacks in the order that they first appear. Equal frames share a site. */
static size_t stack_number(struct intern_pool *stacks, struct text *key,
                           const struct dump_thread *thread)
{
    key->length = 0;
    text_add_bytes(key, thread->sites, thread->frame_count * sizeof(const struct site *));
    text_add(key, thread->incomplete_reason ? thread->incomplete_reason : "");
    key_add_locals(key, thread);
    return intern_number(intern_bytes(stacks, key->data, key->length));
}

static void gather_groups(struct dump_order *order)
{
    size_t count = order->shown.count;
    struct intern_pool stacks = {0};
    AUTO_TEXT struct text key = {0};
    AUTO_FREE size_t *numbers = alloc_zeroed(count, sizeof *numbers);
    AUTO_FREE size_t *starts = alloc_zeroed(count + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = stack_number(&stacks, &key, order->shown.items[i].thread);
        starts[numbers[i] + 1]++;
    }
    intern_free(&stacks);
    for (size_t i = 0; i < count; i++)
        starts[i + 1] += starts[i];

    struct shown_thread *grouped = alloc_zeroed(count, sizeof *grouped);
    for (size_t i = 0; i < count; i++) {
        size_t leader = starts[numbers[i]];
        struct shown_thread *place = &grouped[leader + grouped[leader].group_size++];
        place->thread = order->shown.items[i].thread;
        place->leader = leader;
    }
    free(order->shown.items);
    order->shown.items = grouped;
    order->shown.capacity = count;
}

static void show(struct dump_order *order, const struct dump_thread *thread)
{
    VEC_PUSH(&order->shown, {thread, order->shown.count, 1});
}

void dump_order_init(struct dump_order *order, const struct dump *dump, bool group)
{
    *order = (struct dump_order){.positions = alloc_zeroed(dump->threads.count, sizeof(size_t))};
    size_t crashed = dump->crash ? dump->crash->thread : NO_THREAD;
    if (crashed != NO_THREAD)
        show(order, &dump->threads.items[crashed]);
    for (size_t i = 0; i < dump->threads.count; i++)
        if (dump->threads.items[i].selected && i != crashed)
            show(order, &dump->threads.items[i]);
    if (group)
        gather_groups(order);
    for (size_t i = 0; i < order->shown.count; i++)
        order->positions[order->shown.items[i].thread - dump->threads.items] = i;
}

void dump_order_free(struct dump_order *order)
{
    VEC_FREE(&order->shown);
    free(order->positions);
}
