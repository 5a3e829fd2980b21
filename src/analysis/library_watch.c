#include "analysis/library_watch.h"

#include "base/hash.h"

enum {
    FIRST_PAGE_BYTES = 4096
};

struct seen_library {
    uint64_t fingerprint;
    uint64_t batch;
};

/* The first page has the program headers, the build id and the start of the symbols. */
static uint64_t fingerprint(struct target *target, const struct module *module)
{
    uint8_t page[FIRST_PAGE_BYTES];
    bool readable = target_read(target, module_start(module), page, sizeof page);
    return readable ? hash_bytes(page, sizeof page) : 0;
}

static bool confirm_module(struct library_watch *watch, struct inspection *inspection,
                           struct module *module, uint64_t batch)
{
    struct seen_library *seen = map_get(&watch->seen, (uintptr_t)module);
    if (seen && seen->batch == batch)
        return true;
    uint64_t print = fingerprint(inspection->target, module);
    if (seen && seen->fingerprint == print) {
        seen->batch = batch;
        return true;
    }

    inspection_refresh_modules(inspection);
    watch->refreshes++;
    if (modules_at(inspection->modules, module_start(module)) == module &&
        fingerprint(inspection->target, module) == print) {
        if (!seen)
            seen = ARENA_NEW(&watch->arena, struct seen_library);
        *seen = (struct seen_library){print, batch};
        map_put(&watch->seen, (uintptr_t)module, seen);
    }
    return false;
}

bool library_watch_confirms(struct library_watch *watch, struct inspection *inspection,
                            const struct stack *stack, uint64_t batch)
{
    bool confirmed = true;
    const struct module *previous = NULL;
    VEC_EACH(&stack->frames, frame) {
        if (frame->kind == FRAME_NATIVE && frame->module && frame->module != previous &&
            frame->module != inspection->libjvm) {
            confirmed &= confirm_module(watch, inspection, frame->module, batch);
            previous = frame->module;
        }
    }
    return confirmed;
}

void library_watch_free(struct library_watch *watch)
{
    map_free(&watch->seen);
    arena_free(&watch->arena);
    *watch = (struct library_watch){0};
}
