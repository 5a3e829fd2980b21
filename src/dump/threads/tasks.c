#include "dump/threads/tasks.h"

#include "hotspot/values/frame_values.h"
#include "model/activity.h"

#define CONCURRENT "java.util.concurrent."

enum {
    SLOT_OF_RECEIVER = 0,
    SLOT_OF_ASYNC_FUTURE = 1, /* in AsyncSupply.run, which has cleared its field by then */
    SLOT_OF_WORKERS_TASK = 3,
};

static uint64_t reference_in(struct frame_view *view, const struct java_cursor *cursor,
                             uint32_t slot)
{
    view->index = cursor->frame;
    struct java_value value = frame_local(view, (uint32_t)cursor->depth, slot, TYPE_REFERENCE);
    return value.state == VALUE_KNOWN ? value.object.address : 0;
}

static void add_task(struct thread_tasks *tasks, uint64_t task)
{
    if (task && tasks->count < COUNT_OF(tasks->running))
        tasks->running[tasks->count++] = task;
}

void read_tasks(struct dump_builder *builder, const struct dump_thread *thread,
                const struct snapshot *snapshot)
{
    struct vm *vm = builder->inspection->vm;
    struct thread_capture *capture = capture_of(builder, thread);
    struct thread_tasks *tasks = &capture->tasks;
    struct frame_view view = {vm, snapshot, capture->frames, 0};
    for (struct java_cursor cursor = {0};
         thread->topics & TOPIC_TASKS && next_java_location(thread, &cursor);) {
        if (!(thread->sites[cursor.frame]->topics & TOPIC_TASKS))
            continue;
        const struct location *location = cursor.location;
        const char *method = location->method_name;
        struct object self, pool;
        if (strcmp(method, "runWorker") == 0 &&
            strstr(location->class_name, "ThreadPoolExecutor")) {
            tasks->pool = reference_in(&view, &cursor, SLOT_OF_RECEIVER);
            if (!is_idle_worker(thread))
                add_task(tasks, reference_in(&view, &cursor, SLOT_OF_WORKERS_TASK));
        } else if ((strcmp(method, "doExec") == 0 &&
                    is_call(location, CONCURRENT "ForkJoinTask", "")) ||
                   (strcmp(method, "tryFire") == 0 &&
                    strstr(location->class_name, CONCURRENT "CompletableFuture$"))) {
            add_task(tasks, reference_in(&view, &cursor, SLOT_OF_RECEIVER));
        } else if (strcmp(method, "run") != 0) {
            continue;
        } else if (strstr(location->class_name, CONCURRENT "CompletableFuture$Async")) {
            add_task(tasks, reference_in(&view, &cursor, SLOT_OF_ASYNC_FUTURE));
        } else if (is_call(location, CONCURRENT "ForkJoinWorkerThread", "") &&
                   object_at(vm, thread->thread.object, &self) &&
                   object_member(vm, self, "pool", &pool)) {
            tasks->pool = pool.address;
        }
    }
}
