#include "model/profile.h"

#include <string.h>

#include "base/clock.h"

static const char *own_string(struct profile *profile, const char *string)
{
    return string ? intern_string(&profile->strings, string) : NULL;
}

static void copy_java_part(struct profile *profile, const struct location *from,
                           struct location *to)
{
    to->class_name = own_string(profile, from->class_name);
    to->method_name = own_string(profile, from->method_name);
    to->signature = own_string(profile, from->signature);
    to->module = own_string(profile, from->module);
    to->module_version = own_string(profile, from->module_version);
    to->bci = from->bci;
    to->native_method = from->native_method;
    to->tier = from->tier;
    to->compiler = own_string(profile, from->compiler);
}

static void copy_native_part(struct profile *profile, const struct location *from,
                             struct location *to)
{
    to->symbol = own_string(profile, from->symbol);
    to->short_symbol = own_string(profile, from->short_symbol);
    to->library = own_string(profile, from->library);
    to->build_id = own_string(profile, from->build_id);
    to->offset = from->offset;
    to->in_vm = from->in_vm;
}

/*
 * The copy is its own key, so its padding is zeroed. It leaves out what changes each time that a
 * method is compiled, or else one call would be a new frame after every compilation.
 */
static uint32_t frame_index(struct profile *profile, const struct location *location)
{
    struct location copy;
    memset(&copy, 0, sizeof copy);
    copy.kind = location->kind;
    copy.inlined = location->inlined;
    copy.approximate = location->approximate;
    copy.file = own_string(profile, location->file);
    copy.line = location->line;
    copy_java_part(profile, location, &copy);
    copy_native_part(profile, location, &copy);
    if (profile->detail.by_offset) {
        copy.pc = location->pc;
        copy.compile_id = location->compile_id;
    }

    const struct location *frame = intern_bytes(&profile->locations, &copy, sizeof copy);
    if (intern_number(frame) == profile->frames.count)
        VEC_PUSH(&profile->frames, frame);
    return intern_number(frame);
}

static const struct profile_call *call_frame(struct profile *profile,
                                             const struct profile_call *caller, uint32_t frame)
{
    uint64_t key = (uint64_t)frame << 32 | (caller ? caller->number : 0);
    struct profile_call *call = map_get(&profile->calls, key);
    if (!call) {
        call = ARENA_NEW(&profile->arena, struct profile_call);
        *call = (struct profile_call){caller, frame, (uint32_t)profile->calls.count + 1};
        map_put(&profile->calls, key, call);
    }
    return call;
}

const struct profile_call *profile_call(struct profile *profile, const struct profile_call *caller,
                                        const struct location *location)
{
    return call_frame(profile, caller, frame_index(profile, location));
}

static const uint32_t *frames_of_site(struct profile *profile, const struct site *site)
{
    while (profile->frames_of_site.count <= site->number)
        VEC_PUSH(&profile->frames_of_site, NULL);
    const uint32_t **cached = &profile->frames_of_site.items[site->number];
    if (!*cached) {
        uint32_t *frames = arena_alloc(&profile->arena, site->count * sizeof *frames);
        for (size_t i = 0; i < site->count; i++)
            frames[i] = frame_index(profile, &site->locations[i]);
        *cached = frames;
        profile->sites_used++;
    }
    return *cached;
}

const struct profile_call *profile_call_site(struct profile *profile,
                                             const struct profile_call *caller,
                                             const struct site *site)
{
    const uint32_t *frames = frames_of_site(profile, site);
    for (size_t i = site->count; i-- > 0;)
        caller = call_frame(profile, caller, frames[i]);
    return caller;
}

struct profile_stack *profile_stack(struct profile *profile, const struct profile_call *top,
                                    const char *thread, pid_t tid, const char *incomplete_reason)
{
    struct profile_stack key;
    memset(&key, 0, sizeof key);
    key.top = top;
    key.thread = own_string(profile, thread);
    key.incomplete_reason = own_string(profile, incomplete_reason);
    key.tid = profile->detail.by_thread ? tid : 0;

    uint32_t number = intern_number(intern_bytes(&profile->stack_keys, &key, sizeof key));
    if (number == profile->stacks.count)
        VEC_PUSH(&profile->stacks, arena_copy(&profile->arena, &key, sizeof key));
    return profile->stacks.items[number];
}

void profile_forget_sites(struct profile *profile)
{
    profile->frames_of_site.count = 0;
    profile->sites_used = 0;
}

void profile_stack_frames(const struct profile_stack *stack, frame_indexes *frames)
{
    frames->count = 0;
    for (const struct profile_call *call = stack->top; call; call = call->caller)
        VEC_PUSH(frames, call->frame);
}

uint64_t profile_period_ns(const struct profile *profile)
{
    return (uint64_t)((double)NS_PER_SECOND / profile->rate);
}

void profile_clear(struct profile *profile)
{
    VEC_FREE(&profile->frames);
    VEC_FREE(&profile->stacks);
    intern_free(&profile->strings);
    intern_free(&profile->locations);
    intern_free(&profile->stack_keys);
    map_free(&profile->calls);
    VEC_FREE(&profile->frames_of_site);
    arena_free(&profile->arena);
    *profile = (struct profile){.detail = profile->detail};
}
