#include "pack/format/threads.h"

#include "dump/threads/locals.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/heap/guard.h"
#include "model/activity.h"
#include "stack/symboliser.h"

_Static_assert(LOCATION_STUB == 3 && STATE_TERMINATED == 6 && THREAD_STATE_COUNT == 12 &&
                   VALUE_UNREADABLE == 7 && FRAME_CARRIER == 0x80,
               "packs store these numbers");

/* The REPL wants the JVM's own structures behind frames and values. A dump does without. */
static bool leads_back(const struct model_transfer *model)
{
    return is_reading(&model->io) && model->builder->options.keep_snapshots;
}

/* Where the pack lacks the method, or has a later one in its place, only its name is left. */
static const struct method *method_for(struct inspection *inspection,
                                       const struct location *location, uint64_t address)
{
    const struct method *method = inspection->vm ? method_at(inspection->vm, address) : NULL;
    if (method && !strcmp(method->holder->name, location->class_name) &&
        !strcmp(method->name, location->method_name) &&
        !strcmp(method->signature, location->signature)) {
        /* The objects that name its module may have moved before they were packed. */
        if (location->module) {
            method->holder->module = location->module;
            method->holder->module_version = location->module_version;
            method->holder->module_read = true;
        }
        return method;
    }
    struct arena *arena = &inspection->site_arena;
    struct klass holder = {.name = location->class_name, .fields_read = true};
    struct method bare = {.address = address,
                          .holder = arena_copy(arena, &holder, sizeof holder),
                          .name = location->method_name,
                          .signature = location->signature};
    return arena_copy(arena, &bare, sizeof bare);
}

static const struct blob *blob_for(struct vm *vm, const struct location *location)
{
    static const struct blob absent = {.name = "not in the pack", .freed = true};
    const struct blob *blob = vm ? code_cache_blob_at(vm, location->pc) : NULL;
    bool is_same = blob && (location->kind == LOCATION_STUB
                                ? !blob->method
                                : blob->method && blob->compile_id == location->compile_id);
    return is_same ? blob : &absent;
}

static void transfer_java_location(struct model_transfer *model, struct location *location)
{
    struct transfer *io = &model->io;
    struct inspection *inspection = model->builder->inspection;
    struct map *jstack_names = &model->builder->dump.jstack.class_names;
    NAME(io, location->class_name);
    NAME(io, location->method_name);
    NAME(io, location->signature);
    STRING(io, location->module);
    STRING(io, location->module_version);
    NUMBER(io, location->bytecode_size);
    NUMBER(io, location->native_method);
    NUMBER(io, location->hidden);
    NUMBER(io, location->tier);
    WORDS(io, location->compiler);
    NUMBER(io, location->compile_id);
    NUMBER(io, location->osr);
    NUMBER(io, location->deoptimised);
    NUMBER(io, location->code_begin);
    const char *name = transfer_string(io, map_get(jstack_names, (uintptr_t)location));
    if (name && is_reading(io))
        map_put(jstack_names, (uintptr_t)location, (void *)name);
    uint64_t method =
        transfer_number(io, is_reading(io) ? 0 : method_of(inspection, location)->address);
    if (leads_back(model))
        map_put(&inspection->methods, (uintptr_t)location,
                (void *)method_for(inspection, location, method));
}

static void transfer_native_location(struct transfer *io, struct location *location)
{
    if (STRING(io, location->symbol))
        NAME(io, location->short_symbol);
    STRING(io, location->library);
    STRING(io, location->build_id);
    NUMBER(io, location->offset);
    NUMBER(io, location->symbol_offset);
    NUMBER(io, location->in_vm);
}

