/* Every file here registers its cmocka group with UNIT_GROUP; one program runs them all. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka has a fail() of its own, which would hide the project's. Use assertions instead. */
#undef fail

void unit_register(const char *name, const struct CMUnitTest *tests, size_t count);

#define UNIT_GROUP(name, ...)                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};                                    \
        unit_register(#name, tests, sizeof tests / sizeof tests[0]);                               \
    }

/* A seeded generator for property tests (splitmix64). */
static inline uint64_t unit_random(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}
