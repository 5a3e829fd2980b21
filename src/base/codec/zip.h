/* Reads single files out of zip and jar archives, which are untrusted. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Replaces `content`. False if the entry is absent, damaged or larger than `limit`. */
bool zip_read_entry(int archive, const char *name, size_t limit, struct text *content);
