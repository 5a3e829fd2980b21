/*
 * Whole commands on a real JVM's core ($JPNS_FUZZ_CORE) whose memory is damaged as it is read. A
 * first, clean run learns which words are read at all, and the input says which of them to change.
 * The linker's --wrap puts the functions below in between.
 */
#include "fuzz.h"

#include "base/cleanup.h"
#include "base/map.h"
#include "cli/commands/commands.h"
#include "native/modules.h"
#include "target/core/core.h"
#include "target/core/image.h"

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(core_open_input);
WRAP(core_image_read);
WRAP(target_read_cached);
WRAP(target_close);
WRAP(modules_new);
WRAP(modules_free);

enum {
    PAGE = 4096,
    DAMAGE_LIMIT = 32,
    LEARNED_PER_READ = 8192,
};

typedef VEC(uint64_t) address_list;

static struct {
    /* Opening these costs more than a dump, and other targets cover them. */
    struct target *target;
    struct modules *modules;

    bool learning;
    struct map seen;
    address_list fields; /* read one by one */
    address_list copied; /* read in blocks: stacks, records and tables */

    struct {
        uint64_t address, value;
    } damage[DAMAGE_LIMIT];
    size_t damage_count;
} jvm;

struct target *__wrap_core_open_input(struct core_input *input, const struct core_options *options,
                                      struct error *error)
{
    if (!jvm.target)
        return __real_core_open_input(input, options, error);
    jvm.target->live = true; /* a core's pages are otherwise cached for good */
    target_forget_pages(jvm.target);
    jvm.target->live = false;
    return jvm.target;
}

void __wrap_target_close(struct target *target)
{
    if (target != jvm.target)
        __real_target_close(target);
}

struct modules *__wrap_modules_new(struct target *target, const struct native_options *options)
{
    return jvm.modules ? jvm.modules : __real_modules_new(target, options);
}

void __wrap_modules_free(struct modules *modules)
{
    if (modules != jvm.modules)
        __real_modules_free(modules);
}

static void learn(address_list *list, uint64_t address, size_t size)
{
    size = size < LEARNED_PER_READ ? size : LEARNED_PER_READ;
    for (uint64_t word = address / 8 * 8; word < address + size; word += 8) {
        if (!map_get(&jvm.seen, word))
            VEC_PUSH(list, word);
        map_put(&jvm.seen, word, list);
    }
}

bool __wrap_target_read_cached(struct target *target, uint64_t address, void *buffer, size_t size)
{
    bool done = __real_target_read_cached(target, address, buffer, size);
    if (done && jvm.learning)
        learn(&jvm.fields, address, size);
    return done;
}

size_t __wrap_core_image_read(const struct core_image *image, uint64_t address, void *buffer,
                              size_t size)
{
    size = __real_core_image_read(image, address, buffer, size);
    if (jvm.learning && (size != PAGE || address % PAGE))
        learn(&jvm.copied, address, size);
    for (size_t i = 0; i < jvm.damage_count; i++) {
        uint64_t offset = jvm.damage[i].address - address;
        for (size_t byte = 0; byte < 8; byte++)
            if (offset + byte < size)
                ((uint8_t *)buffer)[offset + byte] = (uint8_t)(jvm.damage[i].value >> 8 * byte);
    }
    return size;
}

static int dump(uint64_t choice)
{
    static const char *const options[][3] = {
        {"-ftext", "--virtual", "--locals"},
        {"-fjson", "--virtual", "--locals"},
        {"-fjstack"},
        {"-ftext", "--group"},
        {"-fjson", "--group"},
        {"-ftext"},
    };
    const char *const *chosen = options[choice % COUNT_OF(options)];
    return fuzz_command(command_dump, (const char *[]){"jpns", "dump", getenv("JPNS_FUZZ_CORE"),
                                                       chosen[0], chosen[1], chosen[2], NULL});
}

/* libjvm's tables and code would outnumber the rest. Its variables are read in small numbers. */
static void thin_out_modules(address_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!modules_at(jvm.modules, list->items[i]) || i % 8 == 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void prepare(void)
{
    if (jvm.target)
        return;
    struct error error;
    const char *core = getenv("JPNS_FUZZ_CORE");
    FUZZ_CHECK(core && (jvm.target = core_open(core, &(struct core_options){0}, &error)));
    jvm.modules = modules_new(jvm.target, &(struct native_options){.debuginfo = DEBUGINFO_NONE});
    jvm.learning = true;
    FUZZ_CHECK(dump(0) == 0);
    jvm.learning = false;
    thin_out_modules(&jvm.fields);
    thin_out_modules(&jvm.copied);
    FUZZ_CHECK(jvm.fields.count > 100 && jvm.copied.count > 100);
}

static uint64_t word_at(uint64_t address)
{
    uint64_t word = 0;
    target_read(jvm.target, address, &word, sizeof word);
    return word;
}

static uint64_t with_part(uint64_t word, unsigned shift, uint64_t mask, uint64_t part)
{
    return (word & ~(mask << shift)) | (part & mask) << shift;
}

/* Near misses and other structures' pointers get further than noise does. */
static uint64_t damaged_value(const address_list *list, size_t index, uint64_t how, uint64_t number)
{
    static const int64_t extremes[] = {0, -1, 1, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 65535};
    uint64_t address = list->items[index];
    uint64_t old = word_at(address);
    uint64_t extreme = (uint64_t)extremes[number % COUNT_OF(extremes)];
    switch (how % 8) {
    case 0:
        return extreme;
    case 1:
        return with_part(old, number & 32, UINT32_MAX, extreme);
    case 2:
        return with_part(old, number & 56, UINT8_MAX, number >> 8);
    case 3:
        return old ^ UINT64_C(1) << number % 64;
    case 4:
        return old + (uint64_t)(int8_t)number * 8;
    case 5:
        return address - number % 64 * 8; /* its own structure, which makes a cycle */
    case 6:
        return word_at(list->items[(index + (size_t)(int8_t)number) % list->count]);
    default:
        return word_at(list->items[number % list->count]);
    }
}

/* Six bytes for each word: which, how, and with what. */
static void damage(struct span input)
{
    for (jvm.damage_count = 0; input.size && jvm.damage_count < DAMAGE_LIMIT; jvm.damage_count++) {
        uint64_t place = fuzz_take_number(&input, 3);
        uint64_t how = fuzz_take_number(&input, 1);
        const address_list *list = how & 8 ? &jvm.copied : &jvm.fields;
        size_t index = place % list->count;
        uint64_t value = damaged_value(list, index, how, fuzz_take_number(&input, 2));
        jvm.damage[jvm.damage_count].address = list->items[index];
        jvm.damage[jvm.damage_count].value = value;
    }
}

/* A byte that picks the dump's options, then the damage. */
FUZZ_TARGET(jvm)
{
    prepare();
    uint64_t flags = fuzz_take_number(&input, 1);
    damage(input);
    dump(flags);
}

/* Lines for the REPL, and after a NUL the damage. */
FUZZ_TARGET(repl)
{
    prepare();
    AUTO_FREE char *lines = fuzz_string(input);
    AUTO_FREE char *script = alloc_printf("help quit\n%s", lines);
    damage(span_from(input, strlen(lines) + 1));
    fuzz_command(command_repl,
                 (const char *[]){"jpns", "repl", "-c", script, getenv("JPNS_FUZZ_CORE"), NULL});
}
