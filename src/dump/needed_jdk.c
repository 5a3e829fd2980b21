#include "dump/needed_jdk.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
    /* The VM's first allocations lie at the start of an arena of malloc. */
    SEARCHED_BYTES = 256 << 10,
    SEARCHED_MAPPINGS = 4096,
    VALUE_LIMIT = 100,
};

struct block {
    struct span bytes;
    uint64_t address;
};

static const char *string_at(struct block block, uint64_t address, struct arena *arena)
{
    struct span string = span_string(block.bytes, address - block.address, VALUE_LIMIT);
    for (size_t i = 0; i < string.size; i++)
        if (!isprint(string.bytes[i]))
            return NULL;
    return string.size ? arena_string(arena, (const char *)string.bytes, string.size) : NULL;
}

/* The VM's record of a system property points at the value just before the key, or just after. */
static const char *property_in(struct block block, const char *key, struct arena *arena)
{
    const uint8_t *start = block.bytes.bytes;
    const uint8_t *name = memmem(start, block.bytes.size, key, strlen(key) + 1);
    for (size_t at = 8; name && at + 16 <= block.bytes.size; at += 8)
        if (load_u64(start + at) == block.address + (uint64_t)(name - start))
            return string_at(block, load_u64(start + at - 8), arena)
                       ?: string_at(block, load_u64(start + at + 8), arena);
    return NULL;
}

/* libjvm's own strings are in the file that is missing, but it has copied these to the C heap. */
static void read_properties(struct target *target, struct needed_jdk *needed, struct arena *arena)
{
    AUTO_FREE uint8_t *bytes = alloc_bytes(SEARCHED_BYTES);
    size_t searched = 0;
    VEC_EACH(&target->mappings, mapping) {
        if (mapping->path[0] || mapping->executable || ++searched > SEARCHED_MAPPINGS)
            continue;
        size_t size = MIN(mapping->end - mapping->start, (uint64_t)SEARCHED_BYTES);
        struct block block = {
            {bytes, target->operations->read(target, mapping->start, bytes, size)}, mapping->start};
        const char *version = property_in(block, "java.vm.version", arena);
        if (!version)
            continue;
        /* Where the VM has a numbering of its own, the specification tells the JDK's. */
        const char *release = property_in(block, "java.vm.specification.version", arena);
        if (release && strncmp(version, release, strlen(release)) != 0)
            version = arena_printf(arena, "%s with VM %s", release, version);
        needed->version = needed->version ?: version;
        needed->vendor = property_in(block, "java.vm.vendor", arena);
        return;
    }
}

const struct needed_jdk *find_needed_jdk(struct inspection *inspection, struct arena *arena)
{
    struct module *libjvm = inspection->libjvm;
    if (inspection->target->live || module_file(libjvm) || !libjvm->file_missing)
        return NULL;
    struct needed_jdk needed = {.version = inspection->java_version,
                                .libjvm = module_path(libjvm),
                                .build_id = module_build_id(libjvm),
                                .has_java_frames = inspection->vm != NULL};
    read_properties(inspection->target, &needed, arena);
    return arena_copy(arena, &needed, sizeof needed);
}
