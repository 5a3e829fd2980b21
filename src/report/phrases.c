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

void text_add_wait(struct text *text, const struct wait *wait)
{
    static const struct {
        const char *wait;
        const char *owner;
    } words[] = {
        [WAIT_MONITOR] = {"waiting to lock ", ", held by "},
        [WAIT_NOTIFICATION] = {"waiting for a notification on ", ", now locked by "},
        [WAIT_JOIN] = {"waiting for the end of ", ": "},
        [WAIT_LOCK] = {"waiting to acquire ", ", held by "},
        [WAIT_CONDITION] = {"waiting for a signal on ", ", whose lock is held by "},
        [WAIT_PARK] = {"parked on ", ""},
        [WAIT_CLASS] = {"waiting for the initialisation of class ", ", run by "},
    };
    if (wait->outside) {
        text_add_outside_wait(text, wait->outside);
        if (is_below_java(wait))
            add_owner(text, wait->kind == WAIT_JOIN ? " for the end of " : ", held by ", wait);
        text_add(text, wait->timed && !wait->outside->timeout_ms ? ", with a timeout" : "");
        return;
    }
    text_add(text, wait->reentering ? "waiting to re-lock in wait() " : words[wait->kind].wait);
    if (wait->kind == WAIT_JOIN && wait->owner_id) {
        add_owner(text, "", wait);
    } else {
        if (wait->kind == WAIT_CLASS)
            text_add(text, wait->object.class_name);
        else
            text_add_lock_object(text, &wait->object);
        if (wait->monitor && !wait->object.class_name)
            text_printf(text, " (monitor 0x%016lx)", wait->monitor);
        bool is_read_lock = wait->kind == WAIT_LOCK && wait->shared;
        add_owner(text, is_read_lock ? ", held for reading by " : words[wait->kind].owner, wait);
    }
    text_add(text, wait->timed ? ", with a timeout" : "");
}

void text_add_position(struct text *text, const struct location *location)
{
    text_printf(text, "%s.%s(", location->class_name, location->method_name);
    if (location->native_method)
        text_add(text, "Native Method");
    else
        text_add(text, location->file ? location->file : "Unknown Source");
    if (location->line)
        text_printf(text, ":%d", location->line);
    text_add(text, location->approximate ? ") [approximate]" : ")");
}
