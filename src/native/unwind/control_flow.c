#include "native/unwind/control_flow.h"

#include "base/hash.h"
#include "native/code.h"

enum {
    INSTRUCTIONS_PER_TRACE = 50000,
    INSTRUCTIONS_PER_RECOVERY = 400000,
    CACHED_TRACE_LIMIT = 20000,
    FRAME_SIZE_LIMIT = 1 << 28,
    JUMP_TABLE_LIMIT = 16,
    PROBING_LOOP_SIZE = 64,
    /* How far beyond a switch its function is taken to go, where no bounds are known. */
    SWITCH_REACH = 32768,
};

struct cached_trace {
    uint64_t entry, pc;
    bool interrupted;
    struct trace trace;
};

struct traces {
    struct map by_hash;
    struct arena arena;
    size_t instructions_left;
};

struct path {
    uint64_t address;
    struct frame_shape shape;
};

/* Jump tables are not read. Their cases are the code of the function that nothing else reaches. */
struct jump_table {
    struct function_bounds function;
    struct frame_shape shape;
};

struct tracer {
    struct modules *modules;
    uint64_t goal;
    bool interrupted;
    bool bounded; /* the goal's function is known */
    struct function_bounds function;

    VEC(struct path) pending;
    /* A call may never return, and then what follows it belongs to another path. So it goes last.
     */
    VEC(struct path) after_calls;
    struct map visited; /* to the shape's sp there, made odd so that it is never NULL */
    size_t instructions_left;

    VEC(struct jump_table) tables;
    bool in_cases;

    struct trace trace;
    VEC(uint64_t) calls;
};

static bool near_goal(const struct tracer *tracer, uint64_t address)
{
    return !tracer->bounded ||
           (address >= tracer->function.start && address < tracer->function.end);
}

static void doubt(struct tracer *tracer)
{
    if (tracer->trace.reaches == VERDICT_NO)
        tracer->trace.reaches = VERDICT_MAYBE;
}

static void arrive(struct tracer *tracer, const struct frame_shape *shape)
{
    if (tracer->trace.reaches == VERDICT_YES)
        return;
    tracer->trace.reaches = VERDICT_YES;
    tracer->trace.shape = *shape;
    tracer->trace.assumed = tracer->in_cases;
}

static void note_store(const struct cpu *cpu, const struct effect *store, struct frame_shape *shape)
{
    int64_t depth = shape->sp - store->offset;
    if (store->base == cpu->sp && store->reg != NO_REGISTER &&
        ((cpu->callee_saved >> store->reg & 1) || store->reg == cpu->link) && depth > 0 &&
        depth < FRAME_SIZE_LIMIT && shape->saved[store->reg] == NOT_SET)
        shape->saved[store->reg] = (int32_t)depth;
}

/* False where sp or fp goes beyond anything that a frame could be. */
static bool apply_effects(struct tracer *tracer, const struct instruction *instruction,
                          struct path *path)
{
    const struct cpu *cpu = tracer->modules->target->cpu;
    struct frame_shape *shape = &path->shape;
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        int32_t base = effect->base == cpu->sp   ? shape->sp
                       : effect->base == cpu->fp ? shape->fp
                                                 : NOT_SET;
        if (effect->kind == EFFECT_STORE) {
            note_store(cpu, effect, shape);
        } else if (effect->kind != EFFECT_SET || base == NOT_SET) {
            if (effect->reg != cpu->sp)
                continue;
            tracer->trace.variable_size |= near_goal(tracer, path->address);
            break;
        } else if (effect->reg == cpu->sp || (effect->reg == cpu->fp && shape->fp == NOT_SET)) {
            int64_t depth = base - effect->offset;
            if (depth <= -FRAME_SIZE_LIMIT || depth >= FRAME_SIZE_LIMIT)
                return false;
            *(effect->reg == cpu->sp ? &shape->sp : &shape->fp) = (int32_t)depth;
        }
    }
    return true;
}

static void *visit_mark(const struct frame_shape *shape)
{
    return (void *)((uintptr_t)(intptr_t)shape->sp << 1 | 1);
}

static bool function_at(const struct tracer *tracer, uint64_t address,
                        struct function_bounds *function)
{
    struct module *module = modules_at(tracer->modules, address);
    return module && code_function_at(module, address, function);
}

static void follow_indirect_jump(struct tracer *tracer, const struct path *path)
{
    if (path->shape.sp == 0) /* it may be a tail call */
        doubt(tracer);
    struct jump_table table = {{path->address, tracer->goal + 1}, path->shape};
    if (!function_at(tracer, path->address, &table.function) &&
        (tracer->bounded || tracer->goal - path->address >= SWITCH_REACH))
        return;
    VEC_EACH(&tracer->tables, known) {
        if (known->function.end == table.function.end) {
            known->shape = path->shape.sp > known->shape.sp ? path->shape : known->shape;
            return;
        }
    }
    if (tracer->tables.count < JUMP_TABLE_LIMIT)
        VEC_PUSH(&tracer->tables, table);
}

static void follow_jump(struct tracer *tracer, const struct instruction *jump, struct path path)
{
    uint64_t target = code_target_of(tracer->modules, jump);
    if (!target) {
        follow_indirect_jump(tracer, &path);
        return;
    }
    void *mark = map_get(&tracer->visited, target);
    if (mark && mark != visit_mark(&path.shape) && path.address - target < PROBING_LOOP_SIZE)
        tracer->trace.variable_size |= near_goal(tracer, target);
    if (mark || !modules_at(tracer->modules, target))
        return;
    path.address = target;
    if (path.shape.sp == 0) { /* a tail call starts afresh */
        path.shape.fp = NOT_SET;
        for (int i = 0; i < REGISTER_LIMIT; i++)
            path.shape.saved[i] = NOT_SET;
    }
    VEC_PUSH(&tracer->pending, path);
}

