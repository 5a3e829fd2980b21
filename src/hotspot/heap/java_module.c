#include "hotspot/heap/java_module.h"

#include "hotspot/heap/heap.h"

enum {
    MODULE_NAME_LIMIT = 1024
};

static const char *member_text(struct vm *vm, struct object holder, const char *name)
{
    struct object string;
    AUTO_TEXT struct text text = {0};
    if (!object_member(vm, holder, name, &string) ||
        !object_text(vm, string, MODULE_NAME_LIMIT, &text, NULL))
        return NULL;
    return intern_string(&vm->strings, text_string(&text));
}

void klass_read_module(struct vm *vm, struct klass *klass)
{
    struct object mirror;
    struct object module;
    struct object descriptor;
    struct object version;
    /* The VM's own ModuleEntry is not in the tables, so this goes through the heap. */
    if (klass->module_read || !klass_mirror(vm, klass, &mirror))
        return;
    klass->module_read = true;
    if (!object_member(vm, mirror, "module", &module))
        return;
    klass->module = member_text(vm, module, "name");
    if (!klass->module || !object_member(vm, module, "descriptor", &descriptor))
        return;
    if (object_member(vm, descriptor, "version", &version) && version.klass)
        klass->module_version = member_text(vm, version, "version");
    else
        klass->module_version = member_text(vm, descriptor, "rawVersionString");
}
