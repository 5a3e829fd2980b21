/* Allocation that ends the program when memory runs out. Bound sizes from the target first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define OUT_OF_MEMORY "out of memory: look at `ulimit -v` and `ulimit -d`"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* For a short run, of which page faults would take a sixth. Freed memory is kept from then on. */
void prefer_huge_pages(void);

void *alloc_bytes(size_t size) __attribute__((malloc, returns_nonnull));
void *alloc_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *alloc_resized(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *string) __attribute__((malloc, returns_nonnull));
char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Whether this much could be allocated now: for work by a library that would abort without. */
bool memory_has_room(size_t size);

#define NEW(type) ((type *)alloc_zeroed(1, sizeof(type)))