static void follow_call(struct tracer *tracer, const struct instruction *call, struct path path)
{
    struct function_bounds function;
    bool bounded = function_at(tracer, path.address, &function);
    path.address += call->size;
    if (!tracer->interrupted && path.address == tracer->goal)
        arrive(tracer, &path.shape);
    if (call->target)
        VEC_PUSH(&tracer->calls, path.address);
    if (!bounded || path.address < function.end)
        VEC_PUSH(&tracer->after_calls, path);
}

static void follow(struct tracer *tracer, struct path path)
{
    while (!map_get(&tracer->visited, path.address)) {
        map_put(&tracer->visited, path.address, visit_mark(&path.shape));
        struct frame_shape before = path.shape;
        struct instruction instruction;
        if (!tracer->instructions_left ||
            !code_instruction_at(tracer->modules, path.address, &instruction) ||
            !apply_effects(tracer, &instruction, &path)) {
            doubt(tracer);
            return;
        }
        tracer->instructions_left--;
        if (tracer->interrupted && tracer->goal - path.address < instruction.size)
            arrive(tracer, &before);
        enum flow flow = instruction.flow;
        bool plain = flow == FLOW_NEXT || flow == FLOW_LEAVE;
        if (flow == FLOW_CALL)
            follow_call(tracer, &instruction, path);
        else if (!plain && flow != FLOW_RETURN && flow != FLOW_TRAP)
            follow_jump(tracer, &instruction, path);
        if (!plain && flow != FLOW_BRANCH)
            return;
        path.address += instruction.size;
    }
}

static void follow_all(struct tracer *tracer, struct path first)
{
    VEC_PUSH(&tracer->pending, first);
    for (size_t resumed = 0; tracer->pending.count || resumed < tracer->after_calls.count;)
        follow(tracer, tracer->pending.count ? tracer->pending.items[--tracer->pending.count]
                                             : tracer->after_calls.items[resumed++]);
    tracer->after_calls.count = 0;
}

static void follow_cases(struct tracer *tracer, struct jump_table table)
{
    tracer->in_cases = true;
    struct instruction instruction;
    for (uint64_t at = table.function.start; at < table.function.end; at += instruction.size) {
        if (!tracer->instructions_left || !code_instruction_at(tracer->modules, at, &instruction)) {
            doubt(tracer);
            return;
        }
        tracer->instructions_left--;
        if (!map_get(&tracer->visited, at))
            follow_all(tracer, (struct path){at, table.shape});
    }
}

/* False if the recovery's share ran out first, so that another try may learn more. */
static bool run(struct tracer *tracer, uint64_t entry)
{
    size_t *shared = &tracer->modules->traces->instructions_left;
    size_t granted = *shared < INSTRUCTIONS_PER_TRACE ? *shared : INSTRUCTIONS_PER_TRACE;
    tracer->instructions_left = granted;
    struct path first = {entry, {.fp = NOT_SET}};
    for (int i = 0; i < REGISTER_LIMIT; i++)
        first.shape.saved[i] = NOT_SET;
    follow_all(tracer, first);
    for (size_t i = 0; i < tracer->tables.count; i++)
        follow_cases(tracer, tracer->tables.items[i]);
    *shared -= granted - tracer->instructions_left;
    VEC_FREE(&tracer->pending);
    VEC_FREE(&tracer->after_calls);
    VEC_FREE(&tracer->tables);
    map_free(&tracer->visited);
    return tracer->instructions_left || granted == INSTRUCTIONS_PER_TRACE;
}

void traces_renew(struct modules *modules)
{
    if (modules->traces && modules->traces->by_hash.count > CACHED_TRACE_LIMIT) {
        traces_free(modules->traces);
        modules->traces = NULL;
    }
    if (!modules->traces)
        modules->traces = NEW(struct traces);
    modules->traces->instructions_left = INSTRUCTIONS_PER_RECOVERY;
}

const struct trace *trace_to(struct modules *modules, uint64_t entry, uint64_t pc, bool interrupted)
{
    static const struct trace unfinished = {.reaches = VERDICT_MAYBE};
    struct traces *traces = modules->traces;
    uint64_t hash = hash_mix(hash_mix(interrupted, entry), pc);
    struct cached_trace *cached = map_get(&traces->by_hash, hash);
    if (cached && cached->entry == entry && cached->pc == pc && cached->interrupted == interrupted)
        return &cached->trace;
    if (!traces->instructions_left)
        return &unfinished;

    struct tracer tracer = {.modules = modules, .goal = pc, .interrupted = interrupted};
    tracer.bounded = function_at(&tracer, pc - !interrupted, &tracer.function);
    bool finished = run(&tracer, entry);
    VEC_FREE(&tracer.calls);
    if (!finished)
        return &unfinished;
    cached = ARENA_NEW(&traces->arena, struct cached_trace);
    *cached = (struct cached_trace){entry, pc, interrupted, tracer.trace};
    map_put(&traces->by_hash, hash, cached);
    return &cached->trace;
}

size_t trace_calls(struct modules *modules, uint64_t entry, uint64_t *addresses, size_t limit)
{
    struct tracer tracer = {.modules = modules};
    run(&tracer, entry);
    size_t count = tracer.calls.count < limit ? tracer.calls.count : limit;
    for (size_t i = 0; i < count; i++)
        addresses[i] = tracer.calls.items[i];
    VEC_FREE(&tracer.calls);
    return count;
}

void traces_free(struct traces *traces)
{
    if (!traces)
        return;
    map_free(&traces->by_hash);
    arena_free(&traces->arena);
    free(traces);
}
