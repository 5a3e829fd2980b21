#include "hotspot/code/scope_cache.h"

enum {
    SCOPE_DATA_LIMIT = 16 * 1024 * 1024,
    LIST_LIMIT = UINT16_MAX,
};

struct unsigned5 scope_data(struct vm *vm, const struct blob *nmethod)
{
    struct unsigned5 *data = map_get(&vm->scope_data, (uintptr_t)nmethod);
    if (data)
        return *data;
    data = ARENA_NEW(&vm->arena, struct unsigned5);
    map_put(&vm->scope_data, (uintptr_t)nmethod, data);
    uint64_t size = nmethod->parts[PART_SCOPES_END] - nmethod->parts[PART_SCOPES];
    if (size > SCOPE_DATA_LIMIT)
        return *data;
    uint8_t *bytes = arena_alloc(&vm->arena, size);
    if (target_read_cached(vm->target, nmethod->parts[PART_SCOPES], bytes, size))
        *data = (struct unsigned5){
            .bytes = bytes, .size = size, .excluded = vm->layout.unsigned5_excluded};
    return *data;
}

static bool decode_monitors(struct vm *vm, const struct inlined_scope *scopes,
                            struct scope_point *point)
{
    VEC(struct scope_monitor_at) found = {0};
    bool failed = false;
    for (size_t depth = point->depth_count; depth-- > 0 && !failed;) {
        if (!scopes[depth].scope.monitors)
            continue;
        struct unsigned5 stream = scope_data(vm, point->blob);
        struct scope_monitor monitor;
        for (uint32_t count = scope_list_open(&stream, scopes[depth].scope.monitors);
             count > 0 && scope_monitor_decode(&stream, vm->scope_dialect, &monitor); count--)
            VEC_PUSH(&found, {(uint32_t)depth, monitor});
        failed = stream.failed || found.count > LIST_LIMIT;
    }
    struct scope_monitor_at *monitors = arena_alloc(&vm->arena, found.count * sizeof *monitors);
    for (size_t i = 0; i < found.count; i++)
        monitors[i] = found.items[found.count - 1 - i];
    point->monitors = monitors;
    point->monitor_count = found.count;
    VEC_FREE(&found);
    return !failed;
}

/* A point without depths stands for a pc that has no usable record. */
static struct scope_point *decode_point(struct vm *vm, const struct blob *nmethod, uint64_t pc)
{
    struct inlined_scope scopes[INLINE_DEPTH_LIMIT];
    struct pc_record record = {0};
    size_t count = nmethod_record_from(vm, nmethod, pc, &record) && record.pc == pc
                       ? nmethod_scopes(vm, nmethod, &record, scopes)
                       : 0;
    struct scope_point *point =
        arena_alloc(&vm->arena, sizeof *point + count * sizeof point->locals[0]);
    point->blob = nmethod;
    point->pool = record.objects;
    point->depth_count = count;
    for (size_t i = 0; i < count; i++)
        point->locals[i].position = scopes[i].scope.locals;
    if (!decode_monitors(vm, scopes, point))
        point->depth_count = 0;
    return point;
}

struct scope_point *scope_point_at(struct vm *vm, const struct blob *nmethod, uint64_t pc)
{
    struct scope_point *point = map_get(&vm->scope_points, pc);
    if (!point || point->blob != nmethod) {
        point = decode_point(vm, nmethod, pc);
        map_put(&vm->scope_points, pc, point);
    }
    return point->depth_count ? point : NULL;
}

static void decode_locals(struct vm *vm, const struct blob *nmethod, struct scope_locals *locals)
{
    struct unsigned5 stream = scope_data(vm, nmethod);
    uint32_t count = scope_list_open(&stream, locals->position);
    if (count > LIST_LIMIT || count > stream.size)
        return;
    struct scope_value *values = arena_alloc(&vm->arena, count * sizeof *values);
    locals->values = values;
    while (locals->count < count &&
           scope_value_decode(&stream, vm->scope_dialect, &values[locals->count]))
        locals->count++;
}

const struct scope_value *scope_point_local(struct vm *vm, struct scope_point *point,
                                            uint32_t depth, uint32_t slot)
{
    if (depth >= point->depth_count)
        return NULL;
    struct scope_locals *locals = &point->locals[depth];
    if (!locals->decoded)
        decode_locals(vm, point->blob, locals);
    locals->decoded = true;
    return slot < locals->count ? &locals->values[slot] : NULL;
}
