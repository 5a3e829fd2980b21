#include "report/profile/class_table.h"

#include "base/escape.h"
#include "model/activity.h"
#include "report/profile/caption.h"
#include "report/profile/label.h"

struct class_row {
    const char *label;
    uint64_t weight, rank;
};

/* The innermost frame that says most to the program's author. */
static const struct location *own_frame(const struct profile *profile, const struct call *top)
{
    const struct location *own = NULL;
    for (const struct call *call = top; call; call = call->caller) {
        const struct location *frame = profile->table->frames.items[call->frame];
        if (!own || origin_of(frame) > origin_of(own))
            own = frame;
    }
    return own;
}

static void add_label(struct text *label, const struct profile *profile,
                      const struct profile_stack *stack)
{
    if (!label_add_class(label, stack))
        text_add_printable(label, stack->class_name);
    const struct location *own = own_frame(profile, stack->top);
    if (own) {
        text_add(label, profile->detail.blames ? ", held in " : ", in ");
        label_add_frame(label, own, &profile->detail, LABEL_PLAIN);
    } else if (stack->incomplete_reason) {
        text_add(label, ", ");
        label_add_incomplete_root(label, stack);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct class_row *a = left, *b = right;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank)
                              : strcmp(a->label, b->label);
}

static void add_column(struct text *text, enum sample_mode mode, uint64_t weight)
{
    AUTO_TEXT struct text amount = {0};
    text_add_weight(&amount, mode, weight);
    text_printf(text, "%11s ", text_string(&amount));
}

void class_table_add(struct text *text, const char *before, const struct profile *profile,
                     size_t row_limit)
{
    enum sample_mode mode = profile->jvm.mode;
    VEC(struct class_row) rows = {0};
    struct intern_pool labels = {0};
    AUTO_TEXT struct text label = {0};
    VEC_EACH(&profile->stacks, stack) {
        if (!stack->class_name || !stack->weight)
            continue;
        label.length = 0;
        add_label(&label, profile, stack);
        const char *key = intern_string(&labels, text_string(&label));
        size_t number = intern_number(key);
        while (!rows.items || rows.count <= number)
            VEC_PUSH(&rows, {.label = key});
        rows.items[number].weight += stack->weight;
        rows.items[number].rank += resident_bytes(stack);
    }
    if (rows.count) {
        qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
        text_add(text, before);
        text_add(text, mode == MODE_RSS    ? "   RESIDENT     TOUCHED  REGION\n"
                       : mode == MODE_LOCK ? "     WAITED  SHARE%  LOCK\n"
                                           : "  ALLOCATED  SHARE%  CLASS\n");
    }
    for (size_t i = 0; i < rows.count && i < row_limit; i++) {
        const struct class_row *row = &rows.items[i];
        add_column(text, mode, row->rank);
        if (mode == MODE_RSS)
            add_column(text, mode, row->weight);
        else
            text_printf(text, "%7.1f ", 100 * (double)row->weight / (double)profile->weight);
        text_printf(text, " %s\n", row->label);
    }
    VEC_FREE(&rows);
    intern_free(&labels);
}
