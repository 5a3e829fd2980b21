#include "stack/symboliser.h"

#include "base/hash.h"
#include "hotspot/code/nmethod.h"
#include "hotspot/code/stub_names.h"
#include "hotspot/heap/guard.h"
#include "hotspot/heap/java_module.h"
#include "model/activity.h"
#include "native/symbols/describe.h"

/* The flags that change what a frame is called. */
enum {
    SIGNIFICANT_FLAGS =
        FRAME_INTERRUPTED | FRAME_APPROXIMATE | FRAME_DEOPTIMISED | FRAME_UNFINISHED | FRAME_SIGNAL
};

enum {
    MODULE_ATTEMPTS = 4
};

struct key {
    uint64_t pc;
    const void *owner; /* stale modules, methods and blobs are never reused, so neither is this */
    uint64_t rest;
};

struct known_site {
    struct key key;
    const struct site *site;
};

/* A frame's locations, and for Java's their methods. */
struct expansion {
    struct inspection *inspection;
    size_t count;
    struct location locations[INLINE_DEPTH_LIMIT];
    const struct method *methods[INLINE_DEPTH_LIMIT];
    bool lacks_module;
};

_Static_assert((int)NATIVE_INLINE_LIMIT <= INLINE_DEPTH_LIMIT, "native frames must fit too");

static struct location *add_location(struct expansion *expansion, const struct frame *frame,
                                     enum location_kind kind)
{
    expansion->methods[expansion->count] = NULL;
    struct location *location = &expansion->locations[expansion->count++];
    *location = (struct location){.kind = kind,
                                  .pc = frame->pc,
                                  .approximate = frame->flags & FRAME_APPROXIMATE,
                                  .bci = UNKNOWN_BCI};
    return location;
}

static void describe_method(struct expansion *expansion, const struct method *method, int bci,
                            struct location *location)
{
    struct vm *vm = expansion->inspection->vm;
    expansion->lacks_module |= !klass_read_module(vm, method->holder);
    expansion->methods[expansion->count - 1] = method;
    location->class_name = method->holder->name;
    location->method_name = method->name;
    location->signature = method->signature;
    location->module = method->holder->module;
    location->module_version = method->holder->module_version;
    location->bytecode_size = method->code_size;
    location->native_method = method->access & ACCESS_NATIVE;
    location->hidden = method->hidden;
    location->file = method->source_file;
    location->bci = bci;
    location->line = method_line(vm, method, bci);
}

/*
 * A leaf call has no record, and the next one may be in a method that could never make that call.
 * So keep only the inlined methods that the code is in both before the call and after it.
 */
static size_t keep_shared_scopes(struct vm *vm, const struct frame *frame,
                                 struct inlined_scope *scopes, size_t count)
{
    struct inlined_scope before[INLINE_DEPTH_LIMIT];
    struct pc_record record;
    size_t others = nmethod_record_before(vm, frame->blob, frame->pc, &record)
                        ? nmethod_scopes(vm, frame->blob, &record, before)
                        : 0;
    size_t kept = 1;
    while (kept < count && kept < others &&
           scopes[count - kept].scope.bci == before[others - kept].scope.bci &&
           scopes[count - kept - 1].method == before[others - kept - 1].method)
        kept++;
    memmove(scopes, scopes + count - kept, kept * sizeof *scopes);
    return kept;
}

/* Between calls, a record marks the end of the instructions that it describes. */
static size_t find_scopes(struct vm *vm, const struct frame *frame, struct inlined_scope *scopes,
                          bool *exact)
{
    struct pc_record record;
    bool interrupted = frame->flags & FRAME_INTERRUPTED;
    *exact = false;
    if (frame->flags & FRAME_UNFINISHED ||
        !nmethod_record_from(vm, frame->blob, frame->pc + interrupted, &record))
        return 0;
    *exact = (!interrupted && record.pc == frame->pc) || frame->blob->records_every_pc;
    size_t count = nmethod_scopes(vm, frame->blob, &record, scopes);
    return *exact || interrupted || !count ? count : keep_shared_scopes(vm, frame, scopes, count);
}

static const char *compiler_name(struct vm *vm, const struct blob *blob)
{
    if (blob->kind != BLOB_NMETHOD)
        return NULL;
    if (blob->tier < TIER_OPTIMISED)
        return "c1";
    return vm->uses_jvmci ? "jvmci" : "c2";
}

