#include "sampler/modes/lockstep.h"

#include <math.h>

#include "base/clock.h"
#include "base/notice.h"
#include "hotspot/gc/object_walk.h"
#include "hotspot/heap/guard.h"
#include "hotspot/values/value_text.h"
#include "vmstructs/object_size.h"

#define SPACING_NS (5 * NS_PER_MS)
#define PATIENCE_NS NS_PER_SECOND /* for a thread to fill its TLAB */

enum {
    TLAB_LIMIT = 1000,
    FEWEST_OBJECTS = 16,
    MOST_OBJECTS = 256,
};

struct class_shares {
    struct text name;
    double sampled, held; /* sums over the TLABs, in each of which all classes add up to 1 */
};

struct sized_object {
    const struct klass *klass;
    uint64_t bytes;
};

static struct class_shares *shares_of(struct lockstep *lockstep, const struct klass *klass)
{
    struct class_shares *shares = map_get(&lockstep->classes, klass->address);
    if (!shares) {
        shares = NEW(struct class_shares);
        text_add_class_name(&shares->name, klass);
        map_put(&lockstep->classes, klass->address, shares);
    }
    return shares;
}

/* An object whose size is not in its class or length, such as a Class, ends the list early. */
static size_t read_objects(struct vm *vm, struct tlab tlab, struct sized_object *objects)
{
    size_t count = 0;
    struct object object;
    uint64_t alignment = object_alignment(vm);
    for (uint64_t at = 0; count < MOST_OBJECTS && at < tlab.bytes &&
                          object_at(vm, tlab.start + at, &object) && object.klass;
         count++) {
        int32_t helper = object.klass->layout_helper;
        struct array array = {0};
        if (helper < 0 && !object_array(vm, object, &array))
            break;
        uint64_t bytes = object_bytes(helper, (uint32_t)array.length, alignment);
        if (!bytes || bytes > tlab.bytes - at)
            break;
        objects[count] = (struct sized_object){object.klass, bytes};
        at += bytes;
    }
    return count;
}

/* The first object of a TLAB is the one that was sampled. */
static void compare(struct lockstep *lockstep, struct vm *vm, struct tlab tlab)
{
    struct sized_object objects[MOST_OBJECTS];
    size_t count = 0;
    struct heap_guard guard = heap_guard(vm, NULL);
    while (heap_guard_next(&guard))
        count = read_objects(vm, tlab, objects);
    if (guard.unknown || count < FEWEST_OBJECTS)
        return;
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        sum += (double)objects[i].bytes;
    for (size_t i = 1; i < count; i++)
        shares_of(lockstep, objects[i].klass)->held += (double)objects[i].bytes / sum;
    shares_of(lockstep, objects[0].klass)->sampled++;
    lockstep->compared++;
}

void lockstep_add(struct lockstep *lockstep, struct vm *vm, struct tlab tlab)
{
    struct tlab *filling = &lockstep->filling;
    if (lockstep->compared >= TLAB_LIMIT)
        return;
    if (filling->start && filling->tid == tlab.tid) {
        compare(lockstep, vm, *filling);
        filling->start = 0;
    }
    if (tlab.time_ns >= filling->time_ns + (filling->start ? PATIENCE_NS : SPACING_NS))
        *filling = tlab;
}

void lockstep_finish(struct lockstep *lockstep)
{
    struct class_shares *worst = NULL;
    MAP_EACH(&lockstep->classes, entry) {
        struct class_shares *shares = entry->value;
        if (!worst || shares->sampled - shares->held > worst->sampled - worst->held)
            worst = shares;
    }
    /* Five points, and three standard deviations of a share near a half. */
    double count = lockstep->compared;
    if (worst && worst->sampled - worst->held > 0.05 * count + 1.5 * sqrt(count))
        notice("the shares are skewed, because the program keeps step with the size of its TLABs: "
               "%.0f%% of %u samples are of %s, but their TLABs hold %.0f%% of it",
               100 * worst->sampled / count, lockstep->compared, text_string(&worst->name),
               100 * worst->held / count);
    MAP_EACH(&lockstep->classes, entry) {
        struct class_shares *shares = entry->value;
        text_free(&shares->name);
        free(shares);
    }
    map_free(&lockstep->classes);
}
