#include "hotspot/loom/continuation_layout.h"

#include "hotspot/threads/java_threads.h"
#include "model/thread_status.h"

enum {
    KNOWN_CLASS_LIMIT = 160,
    METHOD_LIMIT = 1024,
    /* The first two calls start a continuation, from interpreted and from compiled code. */
    THAW_CALL = 3,
};

struct continuations {
    struct continuation_layout layout;
    uint64_t failed_in_epoch;
    bool ready;
    uint64_t return_barrier;
    uint64_t enter_special; /* the Method, which has no code until a continuation is made */
};

static struct continuations *cache_of(struct vm *vm)
{
    if (!vm->continuations)
        vm->continuations = ARENA_NEW(&vm->arena, struct continuations);
    return vm->continuations;
}

/* The tables name only a few entries of the VM's array of classes, which begins with Object. */
static bool find_classes(struct vm *vm, struct continuation_layout *layout)
{
    struct peek peek = vm_peek(vm);
    for (uint64_t i = 0; i < KNOWN_CLASS_LIMIT && !peek.failed; i++) {
        struct klass *klass = klass_at(vm, peek_field(&peek, 8 * i, vm->layout.object_klass));
        if (klass && strcmp(klass->name, "java.lang.VirtualThread") == 0)
            layout->virtual_thread_class = klass;
        else if (klass && strcmp(klass->name, "jdk.internal.vm.Continuation") == 0)
            layout->continuation_class = klass;
        else if (klass && strcmp(klass->name, "jdk.internal.vm.StackChunk") == 0)
            layout->chunk_class = klass;
        if (layout->virtual_thread_class && layout->continuation_class && layout->chunk_class)
            return true;
    }
    return false;
}

static bool find_fields(struct vm *vm, struct continuation_layout *layout)
{
    layout->tail = klass_find_field(vm, layout->continuation_class, "tail");
    layout->child = klass_find_field(vm, layout->continuation_class, "child");
    layout->mounted = klass_find_field(vm, layout->continuation_class, "mounted");
    layout->target = klass_find_field(vm, layout->continuation_class, "target");
    layout->parent = klass_find_field(vm, layout->chunk_class, "parent");
    layout->size = klass_find_field(vm, layout->chunk_class, "size");
    layout->sp = klass_find_field(vm, layout->chunk_class, "sp");
    layout->bottom = klass_find_field(vm, layout->chunk_class, "bottom");
    layout->argsize = klass_find_field(vm, layout->chunk_class, "argsize");
    layout->flags = klass_find_field(vm, layout->chunk_class, "flags");
    layout->owner = klass_find_field(vm, layout->chunk_class, "cont");
    layout->cont = klass_find_field(vm, layout->virtual_thread_class, "cont");
    layout->state = klass_find_field(vm, layout->virtual_thread_class, "state");
    layout->id = thread_class_field(vm, "tid");
    return layout->tail && layout->cont;
}

/* The states are renumbered now and then, so take the numbers from the class's constants. */
static bool find_statuses(struct vm *vm, struct continuation_layout *layout)
{
    static const struct {
        const char *name;
        enum thread_status status;
        bool preempted;
    } states[] = {
        {"NEW", IS_NEW, false},
        {"TERMINATED", IS_TERMINATED, false},
        {"PARKED", IS_PARKED, false},
        {"PINNED", IS_PARKED, false},
        {"TIMED_PARKED", IS_TIMED_PARKED, false},
        {"TIMED_PINNED", IS_TIMED_PARKED, false},
        {"WAIT", IS_WAITING, true},
        {"TIMED_WAIT", IS_TIMED_WAITING, true},
        {"BLOCKING", IS_BLOCKED, true},
        {"BLOCKED", IS_BLOCKED, true},
        {"UNBLOCKED", IS_RUNNABLE, true},
        {"WAITING", IS_RUNNABLE, true},
        {"TIMED_WAITING", IS_RUNNABLE, true},
    };
    struct object mirror;
    if (!klass_mirror(vm, layout->virtual_thread_class, &mirror))
        return false;
    for (size_t i = 0; i < VIRTUAL_STATE_LIMIT; i++)
        layout->statuses[i] = IS_RUNNABLE;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const struct field *field =
            klass_find_field(vm, layout->virtual_thread_class, states[i].name);
        int64_t state;
        if (field_integer(vm, mirror, field, &state) && (uint64_t)state < VIRTUAL_STATE_LIMIT) {
            layout->statuses[state] = states[i].status;
            layout->preempted[state] = states[i].preempted;
        }
    }
    return true;
}

struct continuation_layout *continuation_layout(struct vm *vm)
{
    if (!vm->layout.thread_virtual_thread.present)
        return NULL;
    struct continuations *cache = cache_of(vm);
    if (!cache->ready && cache->failed_in_epoch != vm->code_epoch) {
        cache->failed_in_epoch = vm->code_epoch;
        cache->ready = find_classes(vm, &cache->layout) && find_fields(vm, &cache->layout) &&
                       find_statuses(vm, &cache->layout);
    }
    return cache->ready ? &cache->layout : NULL;
}

