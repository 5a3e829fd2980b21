#include "hotspot/heap/java_module.h"

#include "hotspot/heap/guard.h"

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

static bool read_module(struct vm *vm, struct klass *klass)
{
    struct object mirror;
    struct object module;
    struct object descriptor;
    struct object version;
    /* The VM's own ModuleEntry is not in the tables, so this goes through the heap. */
    if (!klass_mirror(vm, klass, &mirror))
        return false;
    if (!object_member(vm, mirror, "module", &module))
        return true;
    klass->module = member_text(vm, module, "name");
    if (!klass->module || !object_member(vm, module, "descriptor", &descriptor))
        return true;
    if (object_member(vm, descriptor, "version", &version) && version.klass)
        klass->module_version = member_text(vm, version, "version");
    else
        klass->module_version = member_text(vm, descriptor, "rawVersionString");
    return true;
}

/* The answer is kept, so it cannot wait for the verdict of a guard around it. */
bool klass_read_module(struct vm *vm, struct klass *klass)
{
    if (klass->module_read)
        return true;
    uint64_t epoch = heap_last_epoch(vm);
    if (!epoch && (heap_closed(vm) || !(epoch = heap_epoch(vm))))
        return false;
    bool found = read_module(vm, klass);
    bool is_sure = heap_epoch(vm) == epoch;
    if (!is_sure)
        klass->module = klass->module_version = NULL;
    klass->module_read = found && is_sure;
    return is_sure;
}
