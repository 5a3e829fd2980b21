#include "native/unwind/control_flow.h"

#include "base/hash.h"
#include "native/code.h"

enum {
    INSTRUCTIONS_PER_ROUTE = 50000,
    INSTRUCTIONS_PER_RECOVERY = 400000,
    CACHED_ROUTE_LIMIT = 20000,
    FRAME_SIZE_LIMIT = 1 << 28,
    JUMP_TABLE_LIMIT = 16,
    PROBING_LOOP_SIZE = 64,
    /* How far beyond a switch its function is taken to go, where no bounds are known. */
    SWITCH_REACH = 32768,
};

struct cached_route {
    uint64_t entry, pc;
    bool interrupted;
    struct route route;
};

struct route_cache {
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

struct route_search {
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

    struct route route;
    VEC(uint64_t) calls;
};

static bool near_goal(const struct route_search *search, uint64_t address)
{
    return !search->bounded ||
           (address >= search->function.start && address < search->function.end);
}

static void doubt(struct route_search *search)
{
    if (search->route.reaches == VERDICT_NO)
        search->route.reaches = VERDICT_MAYBE;
}

static void arrive(struct route_search *search, const struct frame_shape *shape)
{
    if (search->route.reaches == VERDICT_YES)
        return;
    search->route.reaches = VERDICT_YES;
    search->route.shape = *shape;
    search->route.assumed = search->in_cases;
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
static bool apply_effects(struct route_search *search, const struct instruction *instruction,
                          struct path *path)
{
    const struct cpu *cpu = search->modules->context.target->cpu;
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
            search->route.variable_size |= near_goal(search, path->address);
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

static bool function_at(const struct route_search *search, uint64_t address,
                        struct function_bounds *function)
{
    struct module *module = modules_at(search->modules, address);
    return module && code_function_at(module, address, function);
}

static void follow_indirect_jump(struct route_search *search, const struct path *path)
{
    if (path->shape.sp == 0) /* it may be a tail call */
        doubt(search);
    struct jump_table table = {{path->address, search->goal + 1}, path->shape};
    if (!function_at(search, path->address, &table.function) &&
        (search->bounded || search->goal - path->address >= SWITCH_REACH))
        return;
    VEC_EACH(&search->tables, known) {
        if (known->function.end == table.function.end) {
            known->shape = path->shape.sp > known->shape.sp ? path->shape : known->shape;
            return;
        }
    }
    if (search->tables.count < JUMP_TABLE_LIMIT)
        VEC_PUSH(&search->tables, table);
}

static void follow_jump(struct route_search *search, const struct instruction *jump,
                        struct path path)
{
    uint64_t target = code_target_of(search->modules, jump);
    if (!target) {
        follow_indirect_jump(search, &path);
        return;
    }
    void *mark = map_get(&search->visited, target);
    if (mark && mark != visit_mark(&path.shape) && path.address - target < PROBING_LOOP_SIZE)
        search->route.variable_size |= near_goal(search, target);
    if (mark || !modules_at(search->modules, target))
        return;
    path.address = target;
    if (path.shape.sp == 0) { /* a tail call starts afresh */
        path.shape.fp = NOT_SET;
        for (int i = 0; i < REGISTER_LIMIT; i++)
            path.shape.saved[i] = NOT_SET;
    }
    VEC_PUSH(&search->pending, path);
}

static void follow_call(struct route_search *search, const struct instruction *call,
                        struct path path)
{
    struct function_bounds function;
    bool bounded = function_at(search, path.address, &function);
    path.address += call->size;
    if (!search->interrupted && path.address == search->goal)
        arrive(search, &path.shape);
    if (call->target)
        VEC_PUSH(&search->calls, path.address);
    if (!bounded || path.address < function.end)
        VEC_PUSH(&search->after_calls, path);
}

static bool next_instruction(struct route_search *search, uint64_t address,
                             struct instruction *instruction)
{
    struct module *module = modules_at(search->modules, address);
    if (!search->instructions_left || !module || !code_instruction_in(module, address, instruction))
        return false;
    search->instructions_left--;
    return true;
}

static void follow(struct route_search *search, struct path path)
{
    while (!map_get(&search->visited, path.address)) {
        map_put(&search->visited, path.address, visit_mark(&path.shape));
        struct frame_shape before = path.shape;
        struct instruction instruction;
        if (!next_instruction(search, path.address, &instruction) ||
            !apply_effects(search, &instruction, &path)) {
            doubt(search);
            return;
        }
        if (search->interrupted && search->goal - path.address < instruction.size)
            arrive(search, &before);
        enum flow flow = instruction.flow;
        bool plain = flow == FLOW_NEXT || flow == FLOW_LEAVE;
        if (flow == FLOW_CALL)
            follow_call(search, &instruction, path);
        else if (!plain && flow != FLOW_RETURN && flow != FLOW_TRAP)
            follow_jump(search, &instruction, path);
        if (!plain && flow != FLOW_BRANCH)
            return;
        path.address += instruction.size;
    }
}

static void follow_all(struct route_search *search, struct path first)
{
    VEC_PUSH(&search->pending, first);
    for (size_t resumed = 0; search->pending.count || resumed < search->after_calls.count;)
        follow(search, search->pending.count ? search->pending.items[--search->pending.count]
                                             : search->after_calls.items[resumed++]);
    search->after_calls.count = 0;
}

static void follow_cases(struct route_search *search, struct jump_table table)
{
    search->in_cases = true;
    struct instruction instruction;
    for (uint64_t at = table.function.start; at < table.function.end; at += instruction.size) {
        if (!next_instruction(search, at, &instruction)) {
            doubt(search);
            return;
        }
        if (!map_get(&search->visited, at))
            follow_all(search, (struct path){at, table.shape});
    }
}

/* False if the recovery's share ran out first, so that another try may learn more. */
static bool run(struct route_search *search, uint64_t entry)
{
    struct route_cache *cache = search->modules->routes.data;
    size_t *shared = &cache->instructions_left;
    size_t granted = *shared < INSTRUCTIONS_PER_ROUTE ? *shared : INSTRUCTIONS_PER_ROUTE;
    search->instructions_left = granted;
    struct path first = {entry, {.fp = NOT_SET}};
    for (int i = 0; i < REGISTER_LIMIT; i++)
        first.shape.saved[i] = NOT_SET;
    follow_all(search, first);
    for (size_t i = 0; i < search->tables.count; i++)
        follow_cases(search, search->tables.items[i]);
    *shared -= granted - search->instructions_left;
    VEC_FREE(&search->pending);
    VEC_FREE(&search->after_calls);
    VEC_FREE(&search->tables);
    map_free(&search->visited);
    return search->instructions_left || granted == INSTRUCTIONS_PER_ROUTE;
}

static void free_cache(void *data)
{
    struct route_cache *cache = data;
    map_free(&cache->by_hash);
    arena_free(&cache->arena);
    free(cache);
}

void routes_renew(struct modules *modules)
{
    struct route_cache *cache = modules->routes.data;
    if (!cache || cache->by_hash.count > CACHED_ROUTE_LIMIT) {
        lazy_release(&modules->routes);
        cache = NEW(struct route_cache);
        modules->routes = (struct lazy){cache, free_cache};
    }
    cache->instructions_left = INSTRUCTIONS_PER_RECOVERY;
}

const struct route *route_to(struct modules *modules, uint64_t entry, uint64_t pc, bool interrupted)
{
    static const struct route unfinished = {.reaches = VERDICT_MAYBE};
    struct route_cache *cache = modules->routes.data;
    uint64_t hash = hash_mix(hash_mix(interrupted, entry), pc);
    struct cached_route *cached = map_get(&cache->by_hash, hash);
    if (cached && cached->entry == entry && cached->pc == pc && cached->interrupted == interrupted)
        return &cached->route;
    if (!cache->instructions_left)
        return &unfinished;

    struct route_search search = {.modules = modules, .goal = pc, .interrupted = interrupted};
    search.bounded = function_at(&search, pc - !interrupted, &search.function);
    bool finished = run(&search, entry);
    VEC_FREE(&search.calls);
    if (!finished)
        return &unfinished;
    cached = ARENA_NEW(&cache->arena, struct cached_route);
    *cached = (struct cached_route){entry, pc, interrupted, search.route};
    map_put(&cache->by_hash, hash, cached);
    return &cached->route;
}

size_t direct_calls_of(struct modules *modules, uint64_t entry, uint64_t *addresses, size_t limit)
{
    struct route_search search = {.modules = modules};
    run(&search, entry);
    size_t count = search.calls.count < limit ? search.calls.count : limit;
    for (size_t i = 0; i < count; i++)
        addresses[i] = search.calls.items[i];
    VEC_FREE(&search.calls);
    return count;
}
