/* Writes JSON, and keeps track of its commas. In an array, and at the top, `key` is NULL. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Set `text` in a zeroed one. */
struct json {
    struct text *text;
    bool needs_comma;
    const char *space;
};

/* Puts this white space before the next value or key. */
static inline void json_space(struct json *json, const char *space)
{
    json->space = space;
}

/* Starts a value that the caller writes into the text, such as a formatted number. */
struct text *json_value(struct json *json, const char *key);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* A NULL string adds nothing. */
void json_string(struct json *json, const char *key, const char *value);
void json_number(struct json *json, const char *key, int64_t value);
void json_boolean(struct json *json, const char *key, bool value);
/* Adds `true`, or nothing. */
void json_mark(struct json *json, const char *key, bool is_set);
/* As a string in hex, since a JSON number cannot hold 64 bits. */
void json_address(struct json *json, const char *key, uint64_t value);
