#include "report/top/ranking.h"

#include "model/activity.h"

/* At each update, older samples count this much, until they count for nothing. */
static const double fading = 0.5;
static const double negligible_weight = 0.05;
/* Timers jitter, so a thread that is always busy can get this much more than its share. */
static const double timer_error = 1.05;

static pid_t row_of(const struct profile_stack *stack)
{
    return stack->is_virtual ? -1 - (pid_t)intern_number(stack->thread) : stack->tid;
}

static void label_new_frames(struct ranking *ranking, const struct profile *profile)
{
    AUTO_TEXT struct text text = {0};
    for (size_t i = ranking->method_of_frame.count; i < profile->table->frames.count; i++) {
        text.length = 0;
        label_add_frame(&text, profile->table->frames.items[i], &profile->detail, LABEL_PLAIN);
        const char *label = intern_string(&ranking->labels, text_string(&text));
        if (intern_number(label) == ranking->all_methods.count)
            VEC_PUSH(&ranking->all_methods,
                     ARENA_NEW(&ranking->method_arena, struct ranked_method));
        struct ranked_method *method = ranking->all_methods.items[intern_number(label)];
        method->label = label;
        method->shade = frame_shade(profile->table->frames.items[i]);
        VEC_PUSH(&ranking->method_of_frame, method);
    }
}

/* Weights count in samples, or in what a MiB a second comes to in a sample's time. */
static double weight_of_a_sample(const struct profile *profile)
{
    enum weight_unit unit = mode_facts(profile->jvm.mode).unit;
    if (unit == UNIT_BYTES)
        return (1 << 20) / profile->jvm.rate;
    return unit == UNIT_NS ? (double)profile_period_ns(profile) : 1;
}

/* Gives the sum of the weights. */
static double take_counts(struct ranking *ranking, struct profile *profile)
{
    double sum = 0;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        if (i == ranking->weights.count)
            VEC_PUSH(&ranking->weights, 0);
        double *weight = &ranking->weights.items[i];
        *weight = *weight * fading +
                  (double)profile->stacks.items[i].weight / weight_of_a_sample(profile);
        profile->stacks.items[i].weight = 0;
        if (*weight < negligible_weight)
            *weight = 0;
        sum += *weight;
    }
    double periods =
        (double)(profile->duration_ns - ranking->absorbed_ns) / (double)profile_period_ns(profile);
    ranking->periods = ranking->periods * fading + periods;
    ranking->absorbed_ns = profile->duration_ns;
    return sum;
}

/* Gives the method that best tells what the stack is doing. */
static const struct ranked_method *
add_to_methods(struct ranking *ranking, const struct profile *profile, size_t index, double share)
{
    const struct call *top = profile->stacks.items[index].top;
    const struct ranked_method *java = NULL;
    enum code_origin best = ORIGIN_NATIVE;
    for (const struct call *call = top; call; call = call->caller) {
        struct ranked_method *method = ranking->method_of_frame.items[call->frame];
        if (!method->counted_in)
            VEC_PUSH(&ranking->methods, method);
        if (method->counted_in != index + 1) {
            const struct location *frame = profile->table->frames.items[call->frame];
            method->total += share;
            method->guessed += frame->approximate && frame->inlined ? share : 0;
        }
        method->counted_in = index + 1;
        if (call == top)
            method->own += share;
        /* A thread that waits is told best by the program's own frame, and not by how it waits. */
        enum code_origin origin = origin_of(profile->table->frames.items[call->frame]);
        if (origin > best && (!java || profile->jvm.mode != MODE_CPU)) {
            java = method;
            best = origin;
        }
    }
    return java || !top ? java : ranking->method_of_frame.items[top->frame];
}

struct thread_index {
    struct map by_tid;
    struct map method_weights; /* by tid and method */
};

static void add_to_thread(struct ranking *ranking, struct thread_index *index,
                          const struct profile_stack *stack, const struct ranked_method *method,
                          double weight)
{
    struct ranked_thread *thread = map_get(&index->by_tid, (uint64_t)row_of(stack));
    if (!thread) {
        thread = ARENA_NEW(&ranking->thread_arena, struct ranked_thread);
        map_put(&index->by_tid, (uint64_t)row_of(stack), thread);
        VEC_PUSH(&ranking->threads, thread);
    }
    thread->tid = row_of(stack);
    thread->name = stack->thread;
    thread->load += weight / ranking->periods;
    if (!method)
        return;

    uint64_t key = (uint64_t)intern_number(method->label) << 32 | (uint32_t)row_of(stack);
    double *sum = map_get(&index->method_weights, key);
    if (!sum) {
        sum = ARENA_NEW(&ranking->thread_arena, double);
        map_put(&index->method_weights, key, sum);
    }
    *sum += weight;
    if (*sum > thread->busiest_weight) {
        thread->busiest = method;
        thread->busiest_weight = *sum;
    }
}

void ranking_absorb(struct ranking *ranking, struct profile *profile)
{
    label_new_frames(ranking, profile);
    double sum = take_counts(ranking, profile);
    VEC_EACH(&ranking->methods, method)
        **method = (struct ranked_method){.label = (*method)->label, .shade = (*method)->shade};
    ranking->methods.count = ranking->threads.count = 0;
    arena_free(&ranking->thread_arena);
    ranking->load = sum / ranking->periods;
    ranking->incomplete_share = 0;

    struct thread_index index = {0};
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        double weight = ranking->weights.items[i];
        if (weight <= 0)
            continue;
        const struct ranked_method *method = add_to_methods(ranking, profile, i, weight / sum);
        add_to_thread(ranking, &index, stack, method, weight);
        if (stack->incomplete_reason)
            ranking->incomplete_share += weight / sum;
    }
    VEC_EACH(&ranking->threads, thread)
        if (mode_facts(profile->jvm.mode).unit != UNIT_BYTES && (*thread)->load > 1 &&
            ((*thread)->tid > 0 || (*thread)->load < timer_error))
            (*thread)->load = 1;
    map_free(&index.by_tid);
    map_free(&index.method_weights);
}

