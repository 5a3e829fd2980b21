#pragma once

#include <stdint.h>
#include <stdio.h>

struct size_words {
    char text[24];
};

/* "512 bytes", "1.5 MiB". */
static inline struct size_words size_in_words(uint64_t bytes)
{
    struct size_words words;
    int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
    if (unit)
        snprintf(words.text, sizeof words.text, "%.1f %ciB",
                 (double)bytes / (double)(UINT64_C(1) << 10 * unit), "KMGTPE"[unit - 1]);
    else
        snprintf(words.text, sizeof words.text, "%d byte%s", (int)bytes, bytes == 1 ? "" : "s");
    return words;
}