static const struct site *transfer_site(struct model_transfer *model, const struct site *given)
{
    struct transfer *io = &model->io;
    const struct site *known = transfer_shared(io, &model->sites, given);
    if (known)
        return known;
    size_t count = 1 + transfer_below(io, given ? given->count - 1U : 0, INLINE_DEPTH_LIMIT);
    enum location_kind kind = given ? given->locations->kind : 0;
    BELOW(io, kind, LOCATION_STUB + 1);
    uint64_t pc = transfer_number(io, given ? given->locations->pc : 0);
    struct site *site = (struct site *)given;
    if (!site) {
        /* The inspection finds methods by the addresses of locations, so these last as long. */
        site = arena_alloc(&model->builder->inspection->site_arena,
                           sizeof *site + count * sizeof(struct location));
        *site =
            (struct site){.number = (uint32_t)model->sites.items.count, .count = (uint16_t)count};
    }
    for (struct location *location = site->locations; location < site->locations + count;
         location++) {
        location->kind = kind;
        location->pc = pc;
        location->inlined = location + 1 < site->locations + count;
        NUMBER(io, location->approximate);
        STRING(io, location->file);
        NUMBER(io, location->line);
        NUMBER(io, location->bci);
        if (is_java(location))
            transfer_java_location(model, location);
        else
            transfer_native_location(io, location);
        site->topics |= topics_of(location);
    }
    if (is_reading(io) && kind == LOCATION_NATIVE &&
        model->builder->inspection->modules->context.options.debuginfo == DEBUGINFO_NONE) {
        site->locations[0] = site->locations[count - 1];
        site->locations->file = NULL;
        site->locations->line = 0;
        site->count = 1;
    }
    shared_add(io, &model->sites, site);
    return site;
}

static void lead_frame_back(struct inspection *inspection, const struct site *site,
                            struct frame *frame)
{
    const struct location *location = site->locations;
    frame->pc = location->pc;
    if (location->kind == LOCATION_NATIVE) {
        frame->kind = FRAME_NATIVE;
        frame->module = modules_at(inspection->modules, frame->pc);
    } else if (location->kind == LOCATION_INTERPRETED) {
        frame->kind = FRAME_INTERPRETED;
        frame->method = method_of(inspection, location);
        frame->bci = location->bci;
    } else {
        frame->kind = location->kind == LOCATION_STUB ? FRAME_STUB : FRAME_COMPILED;
        frame->blob = blob_for(inspection->vm, location);
    }
    if (frame->kind != FRAME_NATIVE || !frame->module)
        frame->flags &= (uint8_t)~FRAME_SIGNAL;
}

static void transfer_frames(struct model_transfer *model, struct dump_thread *thread)
{
    struct transfer *io = &model->io;
    struct thread_capture *capture = capture_of(model->builder, thread);
    struct frame *frames = ARRAY(io, capture->frames, thread->frame_count);
    bool *after_gap = NULL;
    if (is_reading(io)) {
        thread->sites = arena_alloc(io->arena, thread->frame_count * sizeof(const struct site *));
        thread->after_gap = after_gap = arena_alloc(io->arena, thread->frame_count);
    }
    for (size_t i = 0; i < thread->frame_count && !io->failed; i++) {
        struct frame *frame = &frames[i];
        uint64_t callee_sp = i ? frame[-1].sp : 0;
        thread->sites[i] = transfer_site(model, thread->sites[i]);
        thread->topics |= thread->sites[i]->topics;
        NUMBER(io, frame->flags);
        frame->sp = callee_sp + transfer_number(io, frame->sp - callee_sp);
        if (transfer_number(io, frame->fp != 0))
            frame->fp = frame->sp + transfer_number(io, frame->fp - frame->sp);
        if (after_gap)
            after_gap[i] = frame->flags & FRAME_AFTER_GAP;
        if (leads_back(model))
            lead_frame_back(model->builder->inspection, thread->sites[i], frame);
    }
}

/* An address from another epoch of the heap must not lead to whatever the pack has there. */
static struct java_value transfer_value(struct model_transfer *model, struct java_value value,
                                        uint64_t address, bool is_current)
{
    struct vm *vm = model->builder->inspection->vm;
    if (value.state == VALUE_KNOWN && value.object.address && !is_current)
        value.state = VALUE_MAY_HAVE_MOVED;
    BELOW(&model->io, value.state, VALUE_UNREADABLE + 1);
    NUMBER(&model->io, value.type);
    NUMBER(&model->io, value.bits);
    if (leads_back(model) && value.state == VALUE_KNOWN && address &&
        !(vm && object_at(vm, address, &value.object)))
        value = value_missing(TYPE_REFERENCE, VALUE_UNREADABLE);
    return value;
}

static void transfer_local_list(struct model_transfer *model, struct local_list *list,
                                bool is_current)
{
    struct transfer *io = &model->io;
    ARRAY(io, list->items, list->count);
    if (list->count && leads_back(model))
        map_put(&model->builder->values, (uintptr_t)list,
                arena_alloc(io->arena, list->count * sizeof(struct java_value)));
    struct java_value *values = list->count ? local_values(model->builder, list) : NULL;
    for (size_t i = 0; i < list->count && !io->failed; i++) {
        struct local *local = &list->items[i];
        NAME(io, local->name);
        STRING(io, local->type);
        local->text = transfer_lone_name(io, local->text);
        STRING(io, local->unavailable);
        NUMBER(io, local->address);
        NUMBER(io, local->slot);
        struct java_value value = transfer_value(model, values ? values[i] : (struct java_value){0},
                                                 local->address, is_current);
        if (values && is_reading(io))
            values[i] = value;
    }
}