bool is_continuation_method(const struct method *method, const char *name)
{
    return strcmp(method->name, name) == 0 &&
           strcmp(method->holder->name, "jdk.internal.vm.Continuation") == 0;
}

static uint64_t find_enter_special(struct vm *vm, const struct klass *continuation)
{
    struct peek peek = vm_peek(vm);
    uint64_t methods = peek_field(&peek, continuation->address, vm->layout.klass_methods);
    uint64_t count = peek_field(&peek, methods, vm->layout.array_length);
    uint64_t first = methods + peek_layout(&peek, vm->layout.method_array_data);
    for (uint64_t i = 0; i < count && i < METHOD_LIMIT && !peek.failed; i++) {
        const struct method *method = method_at(vm, peek_word(&peek, first + 8 * i));
        if (method && is_continuation_method(method, "enterSpecial"))
            return method->address;
    }
    return 0;
}

static const struct blob *find_entry_blob(struct vm *vm, const struct klass *continuation)
{
    struct continuations *cache = cache_of(vm);
    if (!cache->enter_special)
        cache->enter_special = find_enter_special(vm, continuation);
    struct peek peek = vm_peek(vm);
    uint64_t code = peek_field(&peek, cache->enter_special, vm->layout.method_code);
    const struct blob *blob = code ? code_cache_blob_at(vm, code) : NULL;
    return blob && blob->method && blob->method->address == cache->enter_special &&
                   blob->frame_size > vm->layout.entry_pin_count.at
               ? blob
               : NULL;
}

static bool decode_next(struct vm *vm, const struct blob *blob, uint64_t *pc,
                        struct instruction *instruction)
{
    uint8_t code[INSTRUCTION_SIZE_LIMIT];
    if (*pc >= blob->code_end || !target_read_cached(vm->target, *pc, code, sizeof code))
        return false;
    vm->target->cpu->decode((struct span){code, sizeof code}, *pc, instruction);
    *pc += instruction->size ? instruction->size : 1;
    return true;
}

/* enterSpecial saves the thread's own values in the entry, each by a load and then a store. */
static void note_saved_field(struct vm *vm, struct continuation_layout *layout,
                             const struct effect *load, const struct effect *store)
{
    if (store->kind != EFFECT_STORE || store->base != vm->target->cpu->sp ||
        load->kind != EFFECT_LOAD || load->reg != store->reg)
        return;
    if (store->offset == ENTRY_PARENT)
        layout->thread_entry = field_at((uint64_t)load->offset, 8);
    if (vm->layout.entry_monitor_count.present &&
        (uint64_t)store->offset == vm->layout.entry_monitor_count.at)
        layout->thread_monitor_count = field_at((uint64_t)load->offset, 4);
}

static void read_entry_code(struct vm *vm, struct continuation_layout *layout)
{
    struct instruction instruction;
    struct effect previous = {.kind = EFFECT_FORGET};
    uint64_t pc = layout->entry_blob->code_begin;
    for (int calls = 0; decode_next(vm, layout->entry_blob, &pc, &instruction);) {
        for (unsigned i = 0; i < instruction.effect_count; previous = instruction.effects[i++])
            note_saved_field(vm, layout, &previous, &instruction.effects[i]);
        if (instruction.flow == FLOW_CALL && ++calls == THAW_CALL) {
            layout->entry_return_pc = pc;
            return;
        }
    }
}

const struct continuation_layout *continuation_code(struct vm *vm)
{
    struct continuation_layout *layout = continuation_layout(vm);
    if (layout && !layout->entry_blob && vm->cpu &&
        (layout->entry_blob = find_entry_blob(vm, layout->continuation_class)))
        read_entry_code(vm, layout);
    return layout && layout->entry_return_pc ? layout : NULL;
}

bool is_continuation_stubs(const struct blob *blob)
{
    return blob->kind == BLOB_STUB_ROUTINES && strstr(blob->name, "ontinuation");
}

/* The first stub resumes a continuation, and has one return. The barrier follows it. */
uint64_t return_barrier_in(struct vm *vm, const struct blob *stubs)
{
    struct continuations *cache = cache_of(vm);
    struct instruction instruction;
    bool returned = false;
    for (uint64_t pc = stubs->code_begin, at = pc;
         !cache->return_barrier && decode_next(vm, stubs, &pc, &instruction); at = pc) {
        if (returned && instruction.effect_count && instruction.effects[0].kind == EFFECT_LOAD)
            cache->return_barrier = at;
        returned |= instruction.flow == FLOW_RETURN;
    }
    return cache->return_barrier;
}

bool is_return_barrier(struct vm *vm, const struct code_point *point, uint64_t pc)
{
    return is_continuation_stubs(point->blob) && pc == return_barrier_in(vm, point->blob);
}
