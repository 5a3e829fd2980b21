/* Numbers in the kernel's small text files. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "model/vitals.h"

/* The one that follows the first `key`. Unknown where a word such as "max" stands instead. */
static inline struct figure number_after(const char *text, const char *key)
{
    const char *start = strstr(text, key);
    if (!start)
        return (struct figure){0};
    start += strlen(key);
    start += strspn(start, " \t");
    return figure_if(*start >= '0' && *start <= '9', strtoull(start, NULL, 10));
}
