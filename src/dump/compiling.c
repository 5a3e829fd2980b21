#include "dump/compiling.h"

#include "dump/capture.h"
#include "dump/safepoint.h"
#include "hotspot/meta/method.h"

enum {
    ATTEMPTS = 3
};

/* A program can give any thread such a name, but that one has Java frames. */
static bool is_compiler(const struct dump_thread *thread)
{
    const struct thread *identity = &thread->thread;
    return thread->captured && identity->java_thread && identity->name &&
           strstr(identity->name, "CompilerThread") &&
           (strncmp(identity->name, "JVMCI", strlen("JVMCI")) == 0 ||
            !next_java_location(thread, &(struct java_cursor){0}));
}

static bool read_task(struct vm *vm, uint64_t java_thread, struct compilation *task)
{
    const struct vm_layout *layout = &vm->layout;
    target_forget_pages(vm->target);
    struct peek peek = vm_peek(vm);
    uint64_t env = peek_field(&peek, java_thread, layout->compiler_thread_env);
    uint64_t address = env ? peek_field(&peek, env, layout->compiler_env_task) : 0;
    const struct method *method =
        address ? method_at(vm, peek_field(&peek, address, layout->compile_task_method)) : NULL;
    if (!method)
        return false;
    *task = (struct compilation){
        .class_name = method->holder->name,
        .method_name = method->name,
        .signature = method->signature,
        .compile_id = (int)peek_field(&peek, address, layout->compile_task_id),
        .tier = (int)peek_field(&peek, address, layout->compile_task_tier),
        .osr = (int)peek_field(&peek, address, layout->compile_task_osr_bci) >= 0,
    };
    return !peek.failed;
}

/* Most compilations take a millisecond, so a stack belongs to one only if that is read around it.
 */
static bool read_task_of_stack(struct dump_builder *builder, size_t index, struct compilation *task)
{
    struct vm *vm = builder->inspection->vm;
    uint64_t java_thread = thread_at(builder, index)->thread.java_thread;
    bool found = read_task(vm, java_thread, task);
    bool was_idle = thread_at(builder, index)->thread.vm_state == THREAD_BLOCKED;
    if ((!found && was_idle) || !target_can_move(builder))
        return found;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int before = found ? task->compile_id : 0;
        dump_capture(builder, &index, 1);
        found = read_task(vm, java_thread, task);
        if (before == (found ? task->compile_id : 0))
            return found;
    }
    return false;
}

void read_compilations(struct dump_builder *builder)
{
    for (size_t i = 0; builder->inspection->vm && i < builder->dump.threads.count; i++) {
        struct compilation task;
        if (is_compiler(thread_at(builder, i)) && read_task_of_stack(builder, i, &task))
            thread_at(builder, i)->compiling = arena_copy(&builder->dump.arena, &task, sizeof task);
    }
}
