/* For a terminal: the hottest methods with their main callers, or the greatest changes. */
#include <math.h>

#include "base/clock.h"
#include "base/escape.h"
#include "report/profile/caption.h"
#include "report/profile/class_table.h"
#include "report/profile/formats.h"
#include "report/profile/label.h"

enum {
    ROWS = 12,
    CALLERS = 3,
};

static const double least_percent = 0.05;

enum side {
    NOW,
    BASE,
    SIDE_COUNT
};
enum measure {
    OWN,
    TOTAL,
    MEASURE_COUNT
};

struct method_row {
    const char *label;
    double percent[SIDE_COUNT][MEASURE_COUNT];
    double guessed; /* the part of its own share in which it is only inferred to be on top */
    double startup; /* how much more often it is below a thread's first Java frame than above */
    const struct profile_stack *counted_in;
    bool is_shown, is_root, is_java;
    bool is_passage; /* all its samples go on to one callee, which says the same */
    const struct method_row *callee;
    struct map callers; /* of struct caller, by row */
};

struct caller {
    const struct method_row *row;
    double percent;
    const struct profile_stack *counted_in;
};

typedef VEC(struct method_row *) row_list;

struct table {
    struct text *text;
    struct intern_pool labels;
    row_list rows;
    row_list row_of_frame; /* in the profile at hand */
    row_list path;         /* of the stack at hand, innermost first */
    struct text label;
    struct arena arena;
};

/* Takes the table's `label`. */
static struct method_row *row_named(struct table *table)
{
    const char *label = intern_string(&table->labels, text_string(&table->label));
    table->label.length = 0;
    if (intern_number(label) == table->rows.count)
        VEC_PUSH(&table->rows, arena_copy(&table->arena, &(struct method_row){.label = label},
                                          sizeof(struct method_row)));
    return table->rows.items[intern_number(label)];
}

static void label_frames(struct table *table, const struct profile *profile)
{
    VEC_RESERVE(&table->row_of_frame, profile->table->frames.count);
    table->row_of_frame.count = 0;
    VEC_EACH(&profile->table->frames, frame) {
        label_add_frame(&table->label, *frame, &profile->detail, LABEL_PLAIN);
        struct method_row *row = row_named(table);
        row->is_java = is_java(*frame);
        VEC_PUSH(&table->row_of_frame, row);
    }
}

static void follow_stack(struct table *table, const struct profile *profile,
                         const struct profile_stack *stack)
{
    table->path.count = 0;
    for (const struct call *call = stack->top; call && table->row_of_frame.items;
         call = call->caller)
        VEC_PUSH(&table->path, table->row_of_frame.items[call->frame]);
    size_t frames = table->path.count;
    if (label_add_incomplete_root(&table->label, stack))
        VEC_PUSH(&table->path, row_named(table));
    if (label_add_thread_root(&table->label, stack))
        VEC_PUSH(&table->path, row_named(table));
    if (label_add_jvm_root(&table->label, profile, stack))
        VEC_PUSH(&table->path, row_named(table));
    for (size_t i = frames; i < table->path.count; i++)
        table->path.items[i]->is_root = true;
}

static double percent_for_weight(const struct profile *profile)
{
    return profile->weight ? 100 / (double)profile->weight : 0;
}

static void count_startup(const row_list *path, double percent)
{
    size_t java_end = path->count;
    while (java_end && !path->items[java_end - 1]->is_java)
        java_end--;
    for (size_t i = 0; java_end && i < path->count; i++)
        path->items[i]->startup += i < java_end ? -percent : percent;
}