static void expand_compiled(struct expansion *expansion, const struct frame *frame)
{
    const struct blob *blob = frame->blob;
    struct inlined_scope scopes[INLINE_DEPTH_LIMIT];
    bool exact = true;
    size_t count = blob->kind == BLOB_NMETHOD
                       ? find_scopes(expansion->inspection->vm, frame, scopes, &exact)
                       : 0;
    for (size_t i = 0; i < count || i == 0; i++) {
        struct location *location = add_location(expansion, frame, LOCATION_COMPILED);
        if (count) {
            int bci = scopes[i].scope.bci;
            describe_method(expansion, scopes[i].method, bci < 0 ? 0 : bci, location);
            location->approximate |= !exact;
        } else {
            /* The method is certain. A frame that is not whole has nothing inlined into it. */
            describe_method(expansion, blob->method, UNKNOWN_BCI, location);
            location->approximate |=
                blob->kind == BLOB_NMETHOD && !(frame->flags & FRAME_UNFINISHED);
        }
        location->inlined = i + 1 < count;
        location->tier = blob->tier;
        location->compiler = compiler_name(expansion->inspection->vm, blob);
        location->compile_id = blob->compile_id;
        location->osr = blob->osr_bci != NOT_OSR && !location->inlined;
        location->deoptimised = frame->flags & FRAME_DEOPTIMISED;
        location->code_begin = blob->code_begin;
    }
}

static void expand_native(struct expansion *expansion, const struct frame *frame)
{
    if (!frame->module) {
        add_location(expansion, frame, LOCATION_NATIVE);
        return;
    }
    /* A signal handler returns to the very start of its trampoline, which made no call. */
    struct native_description description;
    native_describe(frame->module, frame->pc, !(frame->flags & (FRAME_INTERRUPTED | FRAME_SIGNAL)),
                    &description);
    for (size_t i = 0; i < description.count; i++) {
        const struct native_function *function = &description.functions[i];
        struct location *location = add_location(expansion, frame, LOCATION_NATIVE);
        location->inlined = i + 1 < description.count;
        location->file = function->file;
        location->line = function->line;
        location->symbol = function->name;
        location->short_symbol = function->short_name;
        location->library = module_path(frame->module);
        location->build_id = module_build_id(frame->module);
        location->offset = description.offset;
        location->symbol_offset = description.symbol_offset;
        location->in_vm = frame->module == expansion->inspection->libjvm;
    }
}

static void expand(struct expansion *expansion, const struct frame *frame)
{
    struct location *location;
    switch ((enum frame_kind)frame->kind) {
    case FRAME_NATIVE:
        expand_native(expansion, frame);
        break;
    case FRAME_INTERPRETED:
        location = add_location(expansion, frame, LOCATION_INTERPRETED);
        describe_method(expansion, frame->method, frame->bci, location);
        break;
    case FRAME_COMPILED:
        expand_compiled(expansion, frame);
        break;
    case FRAME_STUB:
        location = add_location(expansion, frame, LOCATION_STUB);
        location->symbol = stub_label(expansion->inspection->vm, frame->blob, frame->pc);
        location->short_symbol = location->symbol;
        break;
    }
}

static const struct site *create_site(struct inspection *inspection, const struct frame *frame)
{
    struct expansion expansion;
    expansion.inspection = inspection;
    expansion.count = 0;
    expansion.lacks_module = false;
    expand(&expansion, frame);
    size_t size = expansion.count * sizeof(struct location);
    struct site *site = arena_alloc(&inspection->site_arena, sizeof *site + size);
    site->number = (uint32_t)inspection->sites.count;
    site->count = (uint16_t)expansion.count;
    for (size_t i = 0; i < expansion.count; i++)
        site->topics |= topics_of(&expansion.locations[i]);
    memcpy(site->locations, expansion.locations, size);
    for (size_t i = 0; i < expansion.count && is_java(site->locations); i++) {
        map_put(&inspection->methods, (uintptr_t)&site->locations[i], (void *)expansion.methods[i]);
        if (expansion.lacks_module)
            VEC_PUSH(&inspection->without_module, &site->locations[i]);
    }
    return site;
}

const struct method *method_of(const struct inspection *inspection, const struct location *location)
{
    return map_get(&inspection->methods, (uintptr_t)location);
}

bool add_missing_modules(struct inspection *inspection, uint64_t *patience_ns)
{
    __auto_type pending = &inspection->without_module;
    for (int failures = 0; pending->count && failures < MODULE_ATTEMPTS;) {
        struct location *location = pending->items[pending->count - 1];
        struct klass *klass = method_of(inspection, location)->holder;
        if (klass_read_module(inspection->vm, klass)) {
            location->module = klass->module;
            location->module_version = klass->module_version;
            pending->count--;
            failures = 0;
        } else if (heap_await_rest(inspection->vm, patience_ns)) {
            failures++;
        } else {
            break;
        }
    }
    return !pending->count;
}

const struct site *symbolise(struct inspection *inspection, const struct frame *frame)
{
    struct key key = {frame->pc, frame->blob,
                      (uint64_t)frame->bci << 16 | (uint64_t)frame->kind << 8 |
                          (frame->flags & SIGNIFICANT_FLAGS)};
    uint64_t hash = hash_mix(hash_mix(key.pc, key.rest << 32), (uintptr_t)key.owner);
    struct known_site *known;
    for (; (known = map_get(&inspection->sites, hash)); hash++)
        if (known->key.pc == key.pc && known->key.owner == key.owner && known->key.rest == key.rest)
            return known->site;
    known = ARENA_NEW(&inspection->site_arena, struct known_site);
    *known = (struct known_site){key, create_site(inspection, frame)};
    map_put(&inspection->sites, hash, known);
    return known->site;
}
