#include "report/dump/order.h"

#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "report/dump/locals.h"

/* Numbers the stacks in the order that they first appear. Equal frames share a site. */
static size_t stack_number(struct intern_pool *stacks, struct text *key,
                           const struct dump_thread *thread, bool java_only)
{
    key->length = 0;
    for (size_t i = 0; i < thread->frame_count; i++)
        if (!java_only || is_java(thread->sites[i]->locations))
            text_add_bytes(key, &thread->sites[i]->number, sizeof thread->sites[i]->number);
    text_add(key, thread->incomplete_reason ? thread->incomplete_reason : "");
    key_add_locals(key, thread);
    return intern_number(intern_bytes(stacks, key->data, key->length));
}

struct stack_group {
    size_t number, size, start;
};

static int largest_first(const void *left, const void *right)
{
    const struct stack_group *a = *(struct stack_group *const *)left,
                             *b = *(struct stack_group *const *)right;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a->number < b->number ? -1 : 1);
}

static void gather_groups(struct dump_order *order, struct dump_style style, bool keeps_first)
{
    size_t count = order->shown.count;
    struct intern_pool stacks = {0};
    AUTO_TEXT struct text key = {0};
    AUTO_FREE size_t *numbers = alloc_zeroed(count, sizeof *numbers);
    AUTO_FREE struct stack_group *groups = alloc_zeroed(count, sizeof *groups);
    AUTO_FREE struct stack_group **sorted = alloc_zeroed(count, sizeof(struct stack_group *));
    for (size_t i = 0; i < count; i++) {
        size_t number = numbers[i] =
            stack_number(&stacks, &key, order->shown.items[i].thread, style.java_only);
        groups[number] = (struct stack_group){number, groups[number].size + 1, 0};
        sorted[number] = &groups[number];
    }
    size_t group_count = intern_count(&stacks);
    intern_free(&stacks);
    qsort((void *)(sorted + keeps_first), group_count - keeps_first, sizeof(struct stack_group *),
          largest_first);
    for (size_t i = 1; i < group_count; i++)
        sorted[i]->start = sorted[i - 1]->start + sorted[i - 1]->size;

    struct shown_thread *grouped = alloc_zeroed(count, sizeof *grouped);
    for (size_t i = 0; i < count; i++) {
        size_t leader = groups[numbers[i]].start;
        struct shown_thread *place = &grouped[leader + grouped[leader].group_size++];
        place->thread = order->shown.items[i].thread;
        place->leader = leader;
    }
    free(order->shown.items);
    order->shown.items = grouped;
    order->shown.capacity = count;
}

static bool has_java_side(const struct dump_thread *thread)
{
    return thread->thread.java_thread || thread->thread.is_virtual;
}

static void show(struct dump_order *order, const struct dump_thread *thread)
{
    VEC_PUSH(&order->shown, {thread, order->shown.count, 1});
}

void dump_order_init(struct dump_order *order, const struct dump *dump, struct dump_style style)
{
    *order = (struct dump_order){.positions = alloc_zeroed(dump->threads.count, sizeof(size_t))};
    size_t crashed = dump->crash ? dump->crash->thread : NO_THREAD;
    for (size_t i = 0; i < dump->threads.count; i++)
        order->positions[i] = NO_THREAD;
    if (crashed != NO_THREAD)
        show(order, &dump->threads.items[crashed]);
    for (size_t i = 0; i < dump->threads.count; i++)
        if (dump->threads.items[i].selected && i != crashed &&
            (!style.java_only || dump->threads.items[i].in_finding ||
             has_java_side(&dump->threads.items[i])))
            show(order, &dump->threads.items[i]);
    if (style.group)
        gather_groups(order, style, crashed != NO_THREAD);
    for (size_t i = 0; i < order->shown.count; i++)
        order->positions[order->shown.items[i].thread - dump->threads.items] = i;
}

void dump_order_free(struct dump_order *order)
{
    VEC_FREE(&order->shown);
    free(order->positions);
}
