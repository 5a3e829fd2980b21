/* Follows paths such as order.items[0] through the Java heap. */
#pragma once

#include "hotspot/values/java_value.h"
#include "repl/session.h"
#include "repl/terminal.h"

enum {
    HIERARCHY_LIMIT = 256
};

struct shown_value {
    struct java_value java;
    const char *text;      /* lasts for the command */
    struct klass *statics; /* set if the path names a class; `java` is then its mirror */
    size_t frame;          /* whose variable the path began with; 0 for a class or an address */
    bool from_local;       /* the path began with a reference in the snapshot */
    bool from_heap;        /* it was read just now */
};

bool evaluate_path(struct session *session, const char *text, struct shown_value *value,
                   struct error *error);
struct shown_value value_of_object(struct session *session, struct object object);

/* Whether the value's fields or elements can be read now. The error calls it `name`. */
bool can_look_into(struct session *session, const struct shown_value *value, const char *name,
                   struct error *error);

/* Whether a collection has run since the snapshot, where the value's path began. */
bool may_have_moved(struct session *session, const struct shown_value *value);

struct member {
    const struct field *field;
    const struct klass *declarer;
    uint64_t address;
};

typedef VEC(struct member) member_list;

/* An object's instance fields, the superclasses' first; or a class's own static fields. */
void list_members(struct vm *vm, const struct shown_value *value, member_list *members);

void complete_path(struct session *session, struct completions *completions);

/* Whether it refers to an object that a pack lacks. A local's text is known all the same. */
bool is_left_out_of_pack(const struct session *session, const struct shown_value *value);
