#include "report/top/ranking.h"

/* At each update, older samples count this much, until they count for nothing. */
static const double fading = 0.5;
static const double negligible_weight = 0.05;

static void label_new_frames(struct hotspots *hotspots, const struct profile *profile)
{
    AUTO_TEXT struct text text = {0};
    for (size_t i = hotspots->method_of_frame.count; i < profile->frames.count; i++) {
        text.length = 0;
        label_add_frame(&text, profile->frames.items[i], &profile->detail, LABEL_PLAIN);
        const char *label = intern_string(&hotspots->labels, text_string(&text));
        if (intern_number(label) == hotspots->all_methods.count)
            VEC_PUSH(&hotspots->all_methods, ARENA_NEW(&hotspots->method_arena, struct hot_method));
        struct hot_method *method = hotspots->all_methods.items[intern_number(label)];
        method->label = label;
        method->shade = frame_shade(profile->frames.items[i]);
        VEC_PUSH(&hotspots->method_of_frame, method);
    }
}

/* Gives the sum of the weights. */
static double take_counts(struct hotspots *hotspots, struct profile *profile)
{
    double sum = 0;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        if (i == hotspots->weights.count)
            VEC_PUSH(&hotspots->weights, 0);
        double *weight = &hotspots->weights.items[i];
        *weight = *weight * fading + (double)profile->stacks.items[i]->count;
        profile->stacks.items[i]->count = 0;
        if (*weight < negligible_weight)
            *weight = 0;
        sum += *weight;
    }
    double periods =
        (double)(profile->duration_ns - hotspots->absorbed_ns) / (double)profile_period_ns(profile);
    hotspots->periods = hotspots->periods * fading + periods;
    hotspots->absorbed_ns = profile->duration_ns;
    return sum;
}

/* Gives the method that best tells what the stack is doing. */
static const struct hot_method *
add_to_methods(struct hotspots *hotspots, const struct profile *profile, size_t index, double share)
{
    const struct profile_call *top = profile->stacks.items[index]->top;
    const struct hot_method *java = NULL;
    for (const struct profile_call *call = top; call; call = call->caller) {
        struct hot_method *method = hotspots->method_of_frame.items[call->frame];
        if (!method->counted_in)
            VEC_PUSH(&hotspots->methods, method);
        if (method->counted_in != index + 1) {
            const struct location *frame = profile->frames.items[call->frame];
            method->total += share;
            method->guessed += frame->approximate && frame->inlined ? share : 0;
        }
        method->counted_in = index + 1;
        if (call == top)
            method->own += share;
        if (!java && profile->frames.items[call->frame]->method_name)
            java = method;
    }
    return java || !top ? java : hotspots->method_of_frame.items[top->frame];
}

struct thread_index {
    struct map by_tid;
    struct map method_weights; /* by tid and method */
};

static void add_to_thread(struct hotspots *hotspots, struct thread_index *index,
                          const struct profile_stack *stack, const struct hot_method *method,
                          double weight)
{
    struct hot_thread *thread = map_get(&index->by_tid, (uint64_t)stack->tid);
    if (!thread) {
        thread = ARENA_NEW(&hotspots->thread_arena, struct hot_thread);
        map_put(&index->by_tid, (uint64_t)stack->tid, thread);
        VEC_PUSH(&hotspots->threads, thread);
    }
    thread->tid = stack->tid;
    thread->name = stack->thread;
    thread->load += weight / hotspots->periods;
    if (!method)
        return;

    uint64_t key = (uint64_t)intern_number(method->label) << 32 | (uint32_t)stack->tid;
    double *sum = map_get(&index->method_weights, key);
    if (!sum) {
        sum = ARENA_NEW(&hotspots->thread_arena, double);
        map_put(&index->method_weights, key, sum);
    }
    *sum += weight;
    if (*sum > thread->busiest_weight) {
        thread->busiest = method;
        thread->busiest_weight = *sum;
    }
}

