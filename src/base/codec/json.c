#include "base/codec/json.h"

#include "base/escape.h"

struct text *json_value(struct json *json, const char *key)
{
    struct text *text = json->text;
    if (json->needs_comma)
        text_add_char(text, ',');
    if (json->space)
        text_add(text, json->space);
    if (key) {
        text_add_char(text, '"');
        text_add(text, key);
        text_add(text, "\":");
    }
    *json = (struct json){.text = text, .needs_comma = true};
    return text;
}

static void add_bracket(struct json *json, char bracket, bool opens)
{
    text_add_char(json->text, bracket);
    *json = (struct json){.text = json->text, .needs_comma = !opens};
}

void json_begin_object(struct json *json, const char *key)
{
    json_value(json, key);
    add_bracket(json, '{', true);
}

void json_end_object(struct json *json)
{
    add_bracket(json, '}', false);
}

void json_begin_array(struct json *json, const char *key)
{
    json_value(json, key);
    add_bracket(json, '[', true);
}

void json_end_array(struct json *json)
{
    add_bracket(json, ']', false);
}

void json_string(struct json *json, const char *key, const char *value)
{
    if (value)
        text_add_json(json_value(json, key), value);
}

void json_number(struct json *json, const char *key, int64_t value)
{
    text_add_decimal(json_value(json, key), value);
}

void json_boolean(struct json *json, const char *key, bool value)
{
    text_add(json_value(json, key), value ? "true" : "false");
}

void json_mark(struct json *json, const char *key, bool is_set)
{
    if (is_set)
        json_boolean(json, key, true);
}

void json_address(struct json *json, const char *key, uint64_t value)
{
    text_add_char(json_value(json, key), '"');
    text_add_hex(json->text, value, 1);
    text_add_char(json->text, '"');
}