static void transfer_locals(struct model_transfer *model, struct dump_thread *thread)
{
    struct transfer *io = &model->io;
    struct thread_capture *capture = capture_of(model->builder, thread);
    bool is_current = model->heap_epoch && capture->heap_epoch == model->heap_epoch;
    if (!transfer_number(io, thread->locals && thread->selected))
        return;
    if (!thread->locals)
        thread->locals = arena_alloc(io->arena, thread->frame_count * sizeof(struct local_list *));
    for (size_t i = 0; i < thread->frame_count && !io->failed; i++) {
        const struct site *site = thread->sites[i];
        if (!is_java(site->locations))
            continue;
        if (is_reading(io))
            thread->locals[i] = arena_alloc(io->arena, site->count * sizeof(struct local_list));
        for (size_t depth = 0; depth < site->count; depth++)
            transfer_local_list(model, &thread->locals[i][depth], is_current);
    }
}

static void transfer_identity(struct transfer *io, struct thread *thread)
{
    NUMBER(io, thread->tid);
    NUMBER(io, thread->nid);
    NUMBER(io, thread->java_thread);
    NUMBER(io, thread->stack_low);
    NUMBER(io, thread->stack_high);
    STRING(io, thread->name);
    NUMBER(io, thread->object);
    WORDS(io, thread->heap_unknown);
    NUMBER(io, thread->java_id);
    NUMBER(io, thread->carried_id);
    NUMBER(io, thread->daemon);
    NUMBER(io, thread->is_virtual);
    NUMBER(io, thread->status);
    BELOW(io, thread->state, STATE_TERMINATED + 1);
    BELOW(io, thread->vm_state, THREAD_STATE_COUNT);
}

static void transfer_activity(struct transfer *io, struct dump_thread *thread)
{
    NUMBER(io, thread->was_running);
    NUMBER(io, thread->cpu_known);
    NUMBER(io, thread->cpu_ns);
    NUMBER(io, thread->idle_known);
    NUMBER(io, thread->idle_ms);
    NUMBER(io, thread->history.cpu_ns);
    NUMBER(io, thread->history.unmoved);
    NUMBER(io, thread->history.never_slept);
    NUMBER(io, thread->history.held_frames);
    NUMBER(io, thread->history.places);
    struct compilation *task = OPTIONAL(io, thread->compiling);
    if (!task)
        return;
    NAME(io, task->class_name);
    NAME(io, task->method_name);
    NAME(io, task->signature);
    NUMBER(io, task->compile_id);
    NUMBER(io, task->tier);
    NUMBER(io, task->osr);
}

static void transfer_jstack_thread(struct transfer *io, struct jstack_thread *details)
{
    NUMBER(io, details->record);
    NUMBER(io, details->java_sp);
    NUMBER(io, details->has_age);
    NUMBER(io, details->age_ns);
    NUMBER(io, details->priority);
    NUMBER(io, details->nice);
}

void transfer_thread(struct model_transfer *model, size_t index)
{
    struct transfer *io = &model->io;
    struct dump_builder *builder = model->builder;
    if (is_reading(io))
        builder_add_thread(builder, (struct thread){0});
    struct dump_thread *thread = thread_at(builder, index);
    transfer_identity(io, &thread->thread);
    NUMBER(io, thread->selected);
    NUMBER(io, thread->in_finding);
    NUMBER(io, thread->captured);
    NUMBER(io, thread->exited);
    NUMBER(io, capture_of(builder, thread)->code_moved);
    BELOW(io, thread->partner, model->thread_count + 1);
    WORDS(io, thread->pinned);
    STRING(io, thread->incomplete_reason);
    transfer_activity(io, thread);
    transfer_jstack_thread(io, &builder->dump.jstack.threads[index]);
    transfer_frames(model, thread);
    transfer_locks(model, thread);
    transfer_locals(model, thread);
    if (leads_back(model) && builder->inspection->vm)
        capture_of(builder, thread)->heap_epoch = heap_last_epoch(builder->inspection->vm);
}
