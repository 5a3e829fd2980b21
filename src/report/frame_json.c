#include "report/frame_json.h"

static void add_java_keys(struct json *json, const struct location *location)
{
    json_string(json, "class", location->class_name);
    json_string(json, "method", location->method_name);
    json_string(json, "signature", location->signature);
    if (location->bci != UNKNOWN_BCI && !location->native_method)
        json_number(json, "bci", location->bci);
    json_string(json, "module", location->module);
    json_string(json, "module_version", location->module_version);
    if (location->kind == LOCATION_COMPILED && location->tier != UNKNOWN_TIER) {
        json_number(json, "tier", location->tier);
        if (location->compile_id)
            json_number(json, "compile_id", location->compile_id);
    }
    json_boolean(json, "native_method", location->native_method);
    json_mark(json, "osr", location->osr);
    json_mark(json, "deoptimised", location->deoptimised);
    json_mark(json, "hidden", location->hidden);
}

void json_add_location(struct json *json, const struct location *location)
{
    static const char *const kinds[] = {
        [LOCATION_INTERPRETED] = "interpreted", [LOCATION_COMPILED] = "compiled",
        [LOCATION_NATIVE] = "native",           [LOCATION_STUB] = "stub",
        [LOCATION_KERNEL] = "kernel",           [LOCATION_UNKNOWN] = "unknown",
    };
    json_string(json, "kind", kinds[location->kind]);
    json_boolean(json, "inlined", location->inlined);
    if (location->pc)
        json_address(json, "pc", location->pc);
    if (location->class_name)
        add_java_keys(json, location);
    json_string(json, "symbol", location->symbol);
    json_string(json, "library", location->library);
    if (location->library && location->offset)
        json_address(json, "offset", location->offset);
    json_string(json, "build_id", location->build_id);
    json_string(json, "file", location->file);
    if (location->line)
        json_number(json, "line", location->line);
    json_mark(json, "approximate", location->approximate);
}

void json_add_target(struct json *json, const struct target_info *target)
{
    json_begin_object(json, "target");
    json_string(json, "source", target->packed ? "pack" : NULL);
    json_string(json, target->packed ? "packed_from" : "source", target->live ? "live" : "core");
    if (target->pid)
        json_number(json, "pid", target->pid);
    json_string(json, "java_version", target->java_version);
    json_end_object(json);
}
