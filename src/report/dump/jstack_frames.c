#include "report/dump/jstack_frames.h"

#include "base/escape.h"
#include "dump/lock_words.h"
#include "hotspot/meta/method.h"
#include "stack/symboliser.h"
#include "vmstructs/lock_facts.h"

enum {
    MARK_STATE_BITS = 7,
    MARK_UNLOCKED = 1,
    MARK_HASH_SHIFT = 8,
};

/* The classes that the JDK itself defines as VM-anonymous. No table marks them in every JDK. */
static bool is_anonymous(const char *name)
{
    static const char forms[] = "java.lang.invoke.LambdaForm$";
    if (strncmp(name, forms, strlen(forms)) == 0)
        return strspn(name + strlen(forms), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") > 1;
    return strstr(name, "$$Lambda$");
}

/* 0 until something has asked for the hash. */
static uint32_t mirror_hash(struct vm *vm, const struct klass *klass)
{
    struct object mirror;
    struct peek peek = vm_peek(vm);
    uint64_t mark = klass_mirror(vm, klass, &mirror) ? peek_word(&peek, mirror.address) : 0;
    return (mark & MARK_STATE_BITS) == MARK_UNLOCKED ? mark >> MARK_HASH_SHIFT & INT32_MAX : 0;
}

static void add_class(struct text *text, struct vm *vm, const struct klass *klass)
{
    enum hidden_class_suffix suffix = vm_thread_dump_style(&vm->layout).suffix;
    size_t start = text->length;
    text_add_printable(text, klass->name);
    if (suffix == SUFFIX_IN_NAME) {
        char *plus = memrchr(text->data + start, '+', text->length - start);
        if (plus && strncmp(strrchr(klass->name, '+'), "+0x", 3) == 0)
            *plus = '/';
    } else if (is_anonymous(klass->name)) {
        uint32_t hash = suffix == SUFFIX_IDENTITY_HASH ? mirror_hash(vm, klass) : 0;
        text_add_char(text, '/');
        if (hash)
            text_add_decimal(text, hash);
        else
            text_add_hex(text, klass->address, 16);
    }
}

static void add_location(struct text *text, const struct inspection *inspection,
                         const struct location *location)
{
    text_add(text, "\tat ");
    add_class(text, inspection->vm, method_of(inspection, location)->holder);
    text_add_char(text, '.');
    text_add_printable(text, location->method_name);
    text_add_char(text, '(');
    if (location->module) {
        text_add_printable(text, location->module);
        if (location->module_version) {
            text_add_char(text, '@');
            text_add_printable(text, location->module_version);
        }
        text_add_char(text, '/');
    }
    if (location->native_method) {
        text_add(text, "Native Method");
    } else {
        text_add_printable(text, location->file ? location->file : "Unknown Source");
        if (location->file && location->line)
            text_printf(text, ":%d", location->line);
    }
    text_add(text, ")\n");
}

static void render_site(struct text *text, const struct site *site, const void *inspection)
{
    for (size_t i = 0; i < site->count; i++)
        add_location(text, inspection, &site->locations[i]);
}

struct site_cache jstack_site_cache(const struct inspection *inspection)
{
    return (struct site_cache){.render = render_site, .context = inspection};
}

void jstack_add_lock(struct text *text, const char *words, const struct lock_object *object)
{
    AUTO_TEXT struct text name = {0};
    if (object->class_name)
        text_add_lock_object(&name, object);
    else
        text_add(&name, "<no object reference available>");
    text_add(text, "\t- ");
    text_add(text, words);
    text_add_printable(text, text_string(&name));
    text_add_char(text, '\n');
}

static void add_wait(struct text *text, const struct wait *wait)
{
    static const char *const words[] = {
        [WAIT_MONITOR] = "waiting to lock ",
        [WAIT_NOTIFICATION] = "waiting on ",
        [WAIT_JOIN] = "waiting on ",
        [WAIT_LOCK] = "parking to wait for  ",
        [WAIT_CONDITION] = "parking to wait for  ",
        [WAIT_PARK] = "parking to wait for  ",
    };
    if (wait->kind == WAIT_CLASS) {
        text_add(text, "\t- waiting on the Class initialization monitor for ");
        text_add_printable(text, wait->object.class_name);
        text_add_char(text, '\n');
    } else {
        jstack_add_lock(text,
                        wait->reentering ? "waiting to re-lock in wait() " : words[wait->kind],
                        &wait->object);
    }
}

/* Analysers find a monitor's owner by its "locked" line, so one of no known frame goes on top. */
static void add_top_lines(struct text *text, const struct thread_locks *locks)
{
    if (locks->wait)
        add_wait(text, locks->wait);
    for (const struct other_lock *lock = locks->others; lock; lock = lock->next)
        if (lock->is_monitor)
            jstack_add_lock(text, "locked ", &lock->object);
}

static void add_own_site(struct text *text, const struct inspection *inspection,
                         const struct dump_thread *thread, size_t frame, bool is_top)
{
    const struct site *site = thread->sites[frame];
    for (size_t depth = 0; depth < site->count; depth++) {
        size_t count;
        const struct frame_lock *locks = locks_at(&thread->locks, frame, depth, &count);
        add_location(text, inspection, &site->locations[depth]);
        if (is_top && !depth)
            add_top_lines(text, &thread->locks);
        /* jstack calls a monitor locked even while Object.wait has released it. */
        for (size_t i = 0; i < count; i++)
            jstack_add_lock(text, locks[i].state == LOCK_ELIMINATED ? "eliminated " : "locked ",
                            &locks[i].object);
    }
}

/* jstack leaves out the VM's own entry into a continuation. */
static bool is_listed(const struct location *location)
{
    return is_java(location) &&
           !(location->native_method && strcmp(location->method_name, "enterSpecial") == 0 &&
             strcmp(location->class_name, "jdk.internal.vm.Continuation") == 0);
}

void write_jstack_frames(struct writer *writer, struct site_cache *cache,
                         const struct dump_thread *thread)
{
    struct text *text = &writer->text;
    bool is_top = true;
    size_t next_lock = 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (thread->frames[i].flags & FRAME_AFTER_GAP && !is_top)
            text_add(text, "\t(frames are missing here)\n");
        if (!is_listed(&thread->sites[i]->locations[0]))
            continue;
        if (frame_has_locks(&thread->locks, i, &next_lock) || is_top)
            add_own_site(text, cache->context, thread, i, is_top);
        else
            text_add_cached_site(text, cache, thread->sites[i]);
        is_top = false;
        writer_drain(writer);
    }
    if (thread->incomplete_reason) {
        text_add(text, "\t(incomplete: ");
        text_add_printable(text, thread->incomplete_reason);
        text_add(text, ")\n");
    }
}
