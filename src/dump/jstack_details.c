#include "dump/jstack_details.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "hotspot/flags.h"
#include "hotspot/meta/method.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/threads/vm_threads.h"
#include "stack/symboliser.h"
#include "target/core/core.h"
#include "target/proc/procfs.h"
#include "vmstructs/dump_style.h"

enum {
    NORMAL_PRIORITY = 5
};

/* The classes that the JDK itself defines as VM-anonymous. No table marks them in every JDK. */
static bool is_anonymous(const char *name)
{
    static const char forms[] = "java.lang.invoke.LambdaForm$";
    if (strncmp(name, forms, strlen(forms)) == 0)
        return strspn(name + strlen(forms), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") > 1;
    return strstr(name, "$$Lambda$");
}

/* NULL where jstack has the class's own name. */
static const char *jstack_class_name(struct vm *vm, const struct klass *klass, struct arena *arena)
{
    enum hidden_class_suffix suffix = vm_thread_dump_style(&vm->layout).suffix;
    const char *plus = strrchr(klass->name, '+');
    if (suffix == SUFFIX_IN_NAME)
        return plus && strncmp(plus, "+0x", 3) == 0
                   ? arena_printf(arena, "%.*s/%s", (int)(plus - klass->name), klass->name,
                                  plus + 1)
                   : NULL;
    if (!is_anonymous(klass->name))
        return NULL;
    struct object mirror;
    uint32_t hash = suffix == SUFFIX_IDENTITY_HASH && klass_mirror(vm, klass, &mirror)
                        ? object_identity_hash(vm, mirror)
                        : 0;
    return hash ? arena_printf(arena, "%s/%u", klass->name, hash)
                : arena_printf(arena, "%s/0x%016lx", klass->name, klass->address);
}

static void name_classes(struct dump_builder *builder, const struct dump_thread *thread,
                         bool *sites_seen)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->sites[i];
        for (size_t j = 0; !sites_seen[site->number] && is_java(site->locations) && j < site->count;
             j++) {
            const struct klass *klass = method_of(builder->inspection, &site->locations[j])->holder;
            const char *name =
                jstack_class_name(builder->inspection->vm, klass, &builder->dump.arena);
            if (name)
                map_put(&builder->dump.jstack.class_names, (uintptr_t)&site->locations[j],
                        (void *)name);
        }
        sites_seen[site->number] = true;
    }
}

static void read_scheduling(int tasks, pid_t tid, struct jstack_thread *details)
{
    struct procfs_stat stat;
    errno = 0;
    int nice = getpriority(PRIO_PROCESS, (id_t)tid);
    details->nice = errno ? details->nice : nice;
    details->has_age = procfs_read_stat(tasks, tid, &stat);
    if (details->has_age)
        details->age_ns = clock_ns(CLOCK_BOOTTIME) - stat.started_ns;
}

static struct jstack_thread details_of(const struct dump_builder *builder,
                                       const struct dump_thread *thread)
{
    struct vm *vm = builder->inspection->vm;
    const struct thread *own = &thread->thread;
    struct jstack_thread details = {.record = own->is_virtual ? own->object : own->java_thread,
                                    .priority = own->is_virtual ? NORMAL_PRIORITY : 0};
    struct java_cursor top = {0};
    struct object object;
    if (next_java_location(thread, &top))
        details.java_sp = capture_of(builder, thread)->frames[top.frame].sp;
    if (vm && !own->is_virtual && !own->java_thread)
        details.record = vm_thread_find(vm, own->nid, capture_of(builder, thread)->snapshot);
    if (own->object && !own->is_virtual && java_thread_object(vm, own->java_thread, NULL, &object))
        thread_object_priority(vm, object, &details.priority);
    return details;
}

static void describe_vm(struct vm *vm, struct jstack_details *details, struct arena *arena)
{
    /* "OpenJDK 64-Bit Server VM (21.0.10+7) for linux-amd64 JRE..." */
    struct peek peek = vm_peek(vm);
    const char *info = vm_c_string(vm, peek_static(&peek, vm->layout.vm_info));
    const char *end = info ? strstr(info, ") for ") : NULL;
    details->vm_name = end ? arena_string(arena, info, (size_t)(end - info)) : NULL;
    if (!vm_flag(vm, "UseCompiler"))
        details->mode = "interpreted";
    else if (!vm_flag(vm, "UseInterpreter"))
        details->mode = "compiled";
}

void read_jstack_details(struct dump_builder *builder)
{
    struct inspection *inspection = builder->inspection;
    struct jstack_details *details = &builder->dump.jstack;
    struct thread_dump_style style =
        vm_thread_dump_style(inspection->vm ? &inspection->vm->layout : NULL);
    map_free(&details->class_names);
    *details = (struct jstack_details){
        .mode = "mixed",
        .has_times = style.has_times,
        .decimal_nid = style.decimal_nid,
        .lists_every_thread = !inspection->vm || builder->options.selector_count,
        .threads = arena_alloc(&builder->dump.arena,
                               builder->dump.threads.count * sizeof *details->threads),
    };
    if (inspection->vm)
        describe_vm(inspection->vm, details, &builder->dump.arena);
    AUTO_FREE bool *sites_seen = alloc_zeroed(inspection->sites.count, sizeof(bool));
    AUTO_FREE char *path = alloc_printf("/proc/%d/task", inspection->target->pid);
    AUTO_CLOSE int tasks =
        inspection->target->live ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    const struct core_summary *core = core_summary(inspection->target);
    int nice = core ? core->nice : getpriority(PRIO_PROCESS, (id_t)inspection->target->pid);
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        name_classes(builder, thread, sites_seen);
        details->threads[i] = details_of(builder, thread);
        details->threads[i].nice = nice;
        if (tasks >= 0 && thread->thread.tid)
            read_scheduling(tasks, thread->thread.tid, &details->threads[i]);
    }
}