/* A method that recurs counts once in a stack. */
static void count_methods(struct table *table, const struct profile *profile, enum side side)
{
    label_frames(table, profile);
    double scale = percent_for_weight(profile);
    VEC_EACH(&profile->stacks, stack) {
        double percent = scale * (double)stack->weight;
        follow_stack(table, profile, stack);
        count_startup(&table->path, percent);
        if (table->path.count)
            table->path.items[0]->percent[side][OWN] += percent;
        const struct location *top =
            stack->top ? profile->table->frames.items[stack->top->frame] : NULL;
        if (side == NOW && top && top->approximate && top->inlined)
            table->path.items[0]->guessed += percent;
        VEC_EACH(&table->path, row) {
            (*row)->percent[side][TOTAL] += (*row)->counted_in == stack ? 0 : percent;
            const struct method_row *callee = row > table->path.items ? row[-1] : NULL;
            bool is_first = !(*row)->counted_in;
            (*row)->is_passage =
                callee && (is_first || ((*row)->is_passage && (*row)->callee == callee));
            (*row)->callee = callee;
            (*row)->counted_in = stack;
        }
    }
}

static void count_callers(struct table *table, const struct profile *profile)
{
    double scale = percent_for_weight(profile);
    VEC_EACH(&profile->stacks, stack) {
        follow_stack(table, profile, stack);
        for (size_t i = 0; i + 1 < table->path.count; i++) {
            struct method_row *row = table->path.items[i], *above = table->path.items[i + 1];
            if (!row->is_shown || row == above)
                continue;
            struct caller *caller = map_get(&row->callers, (uintptr_t)above);
            if (!caller) {
                caller = arena_copy(&table->arena, &(struct caller){.row = above}, sizeof *caller);
                map_put(&row->callers, (uintptr_t)above, caller);
            }
            caller->percent += caller->counted_in == stack ? 0 : scale * (double)stack->weight;
            caller->counted_in = stack;
        }
    }
}

static double change(const struct method_row *row, enum measure measure)
{
    return row->percent[NOW][measure] - row->percent[BASE][measure];
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct method_row *a = *(struct method_row *const *)left,
                            *b = *(struct method_row *const *)right;
    enum measure measure = *(enum measure *)context;
    double difference = fabs(change(b, measure)) - fabs(change(a, measure));
    return fabs(difference) > 1e-9 ? (difference > 0) - (difference < 0)
                                   : strcmp(a->label, b->label);
}

/* Without a base, a share is its own change. */
static row_list choose_rows(const struct table *table, enum measure measure)
{
    row_list chosen = {0};
    VEC_EACH(&table->rows, entry) {
        struct method_row *row = *entry;
        bool repeats = row->is_passage && !row->is_root &&
                       fabs(change(row, TOTAL) - change(row->callee, TOTAL)) < least_percent;
        bool starts_threads = measure == TOTAL && row->startup > 0 && !row->is_root;
        if (fabs(change(row, measure)) >= least_percent && !repeats && !starts_threads)
            VEC_PUSH(&chosen, row);
    }
    if (chosen.count)
        qsort_r(chosen.items, chosen.count, sizeof(struct method_row *), compare_rows, &measure);
    return chosen;
}

static const struct caller *heaviest_caller(const struct method_row *row)
{
    const struct caller *best = NULL;
    MAP_EACH(&row->callers, entry) {
        const struct caller *caller = entry->value;
        if (!best || caller->percent > best->percent ||
            (caller->percent >= best->percent && strcmp(caller->row->label, best->row->label) < 0))
            best = caller;
    }
    return best;
}

/* Takes them out of the row. Each has its share of the method's total. */
static void add_callers(struct text *text, struct method_row *row)
{
    const struct caller *caller;
    size_t count = 0;
    for (; count < CALLERS && (caller = heaviest_caller(row)); count++) {
        double share = 100 * caller->percent / row->percent[NOW][TOTAL];
        if (count && share < 5)
            break;
        text_printf(text, "%s%s %.0f%%", count ? ", " : "                    from ",
                    caller->row->label, share);
        map_remove(&row->callers, (uintptr_t)caller->row);
    }
    map_free(&row->callers);
    text_add(text, count ? "\n" : "");
}