/* Sums that differ only by rounding are equal. */
static int descending(double a, double b)
{
    static const double tolerance = 1e-9;
    return (a + tolerance < b) - (a > b + tolerance);
}

static int compare_threads(const void *left, const void *right, void *context)
{
    const struct ranked_thread *a = *(struct ranked_thread *const *)left;
    const struct ranked_thread *b = *(struct ranked_thread *const *)right;
    int order = *(enum ranking_order *)context == BY_NAME ? strverscmp(a->name, b->name)
                                                          : descending(a->load, b->load);
    return order ? order : (a->tid > b->tid) - (a->tid < b->tid);
}

static int compare_methods(const void *left, const void *right, void *context)
{
    const struct ranked_method *a = *(struct ranked_method *const *)left;
    const struct ranked_method *b = *(struct ranked_method *const *)right;
    enum ranking_order key = *(enum ranking_order *)context;
    int order = key == BY_OWN ? descending(a->own, b->own) : 0;
    if (!order && key != BY_NAME)
        order = descending(a->total, b->total);
    return order ? order : strcmp(a->label, b->label);
}

void ranking_sort(struct ranking *ranking, enum ranking_order order)
{
    if (ranking->threads.count)
        qsort_r(ranking->threads.items, ranking->threads.count, sizeof(struct ranked_thread *),
                compare_threads, &order);
    if (ranking->methods.count)
        qsort_r(ranking->methods.items, ranking->methods.count, sizeof(struct ranked_method *),
                compare_methods, &order);
}

/* A stack whose outer frames have been followed, and so removed. */
struct remainder {
    frame_indexes frames;
    const char *incomplete_reason;
    double weight;
};

typedef VEC(struct remainder) remainder_list;

static uint32_t outermost(const struct remainder *stack)
{
    return stack->frames.items[stack->frames.count - 1];
}

static uint32_t label_number(const struct ranking *ranking, const struct remainder *stack)
{
    return intern_number(ranking->method_of_frame.items[outermost(stack)]->label);
}

/* The stack that leads the heaviest callee, or NULL where more samples end than go on in it. */
static const struct remainder *heaviest_callee(const struct ranking *ranking,
                                               const remainder_list *stacks, double *by_label,
                                               double *heaviest_weight)
{
    const struct remainder *heaviest = NULL;
    double ending = 0;
    *heaviest_weight = 0;
    VEC_EACH(stacks, stack) {
        if (!stack->frames.count) {
            ending += stack->weight;
            continue;
        }
        double *sum = &by_label[label_number(ranking, stack)];
        *sum += stack->weight;
        if (*sum > *heaviest_weight) {
            heaviest = stack;
            *heaviest_weight = *sum;
        }
    }
    VEC_EACH(stacks, stack)
        if (stack->frames.count)
            by_label[label_number(ranking, stack)] = 0;
    return *heaviest_weight >= ending ? heaviest : NULL;
}

static void follow_callee(const struct ranking *ranking, remainder_list *stacks, uint32_t label)
{
    size_t kept = 0;
    VEC_EACH(stacks, stack) {
        if (stack->frames.count && label_number(ranking, stack) == label) {
            stack->frames.count--;
            stacks->items[kept++] = *stack;
        } else {
            VEC_FREE(&stack->frames);
        }
    }
    stacks->count = kept;
}

const char *ranking_path(const struct ranking *ranking, const struct profile *profile, pid_t tid,
                         common_path *path)
{
    remainder_list stacks = {0};
    double thread_weight = 0;
    for (size_t i = 0; i < ranking->weights.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        if (row_of(stack) == tid && ranking->weights.items[i] > 0) {
            VEC_PUSH(&stacks, {{0}, stack->incomplete_reason, ranking->weights.items[i]});
            call_frames(stack->top, &stacks.items[stacks.count - 1].frames);
            thread_weight += ranking->weights.items[i];
        }
    }

    path->count = 0;
    double *by_label = alloc_zeroed(ranking->all_methods.count + 1, sizeof *by_label);
    double weight;
    for (const struct remainder *next;
         (next = heaviest_callee(ranking, &stacks, by_label, &weight));) {
        VEC_PUSH(path, {profile->table->frames.items[outermost(next)], weight / thread_weight});
        follow_callee(ranking, &stacks, label_number(ranking, next));
    }
    free(by_label);

    const char *reason = NULL;
    double balance = 0;
    VEC_EACH(&stacks, stack) {
        reason = stack->incomplete_reason ? stack->incomplete_reason : reason;
        balance += stack->incomplete_reason ? stack->weight : -stack->weight;
        VEC_FREE(&stack->frames);
    }
    VEC_FREE(&stacks);
    return balance > 0 ? reason : NULL;
}

void ranking_free(struct ranking *ranking)
{
    VEC_FREE(&ranking->threads);
    VEC_FREE(&ranking->methods);
    VEC_FREE(&ranking->weights);
    VEC_FREE(&ranking->method_of_frame);
    VEC_FREE(&ranking->all_methods);
    intern_free(&ranking->labels);
    arena_free(&ranking->method_arena);
    arena_free(&ranking->thread_arena);
    *ranking = (struct ranking){0};
}
