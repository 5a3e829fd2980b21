#include "../unit.h"

#include "stack/code_reuse.h"

enum {
    COUNTER = 0x1000,
};

/* A JVM of which only the safepoint counter can be read, and a sampler that drains its rings. */
struct sampler {
    struct target target;
    struct vm vm;
    struct inspection inspection;
    struct code_moment last_drain;
    uint32_t counter;
};

static size_t read_counter(struct target *target, uint64_t address, void *buffer, size_t size)
{
    const struct sampler *sampler = (struct sampler *)target;
    if (address != COUNTER || size != sizeof sampler->counter)
        return 0;
    memcpy(buffer, &sampler->counter, size);
    return size;
}

static bool find_counter(void *context, const char *name, uint64_t *address)
{
    (void)context;
    *address = COUNTER;
    return strcmp(name, SYMBOL_SAFEPOINT_COUNTER) == 0;
}

/* Gives whether the methods that earlier batches named are read again for this one. */
static bool drain(struct sampler *sampler, bool safepoint, int advances)
{
    uint64_t epoch = sampler->vm.metadata_epoch;
    struct code_moment before = code_reuse_mark_drain(&sampler->last_drain, &sampler->inspection);
    sampler->counter += safepoint ? 2 : 0;
    while (advances-- > 0)
        code_reuse_advance(&before, &sampler->inspection);
    return sampler->vm.metadata_epoch != epoch;
}

static void methods_of_samples_from_before_a_safepoint_are_read_again(void **state)
{
    (void)state;
    static const struct target_operations operations = {.read = read_counter};
    struct sampler sampler = {.target = {.operations = &operations, .live = true}};
    sampler.vm = (struct vm){.target = &sampler.target, .symbols.find_symbol = find_counter};
    sampler.inspection = (struct inspection){.target = &sampler.target, .vm = &sampler.vm};
    for (int i = 0; i < 10; i++)
        drain(&sampler, false, 1);
    for (int advances = 1; advances <= 3; advances++) {
        assert_false(drain(&sampler, false, advances));
        assert_true(drain(&sampler, true, advances));
        /* This batch has the samples from between the last drain and the safepoint. */
        assert_true(drain(&sampler, false, advances));
        assert_true(drain(&sampler, false, advances));
    }
    map_free(&sampler.vm.symbol_addresses);
    intern_free(&sampler.vm.strings);
    arena_free(&sampler.vm.arena);
}

UNIT_GROUP(code_reuse, cmocka_unit_test(methods_of_samples_from_before_a_safepoint_are_read_again))
