/* One libFuzzer program holds every target. $JPNS_FUZZ_TARGET names the one to run. */
#pragma once

#include <stdlib.h>

#include "base/span.h"

void fuzz_register(const char *name, void (*run)(struct span input));

#define FUZZ_TARGET(name)                                                                          \
    static void fuzz_##name(struct span input);                                                    \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        fuzz_register(#name, fuzz_##name);                                                         \
    }                                                                                              \
    static void fuzz_##name(struct span input)

/* For a promise that a parser makes whatever its input. */
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : abort())

/* These take from the front of the input, and give less when it runs out. */
struct span fuzz_take(struct span *input, size_t size);
uint64_t fuzz_take_number(struct span *input, size_t size);

/* The input as a string, for the caller to free. */
char *fuzz_string(struct span input);
/* A descriptor of a file in memory that holds the input. */
int fuzz_file(struct span input);
/* Reads a string to its end, so that the sanitizer sees a bad one. Accepts NULL. */
void fuzz_touch(const char *string);

struct options;
/* Runs a command line that ends with NULL, and gives its exit status. */
int fuzz_command(int (*command)(const struct options *), const char **words);
