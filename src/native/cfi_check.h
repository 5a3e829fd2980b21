/*
 * libdw makes room for any register that an entry names, and copies that room for each state that
 * is remembered, so six bytes can make it fill gigabytes. Entries pass through here first.
 */
#pragma once

#include "base/span.h"

struct cfi_section {
    struct span bytes;
    bool is_eh_frame;
};

bool cfi_entry_is_modest(struct cfi_section section, uint64_t offset);
bool cfi_section_is_modest(struct cfi_section section);
