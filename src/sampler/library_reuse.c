#include "sampler/library_reuse.h"

#include "base/hash.h"

enum {
    FIRST_PAGE_BYTES = 4096
};

struct seen_library {
    uint64_t fingerprint;
    uint64_t batch;
};

/* The first page has the program headers, the build id and the start of the symbols. */
static uint64_t fingerprint(struct target *target, uint64_t start)
{
    uint8_t page[FIRST_PAGE_BYTES];
    return target_read(target, start, page, sizeof page) ? hash_bytes(page, sizeof page) : 0;
}

/* Gives the module that starts at the address now, and remembers it. NULL if none does. */
static const struct module *refresh(struct library_reuse *reuse, struct inspection *inspection,
                                    uint64_t start, uint64_t print, uint64_t batch)
{
    inspection_refresh_modules(inspection);
    reuse->refreshes++;
    const struct module *module = modules_at(inspection->modules, start);
    if (!module || module_start(module) != start || fingerprint(inspection->target, start) != print)
        return NULL;
    struct seen_library *seen = map_get(&reuse->seen, (uintptr_t)module);
    if (!seen)
        seen = ARENA_NEW(&reuse->arena, struct seen_library);
    *seen = (struct seen_library){print, batch};
    map_put(&reuse->seen, (uintptr_t)module, seen);
    return module;
}

static void note_contest(struct library_reuse *reuse, uint64_t address, uint64_t print)
{
    size_t slot = 0;
    while (slot < CONTESTED_LIMIT && reuse->contested[slot].address != address)
        slot++;
    if (slot == CONTESTED_LIMIT)
        slot = reuse->contests++ % CONTESTED_LIMIT;
    reuse->contested[slot] = (struct contested_address){address, print};
}

static bool confirm_module(struct library_reuse *reuse, struct inspection *inspection,
                           const struct module *module, uint64_t batch)
{
    struct seen_library *seen = map_get(&reuse->seen, (uintptr_t)module);
    if (seen && seen->batch == batch)
        return true;
    uint64_t start = module_start(module);
    uint64_t print = fingerprint(inspection->target, start);
    if (seen && seen->fingerprint == print) {
        seen->batch = batch;
        return true;
    }
    if (refresh(reuse, inspection, start, print, batch) == module)
        return true;
    note_contest(reuse, start, print);
    return false;
}

void library_reuse_catch_up(struct library_reuse *reuse, struct inspection *inspection)
{
    for (size_t i = 0; i < reuse->contests && i < CONTESTED_LIMIT; i++) {
        struct contested_address *contested = &reuse->contested[i];
        uint64_t print = fingerprint(inspection->target, contested->address);
        if (print != contested->fingerprint)
            refresh(reuse, inspection, contested->address, print, 0);
        contested->fingerprint = print;
    }
}

bool library_reuse_confirms(struct library_reuse *reuse, struct inspection *inspection,
                            const struct stack *stack, uint64_t batch)
{
    bool confirmed = true;
    const struct module *previous = NULL;
    VEC_EACH(&stack->frames, frame) {
        if (frame->kind == FRAME_NATIVE && frame->module && frame->module != previous &&
            frame->module != inspection->libjvm) {
            confirmed &= confirm_module(reuse, inspection, frame->module, batch);
            previous = frame->module;
        }
    }
    return confirmed;
}

void library_reuse_free(struct library_reuse *reuse)
{
    map_free(&reuse->seen);
    arena_free(&reuse->arena);
    *reuse = (struct library_reuse){0};
}
