/* Cheap random numbers, for jitter. Any value seeds the state. */
#pragma once

#include "base/hash.h"

static inline uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high)
{
    *state += 0xa0761d6478bd642f;
    return low + hash_mix(hash_mix(0, *state), *state) % (high - low + 1);
}
