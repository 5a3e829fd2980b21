#include "heap/survey.h"

#include "base/clock.h"
#include "heap/histogram.h"
#include "heap/memory_map.h"
#include "hotspot/heap/guard.h"
#include "target/live/live.h"
#include "vitals/vitals.h"

enum {
    FREEZES = 5,
    PATIENCE_MS = 2000,
};

/* A pause in a frozen JVM does not end, so one that is caught in a pause is let go again. */
static bool count_frozen(struct vm *vm, struct histogram *histogram, struct error *error)
{
    uint64_t patience_ns = PATIENCE_MS * NS_PER_MS;
    for (int attempt = 1;; attempt++) {
        heap_await_rest(vm, &patience_ns);
        if (!live_freeze(vm->target, error))
            return false;
        if (heap_epoch(vm) || !patience_ns || attempt == FREEZES)
            break;
        live_thaw(vm->target);
    }
    histogram_take(vm, 0, histogram);
    live_thaw(vm->target);
    return true;
}

bool heap_survey_take(struct vm *vm, struct target_info target, bool freeze,
                      struct heap_survey *survey, struct error *error)
{
    *survey = (struct heap_survey){.target = target, .taken_unix_ns = clock_ns(CLOCK_REALTIME)};
    vitals_read(vm->target, vm, true, &survey->vitals);
    /* First, because the walk brings back pages that were swapped out. */
    memory_map_read(vm, &survey->map);
    if (freeze && target.live)
        return count_frozen(vm, &survey->histogram, error);
    histogram_take(vm, 0, &survey->histogram);
    return true;
}

void heap_survey_free(struct heap_survey *survey)
{
    VEC_FREE(&survey->histogram.classes);
}
