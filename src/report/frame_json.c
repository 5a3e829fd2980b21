#include "report/frame_json.h"

#include "base/escape.h"

void json_add_key(struct text *text, const char *key)
{
    text_add(text, ",\"");
    text_add(text, key);
    text_add(text, "\":");
}

void json_add_string(struct text *text, const char *key, const char *value)
{
    if (value) {
        json_add_key(text, key);
        text_add_json(text, value);
    }
}

void json_add_number(struct text *text, const char *key, int64_t value)
{
    json_add_key(text, key);
    text_add_decimal(text, value);
}

void json_add_boolean(struct text *text, const char *key, bool value)
{
    json_add_key(text, key);
    text_add(text, value ? "true" : "false");
}

void json_add_address(struct text *text, const char *key, uint64_t value)
{
    json_add_key(text, key);
    text_add_char(text, '"');
    text_add_hex(text, value, 1);
    text_add_char(text, '"');
}

static void add_mark(struct text *text, const char *key, bool is_set)
{
    if (is_set)
        json_add_boolean(text, key, true);
}

static void add_java_keys(struct text *text, const struct location *location)
{
    json_add_string(text, "class", location->class_name);
    json_add_string(text, "method", location->method_name);
    json_add_string(text, "signature", location->signature);
    if (location->bci != UNKNOWN_BCI && !location->native_method)
        json_add_number(text, "bci", location->bci);
    json_add_string(text, "module", location->module);
    json_add_string(text, "module_version", location->module_version);
    if (location->kind == LOCATION_COMPILED) {
        json_add_number(text, "tier", location->tier);
        if (location->compile_id)
            json_add_number(text, "compile_id", location->compile_id);
    }
    json_add_boolean(text, "native_method", location->native_method);
    add_mark(text, "osr", location->osr);
    add_mark(text, "deoptimised", location->deoptimised);
    add_mark(text, "hidden", location->hidden);
}

void json_add_location(struct text *text, const struct location *location)
{
    static const char *const kinds[] = {
        [LOCATION_INTERPRETED] = "interpreted", [LOCATION_COMPILED] = "compiled",
        [LOCATION_NATIVE] = "native",           [LOCATION_STUB] = "stub",
        [LOCATION_KERNEL] = "kernel",
    };
    text_add(text, "\"kind\":");
    text_add_json(text, kinds[location->kind]);
    json_add_boolean(text, "inlined", location->inlined);
    if (location->pc)
        json_add_address(text, "pc", location->pc);
    if (location->class_name)
        add_java_keys(text, location);
    json_add_string(text, "symbol", location->symbol);
    json_add_string(text, "library", location->library);
    if (location->library && location->offset)
        json_add_address(text, "offset", location->offset);
    json_add_string(text, "build_id", location->build_id);
    json_add_string(text, "file", location->file);
    if (location->line)
        json_add_number(text, "line", location->line);
    add_mark(text, "approximate", location->approximate);
}

void json_add_target(struct text *text, const struct inspection *inspection)
{
    text_printf(text, "{\"source\":\"%s\"", inspection->target->live ? "live" : "core");
    if (inspection->target->pid)
        json_add_number(text, "pid", inspection->target->pid);
    json_add_string(text, "java_version", inspection->java_version);
    text_add_char(text, '}');
}
