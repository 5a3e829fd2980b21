/* What is in an object: its fields, or what a collection holds, and a few levels below that. */
#pragma once

#include "hotspot/values/value_text.h"
#include "repl/value.h"

/* What a collection, an atomic or a StringBuilder amounts to, as " (3 elements)". Often nothing. */
void text_add_summary(struct text *text, struct vm *vm, const struct java_value *value,
                      struct value_limits limits);

/* The text of a string or a box says it all. */
bool has_contents(struct vm *vm, const struct java_value *value);

/* One line for each. `raw` gives the object's own fields or elements, and nothing below them. */
void say_contents(struct session *session, const struct shown_value *value, bool raw);
