/* Java values and types as text. Strings and chars come out escaped; class names come out raw. */
#pragma once

#include "hotspot/values/java_value.h"

struct value_limits {
    size_t characters; /* of a string */
    size_t elements;   /* of an array */
};

#define DEFAULT_VALUE_LIMITS ((struct value_limits){.characters = 200, .elements = 16})

/* 42, 'a', "text", java.lang.Integer(42), Colour.RED, int[2] {1, 2}, Point@0x..., <optimised out>
 */
void text_add_value(struct text *text, struct vm *vm, const struct java_value *value,
                    struct value_limits limits);

/* What object_text can read, in quotes. Adds nothing if it fails. */
bool text_add_quoted(struct text *text, struct vm *vm, struct object string, size_t limit);

/* Why there is no value: "optimised out" and so on. NULL for VALUE_KNOWN. */
const char *value_state_name(enum value_state state);

/* "[Ljava/lang/String;" as "java.lang.String[]". Only the first descriptor counts. */
void text_add_type(struct text *text, const char *descriptor);
/* Arrays as Java source spells them. */
void text_add_class_name(struct text *text, const struct klass *klass);

/* Of the first descriptor in the string; 0 if there is none. */
size_t descriptor_length(const char *descriptor);