void hotspots_absorb(struct hotspots *hotspots, struct profile *profile)
{
    label_new_frames(hotspots, profile);
    double sum = take_counts(hotspots, profile);
    VEC_EACH(&hotspots->methods, method)
        **method = (struct hot_method){.label = (*method)->label, .shade = (*method)->shade};
    hotspots->methods.count = hotspots->threads.count = 0;
    arena_free(&hotspots->thread_arena);
    hotspots->load = sum / hotspots->periods;
    hotspots->incomplete_share = 0;

    struct thread_index index = {0};
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = profile->stacks.items[i];
        double weight = hotspots->weights.items[i];
        if (weight <= 0)
            continue;
        const struct hot_method *method = add_to_methods(hotspots, profile, i, weight / sum);
        add_to_thread(hotspots, &index, stack, method, weight);
        if (stack->incomplete_reason)
            hotspots->incomplete_share += weight / sum;
    }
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
    const struct hot_thread *a = *(struct hot_thread *const *)left;
    const struct hot_thread *b = *(struct hot_thread *const *)right;
    int order = *(enum hotspot_order *)context == BY_NAME ? strverscmp(a->name, b->name)
                                                          : descending(a->load, b->load);
    return order ? order : (a->tid > b->tid) - (a->tid < b->tid);
}

static int compare_methods(const void *left, const void *right, void *context)
{
    const struct hot_method *a = *(struct hot_method *const *)left;
    const struct hot_method *b = *(struct hot_method *const *)right;
    enum hotspot_order key = *(enum hotspot_order *)context;
    int order = key == BY_OWN ? descending(a->own, b->own) : 0;
    if (!order && key != BY_NAME)
        order = descending(a->total, b->total);
    return order ? order : strcmp(a->label, b->label);
}

void hotspots_sort(struct hotspots *hotspots, enum hotspot_order order)
{
    if (hotspots->threads.count)
        qsort_r(hotspots->threads.items, hotspots->threads.count, sizeof(struct hot_thread *),
                compare_threads, &order);
    if (hotspots->methods.count)
        qsort_r(hotspots->methods.items, hotspots->methods.count, sizeof(struct hot_method *),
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

static uint32_t label_number(const struct hotspots *hotspots, const struct remainder *stack)
{
    return intern_number(hotspots->method_of_frame.items[outermost(stack)]->label);
}

/* The stack that leads the heaviest callee, or NULL where more samples end than go on in it. */
static const struct remainder *heaviest_callee(const struct hotspots *hotspots,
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
        double *sum = &by_label[label_number(hotspots, stack)];
        *sum += stack->weight;
        if (*sum > *heaviest_weight) {
            heaviest = stack;
            *heaviest_weight = *sum;
        }
    }
    VEC_EACH(stacks, stack)
        if (stack->frames.count)
            by_label[label_number(hotspots, stack)] = 0;
    return *heaviest_weight >= ending ? heaviest : NULL;
}

static void follow_callee(const struct hotspots *hotspots, remainder_list *stacks, uint32_t label)
{
    size_t kept = 0;
    VEC_EACH(stacks, stack) {
        if (stack->frames.count && label_number(hotspots, stack) == label) {
            stack->frames.count--;
            stacks->items[kept++] = *stack;
        } else {
            VEC_FREE(&stack->frames);
        }
    }
    stacks->count = kept;
}

const char *hotspots_path(const struct hotspots *hotspots, const struct profile *profile, pid_t tid,
                          hot_path *path)
{
    remainder_list stacks = {0};
    double thread_weight = 0;
    for (size_t i = 0; i < hotspots->weights.count; i++) {
        const struct profile_stack *stack = profile->stacks.items[i];
        if (stack->tid == tid && hotspots->weights.items[i] > 0) {
            VEC_PUSH(&stacks, {{0}, stack->incomplete_reason, hotspots->weights.items[i]});
            profile_stack_frames(stack, &stacks.items[stacks.count - 1].frames);
            thread_weight += hotspots->weights.items[i];
        }
    }

    path->count = 0;
    double *by_label = alloc_zeroed(hotspots->all_methods.count + 1, sizeof *by_label);
    double weight;
    for (const struct remainder *next;
         (next = heaviest_callee(hotspots, &stacks, by_label, &weight));) {
        VEC_PUSH(path, {profile->frames.items[outermost(next)], weight / thread_weight});
        follow_callee(hotspots, &stacks, label_number(hotspots, next));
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

void hotspots_free(struct hotspots *hotspots)
{
    VEC_FREE(&hotspots->threads);
    VEC_FREE(&hotspots->methods);
    VEC_FREE(&hotspots->weights);
    VEC_FREE(&hotspots->method_of_frame);
    VEC_FREE(&hotspots->all_methods);
    intern_free(&hotspots->labels);
    arena_free(&hotspots->method_arena);
    arena_free(&hotspots->thread_arena);
    *hotspots = (struct hotspots){0};
}