static void add_hottest_row(struct text *text, struct method_row *row)
{
    const double *percent = row->percent[NOW];
    text_printf(text, "%7.1f %7.1f  %s%s\n", percent[OWN], percent[TOTAL], row->label,
                row->guessed > percent[TOTAL] / 2 ? "  [approximate]" : "");
    add_callers(text, row);
}

static void keep_first_rows(row_list *rows)
{
    rows->count = rows->count < ROWS ? rows->count : ROWS;
    VEC_EACH(rows, row)
        (*row)->is_shown = true;
}

static void add_hottest(struct table *table, const struct profile *profile,
                        row_list lists[MEASURE_COUNT])
{
    count_callers(table, profile);
    for (enum measure measure = OWN; measure < MEASURE_COUNT && lists[measure].count; measure++) {
        text_printf(table->text, "\n   OWN%%  TOTAL%%  METHOD, by %s share\n",
                    measure == OWN ? "own" : "total");
        VEC_EACH(&lists[measure], row)
            add_hottest_row(table->text, *row);
    }
}

static void add_changes(struct table *table, row_list lists[MEASURE_COUNT])
{
    for (enum measure measure = OWN; measure < MEASURE_COUNT; measure++) {
        if (lists[measure].count)
            text_printf(table->text, "\n CHANGE   BASE%%    NOW%%  METHOD, by change in %s share\n",
                        measure == OWN ? "own" : "total");
        VEC_EACH(&lists[measure], row)
            text_printf(table->text, "%+7.1f %7.1f %7.1f  %s\n", change(*row, measure),
                        (*row)->percent[BASE][measure], (*row)->percent[NOW][measure],
                        (*row)->label);
    }
    if (!lists[OWN].count && !lists[TOTAL].count)
        text_add(table->text, "\nNo method's share has changed.\n");
}

static void add_heading(struct text *text, const char *prefix, const struct profile *profile)
{
    int indent = (int)strlen(prefix);
    text_add(text, prefix);
    text_add_printable(text, profile->jvm.title);
    text_printf(text, "\n%*s", indent, "");
    caption_add_summary(text, profile);
    text_add_char(text, '\n');
    /* Shares hide a change in the whole, so a comparison says that too. */
    if (indent && profile->duration_ns && profile_period_ns(profile) &&
        mode_facts(profile->jvm.mode).unit != UNIT_BYTES)
        text_printf(text, "%*s%.2f %s on average\n", indent, "",
                    (double)profile->samples * (double)profile_period_ns(profile) /
                        (double)profile->duration_ns,
                    profile->jvm.mode == MODE_CPU ? "cores" : "threads");
    bool (*const notes[])(struct text *, const struct profile *) = {
        caption_add_mode, caption_add_pauses, caption_add_virtual};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        AUTO_TEXT struct text note = {0};
        if (notes[i](&note, profile))
            text_printf(text, "%*s%c%s\n", indent, "", note.data[0] - 'a' + 'A',
                        text_string(&note) + 1);
    }
}

void report_profile_text(struct writer *writer, const struct profile_report *report)
{
    struct table table = {.text = &writer->text};
    if (report->base) {
        add_heading(table.text, "Base: ", report->base);
        count_methods(&table, report->base, BASE);
    }
    add_heading(table.text, report->base ? "Now:  " : "", report->profile);
    if (!report->base)
        class_table_add(table.text, "\n", report->profile, ROWS);
    count_methods(&table, report->profile, NOW);
    row_list lists[MEASURE_COUNT] = {choose_rows(&table, OWN), choose_rows(&table, TOTAL)};
    keep_first_rows(&lists[OWN]);
    keep_first_rows(&lists[TOTAL]);
    if (report->base)
        add_changes(&table, lists);
    else
        add_hottest(&table, report->profile, lists);

    row_list *all[] = {&lists[OWN], &lists[TOTAL], &table.rows, &table.row_of_frame, &table.path};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        VEC_FREE(all[i]);
    intern_free(&table.labels);
    text_free(&table.label);
    arena_free(&table.arena);
}
