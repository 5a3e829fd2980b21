#include "report/phrases.h"

#include "report/outside_phrases.h"

void text_add_lock_object(struct text *text, const struct lock_object *object)
{
    if (object->address) {
        text_add_char(text, '<');
        text_add_hex(text, object->address, 16);
        text_add_char(text, '>');
    } else {
        text_add(text, object->class_name ? "<owner is scalar replaced>" : "<unknown object>");
    }
    if (!object->class_name)
        return;
    text_add(text, " (a ");
    text_add(text, object->class_name);
    if (object->mirror_of) {
        text_add(text, " for ");
        text_add(text, object->mirror_of);
    }
    text_add_char(text, ')');
}

static void add_name(struct text *text, const char *name, int64_t java_id)
{
    if (name && *name) {
        text_add_char(text, '"');
        text_add(text, name);
        text_add_char(text, '"');
    } else {
        text_add(text, java_id ? "thread" : "a thread without a name");
    }
    if (java_id) {
        text_add(text, " #");
        text_add_decimal(text, java_id);
    }
}

void text_add_thread(struct text *text, const struct thread *thread)
{
    add_name(text, thread->name, thread->object ? thread->java_id : 0);
}

static void add_owner(struct text *text, const char *introduction, const struct wait *wait)
{
    if (wait->owner == NO_THREAD && !wait->owner_absent)
        return;
    text_add(text, introduction);
    if (wait->owner_absent && !wait->owner_id)
        text_add(text, "a thread that cannot be identified");
    else
        add_name(text, wait->owner_name, wait->owner_id);
    if (wait->owner_ended)
        text_add(text, ", which has ended");
    else if (wait->owner_absent && wait->owner_id)
        text_add(text, ", which is not in this dump");
    if (wait->owner_may_be_unmounted && !wait->owner_ended)
        text_add(text, " (try --virtual)");
}

const char *brief_class_name(const char *name)
{
    return strncmp(name, "java.", strlen("java.")) == 0 ? strrchr(name, '.') + 1 : name;
}

void text_add_brief_object(struct text *text, const struct lock_object *object)
{
    if (object->mirror_of)
        text_printf(text, "<class %s>", object->mirror_of);
    else if (object->class_name)
        text_printf(text, "<a %s>", brief_class_name(object->class_name));
    else
        text_add_lock_object(text, object);
}

static const struct {
    const char *wait;
    const char *owner;
} words[] = {
    [WAIT_MONITOR] = {"waiting to lock ", ", held by "},
    [WAIT_NOTIFICATION] = {"waiting for a notification on ", ", now locked by "},
    [WAIT_JOIN] = {"waiting for the end of ", ": "},
    [WAIT_LOCK] = {"waiting to acquire ", ", held by "},
    [WAIT_CONDITION] = {"waiting for a signal on ", ", whose lock is held by "},
    [WAIT_PARK] = {"parked on ", ", for a task that is run by "},
    [WAIT_CARRIER] = {"ready to run, but waiting for a carrier", ""},
    [WAIT_CLASS] = {"waiting for the initialisation of class ", ", run by "},
};

static void add_awaited(struct text *text, const struct wait *wait, bool brief)
{
    if (wait->kind == WAIT_CLASS)
        text_add(text, wait->object.class_name);
    else if (wait->kind != WAIT_CARRIER)
        (brief ? text_add_brief_object : text_add_lock_object)(text, &wait->object);
    if (wait->monitor && !wait->object.class_name)
        text_printf(text, " (monitor 0x%016lx)", wait->monitor);
    bool is_read_lock = wait->kind == WAIT_LOCK && wait->shared;
    add_owner(text,
              wait->behind_writer ? ", behind the writer "
              : is_read_lock      ? ", held for reading by "
                                  : words[wait->kind].owner,
              wait);
    if (!wait->pool && wait->blocker_count > 1)
        text_printf(text, " and %zu more", wait->blocker_count - 1);
    if (wait->pool && wait->kind != WAIT_CARRIER)
        text_printf(text, ", for a task that %s queued in a %s",
                    wait->inferred ? "seems to be" : "is",
                    brief_class_name(wait->pool->class_name));
}

static void add_wait(struct text *text, const struct wait *wait, bool brief)
{
    if (wait->outside) {
        text_add_outside_wait(text, wait->outside);
        if (is_below_java(wait))
            add_owner(text, wait->kind == WAIT_JOIN ? " for the end of " : ", held by ", wait);
        text_add(text, wait->timed && !wait->outside->timeout_ms ? ", with a timeout" : "");
        return;
    }
    text_add(text, wait->reentering ? "waiting to re-lock in wait() " : words[wait->kind].wait);
    if (wait->kind == WAIT_JOIN && wait->owner_id)
        add_owner(text, "", wait);
    else
        add_awaited(text, wait, brief);
    text_add(text, wait->timed ? ", with a timeout" : "");
}

void text_add_wait(struct text *text, const struct wait *wait)
{
    add_wait(text, wait, false);
}

void text_add_brief_wait(struct text *text, const struct wait *wait)
{
    add_wait(text, wait, true);
}

void text_add_position(struct text *text, const struct location *location)
{
    if (!is_java(location)) {
        text_add(text, location->short_symbol ? location->short_symbol : "an unnamed function");
        if (location->library)
            text_printf(text, " [%s]", basename(location->library));
        return;
    }
    text_printf(text, "%s.%s(", location->class_name, location->method_name);
    if (location->native_method)
        text_add(text, "Native Method");
    else
        text_add(text, location->file ? location->file : "Unknown Source");
    if (location->line)
        text_printf(text, ":%d", location->line);
    text_add(text, location->approximate ? ") [approximate]" : ")");
}

void text_add_span(struct text *text, uint64_t ns)
{
    uint64_t seconds = ns / NS_PER_SECOND, minutes = seconds / 60, hours = minutes / 60;
    if (hours >= 48)
        text_printf(text, "%lud%02luh", hours / 24, hours % 24);
    else if (hours)
        text_printf(text, "%luh%02lum", hours, minutes % 60);
    else if (minutes >= 2)
        text_printf(text, "%lum%02lus", minutes, seconds % 60);
    else if (seconds >= 10)
        text_printf(text, "%lu s", seconds);
    else
        text_printf(text, "%lu.%lu s", seconds, ns / (NS_PER_SECOND / 10) % 10);
}

void text_add_waited(struct text *text, uint64_t ns)
{
    if (ns >= LEAST_WAIT_TOLD_NS) {
        text_add(text, ", for at least ");
        text_add_span(text, ns);
    }
}
