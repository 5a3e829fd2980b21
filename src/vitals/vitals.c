#include "vitals/vitals.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "hotspot/gc/spaces.h"
#include "hotspot/heap/gc_counts.h"
#include "target/proc/procfs.h"
#include "vitals/cgroup.h"
#include "vitals/java_command.h"
#include "vitals/jvm.h"
#include "vitals/process.h"

enum {
    COMMAND_LINE_LIMIT = 1 << 20,
    GLANCE_MS = 2,
    GLANCES_NEEDED = 20,
};

static void read_program(struct vm *vm, int process, struct vitals *vitals)
{
    char command[sizeof vitals->program] = "";
    AUTO_TEXT struct text words = {0};
    procfs_read_all(process, "cmdline", &words, COMMAND_LINE_LIMIT);
    if (vm)
        read_java_command(vm, command, sizeof command);
    if (!words.length && !command[0])
        return;
    AUTO_TEXT struct text program = {0};
    text_add_main_class(&program, text_string(&words), words.length, command[0] ? command : NULL);
    snprintf(vitals->program, sizeof vitals->program, "%s", text_string(&program));
}

static int open_process(const struct target *target)
{
    pid_t tid;
    AUTO_CLOSE int process = target->live ? procfs_open_process(target->pid) : -1;
    return process < 0 ? -1 : procfs_open_living_thread(process, target->pid, &tid);
}

void vitals_read(struct target *target, struct vm *vm, bool thorough, struct vitals *vitals)
{
    *vitals = (struct vitals){0};
    AUTO_CLOSE int process = open_process(target);
    target_forget_pages(target);
    read_program(vm, process, vitals);
    if (process >= 0) {
        read_cgroup_vitals(process, &vitals->cgroup);
        read_process_vitals(process, target->pid, vitals);
    }
    vitals->taken_ns = monotonic_ns();
    if (vm)
        read_jvm_vitals(vm, thorough, vitals);
}

void vitals_watch_begin(struct vitals_watch *watch, struct target *target, struct vm *vm)
{
    *watch = (struct vitals_watch){0};
    vitals_read(target, vm, true, &watch->start);
}

static void glance(struct vitals_watch *watch, struct vm *vm)
{
    target_forget_pages(vm->target);
    struct figure used = heap_used_after_marking(vm, watch->start.heap.limit.value);
    /* A concurrent collector frees memory only after its marking. */
    struct figure now = watch->start.gc.is_concurrent ? heap_used(vm, gc_kind_of(vm)) : used;
    if (now.known && now.value < used.value)
        used = now;
    if (used.known &&
        (!watch->least_used_after.known || used.value < watch->least_used_after.value))
        watch->least_used_after = used;
    struct gc_counts counts = gc_counts_now(vm);
    watch->glances += !counts.unreadable;
    watch->glances_in_pause += !counts.unreadable && counts.in_pause;
}

void vitals_watch_sleep(struct vitals_watch *watch, struct vm *vm, uint64_t deadline_ns)
{
    for (uint64_t now; (now = monotonic_ns()) < deadline_ns;) {
        uint64_t rest_ns = deadline_ns - now;
        struct timespec pause =
            timespec_from_ns(rest_ns < GLANCE_MS * NS_PER_MS ? rest_ns : GLANCE_MS * NS_PER_MS);
        nanosleep(&pause, NULL);
        if (vm)
            glance(watch, vm);
    }
}

void vitals_watch_end(struct vitals_watch *watch, struct target *target, struct vm *vm,
                      struct vitals *vitals)
{
    vitals_read(target, vm, true, vitals);
    vitals_compare(vitals, &watch->start);
    struct vitals_change *recent = &vitals->recent;
    recent->least_used_after = watch->least_used_after;
    /* A JVM without counters does not time its pauses. */
    if (watch->glances >= GLANCES_NEEDED && !recent->gc_pause_ns.known) {
        recent->gc_pause_ns =
            figure_if(true, recent->span_ns / watch->glances * watch->glances_in_pause);
        recent->gc_pause_is_sampled = true;
    }
    *watch = (struct vitals_watch){.start = *vitals};
}
