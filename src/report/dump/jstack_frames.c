#include "report/dump/jstack_frames.h"

#include "base/escape.h"
#include "report/phrases.h"

static void add_location(struct text *text, const struct dump *dump,
                         const struct location *location)
{
    text_add(text, "\tat ");
    const char *name = map_get(&dump->jstack.class_names, (uintptr_t)location);
    text_add_printable(text, name ? name : location->class_name);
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

static void render_site(struct text *text, const struct site *site, const void *dump)
{
    for (size_t i = 0; i < site->count; i++)
        add_location(text, dump, &site->locations[i]);
}

struct site_cache jstack_site_cache(const struct dump *dump)
{
    return (struct site_cache){.render = render_site, .context = dump};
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
    if (locks->wait && !is_below_java(locks->wait) && locks->wait->kind != WAIT_CARRIER)
        add_wait(text, locks->wait);
    for (const struct other_lock *lock = locks->others; lock; lock = lock->next)
        if (lock->is_monitor)
            jstack_add_lock(text, "locked ", &lock->object);
}

static void add_own_site(struct text *text, const struct dump *dump,
                         const struct dump_thread *thread, size_t frame, bool is_top)
{
    const struct site *site = thread->sites[frame];
    for (size_t depth = 0; depth < site->count; depth++) {
        size_t count;
        const struct frame_lock *locks = locks_at(&thread->locks, frame, depth, &count);
        add_location(text, dump, &site->locations[depth]);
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

/* As a frame: TDA hides any other line, and Jifa the whole thread. Both split at punctuation. */
static void add_remark(struct text *text, const char *name, const char *words)
{
    text_printf(text, "\tat [jpns].%s(", name);
    size_t start = text->length;
    text_add_printable(text, words);
    for (char *at = text->data + start; at < text->data + text->length; at++)
        if (strchr(":()", *at))
            *at = *at == ':' ? ',' : *at == '(' ? '[' : ']';
    text_add(text, ")\n");
}

void write_jstack_frames(struct writer *writer, struct site_cache *cache,
                         const struct dump_thread *thread)
{
    struct text *text = &writer->text;
    bool is_top = true;
    size_t next_lock = 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (frames_are_missing_above(thread, i) && !is_top)
            add_remark(text, "gap", "frames are missing here");
        if (!is_listed(&thread->sites[i]->locations[0]))
            continue;
        if (frame_has_locks(&thread->locks, i, &next_lock) || is_top)
            add_own_site(text, cache->context, thread, i, is_top);
        else
            text_add_cached_site(text, cache, thread->sites[i]);
        is_top = false;
        writer_drain(writer);
    }
    if (thread->incomplete_reason)
        add_remark(text, "incomplete", thread->incomplete_reason);
}
