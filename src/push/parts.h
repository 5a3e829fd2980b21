/* A profile as Pyroscope wants it: in its own types, and cut up to fit its default limits. */
#pragma once

#include "base/text.h"
#include "model/profile.h"

struct profile_part {
    struct text body;   /* gzipped pprof */
    size_t plain_bytes; /* what the server's rate limit counts */
    uint64_t started_unix_ns;
};

typedef VEC(struct profile_part) profile_parts;

/* Appends the parts of one of the profile's JVMs, of which there is at least one. */
void profile_parts_add(profile_parts *parts, const struct profile *profile,
                       const struct jvm_info *jvm);
