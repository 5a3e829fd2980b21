#include "dump/findings/safepoint_words.h"

#include "dump/lock_words.h"
#include "dump/mounted.h"
#include "hotspot/threads/java_threads.h"
#include "native/symbols/describe.h"
#include "stack/capture.h"

enum {
    CALLERS_SHOWN = 3
};

static size_t find_vm_thread(const struct dump *dump, const struct stall *stall)
{
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct thread *thread = &dump->threads.items[i].thread;
        if (stall->details.known
                ? thread->nid == stall->details.vm_thread_nid
                : !thread->java_thread && thread->name && strcmp(thread->name, "VM Thread") == 0)
            return i;
    }
    return NO_THREAD;
}

static const char *operation_by_vtable(struct inspection *inspection, uint64_t operation)
{
    static const char prefix[] = "vtable for VM_";
    struct peek peek = vm_peek(inspection->vm);
    uint64_t vtable = peek_word(&peek, operation);
    if (peek.failed || modules_at(inspection->modules, vtable) != inspection->libjvm)
        return NULL;
    struct native_description description;
    native_describe(inspection->libjvm, vtable, false, &description);
    const char *name = description.functions[description.count - 1].name;
    return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static const char *name_operation(struct dump *dump, const struct stall *stall, size_t vm_thread)
{
    struct inspection *inspection = dump->inspection;
    const char *name = NULL;
    if (stall->details.known && !stall->details.operation)
        return NULL;
    if (vm_thread != NO_THREAD) {
        struct snapshot snapshot = {0};
        struct capture_request request = {.tid = dump->threads.items[vm_thread].thread.tid,
                                          .may_stop = dump->options.may_stop};
        capture_threads(inspection, &request, &snapshot, 1);
        name = snapshot.stack_size ? operation_on_stack(inspection->vm, &snapshot) : NULL;
        snapshot_free(&snapshot);
    }
    return name ? name : operation_by_vtable(inspection, stall->details.operation);
}

static void add_headline(struct finding_writer *writer, const struct stall *stall,
                         const char *operation)
{
    struct text *line = &writer->line;
    size_t late = stall->late.count;
    text_add(line, "Safepoint: the VM ");
    if (stall->kind == STALL_INSIDE) {
        text_add(line, stall->watched ? "is inside a safepoint" : "was inside a safepoint");
    } else {
        text_add(line, stall->watched ? "is waiting for " : "was waiting for ");
        if (late)
            text_printf(line, "%zu %s ", late, late == 1 ? "thread" : "threads");
        else
            text_add(line, "its threads ");
        text_add(line, stall->kind == STALL_HANDSHAKE ? "to stop for a handshake"
                                                      : "to reach a safepoint");
    }
    if (operation)
        text_printf(line, ", to run the operation %s", operation);
    else if (stall->details.known && !stall->details.operation && stall->kind != STALL_HANDSHAKE)
        text_add(line, ", to run its periodic cleanup");
    finding_end_line(writer);
}

static void add_consequence(struct finding_writer *writer, const struct stall *stall)
{
    struct text *line = &writer->line;
    if (!stall->watched) {
        text_add(line, writer->dump->inspection->target->live ? "The process is stopped"
                                                              : "A core shows one instant");
        text_add(line, ", so how long this lasted is unknown: it may have been about to pass.");
    } else {
        text_printf(line, "This has lasted for at least %d ms. ", STALL_MS);
        text_add(line, stall->kind == STALL_HANDSHAKE
                           ? "Until it ends, no collection or thread dump can finish."
                           : "Until it ends, other threads cannot run Java code.");
    }
    finding_end_line(writer);
}

static void add_name(struct text *line, const struct thread *thread)
{
    text_add_thread_name(line, thread->name, thread->object ? thread->java_id : 0);
}

static const char *whereabouts(const struct dump_thread *thread, const struct java_cursor *top)
{
    if (thread->thread.vm_state != THREAD_IN_JAVA)
        return ": it is in the VM's own code";
    if (!top->location)
        return "";
    if (top->frame > 0)
        return ": it is in a stub or native routine that cannot stop";
    return top->location->kind == LOCATION_COMPILED
               ? ": it is in compiled code, and has come to no safepoint poll"
               : "";
}

static void add_late_thread(struct finding_writer *writer, const struct dump_thread *thread)
{
    struct java_cursor cursor = {0};
    bool has_java = next_java_location(thread, &cursor);
    add_name(&writer->line, &thread->thread);
    text_printf(&writer->line, " has not arrived%s", whereabouts(thread, &cursor));
    finding_end_line(writer);
    /* Down to the compiled method at least, since what is inlined into it may be a guess. */
    bool inlined = false;
    for (int shown = 0; has_java && (shown < CALLERS_SHOWN || inlined); shown++) {
        inlined = cursor.location->inlined;
        text_add(&writer->line, "   at ");
        text_add_position(&writer->line, cursor.location);
        finding_end_line(writer);
        has_java = next_java_location(thread, &cursor);
    }
}

/* Gives the thread itself, or the virtual one that it turns out to carry. */
static size_t show(struct dump *dump, size_t index)
{
    if (!dump->threads.items[index].captured)
        dump_capture(dump, &index, 1);
    index = dump_topmost(dump, index);
    dump->threads.items[index].selected = true;
    return index;
}

/* An operation lives on the stack of the thread that waits for it. */
static void add_requester(struct finding_writer *writer, uint64_t operation)
{
    struct dump *dump = writer->dump;
    for (size_t i = 0; operation && i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        if (operation < thread->thread.stack_low || operation >= thread->thread.stack_high ||
            is_carrier(thread))
            continue;
        size_t requester = show(dump, i);
        add_name(&writer->line, &dump->threads.items[requester].thread);
        text_add(&writer->line, " asked for the operation.");
        finding_end_line(writer);
        return;
    }
}

void add_safepoint_finding(struct dump *dump, struct stall *stall)
{
    size_t vm_thread = find_vm_thread(dump, stall);
    const char *operation = name_operation(dump, stall, vm_thread);
    /* In one instant, a poll that is armed for no operation says nothing. */
    if (stall->kind == STALL_HANDSHAKE && !stall->watched && !operation)
        return;
    struct finding_writer writer = {.dump = dump};
    add_headline(&writer, stall, operation);
    add_consequence(&writer, stall);
    VEC_EACH(&stall->late, index) {
        *index = show(dump, *index);
        add_late_thread(&writer, &dump->threads.items[*index]);
    }
    bool names_vm_thread = stall->kind == STALL_INSIDE && vm_thread != NO_THREAD;
    if (names_vm_thread) {
        if (stall->watched)
            dump_capture(dump, &vm_thread, 1);
        show(dump, vm_thread);
        text_add(&writer.line, "The stack of \"VM Thread\" shows what it is doing.");
        finding_end_line(&writer);
    }
    add_requester(&writer, stall->details.operation);
    finding_finish(&writer, FINDING_SAFEPOINT, names_vm_thread ? &vm_thread : stall->late.items,
                   names_vm_thread ? 1 : stall->late.count)
        ->unconfirmed = !stall->watched;
}
