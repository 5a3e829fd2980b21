#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/options/parse.h"

static struct fuzz_target {
    const char *name;
    void (*run)(struct span input);
} targets[32], *chosen;
static size_t target_count;

void fuzz_register(const char *name, void (*run)(struct span input))
{
    FUZZ_CHECK(target_count < COUNT_OF(targets));
    targets[target_count++] = (struct fuzz_target){name, run};
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Lists the targets unless one is named. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    unsetenv("DEBUGINFOD_URLS");
    const char *name = getenv("JPNS_FUZZ_TARGET");
    for (size_t i = 0; i < target_count; i++) {
        if (!name)
            puts(targets[i].name);
        else if (strcmp(name, targets[i].name) == 0)
            chosen = &targets[i];
    }
    if (name && !chosen)
        fprintf(stderr, "there is no fuzz target named %s\n", name);
    if (!chosen)
        exit(name != NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    chosen->run((struct span){bytes, size});
    return 0;
}

struct span fuzz_take(struct span *input, size_t size)
{
    struct span taken = span_part(*input, 0, size < input->size ? size : input->size);
    *input = span_from(*input, taken.size);
    return taken;
}

uint64_t fuzz_take_number(struct span *input, size_t size)
{
    uint64_t number = 0;
    struct span taken = fuzz_take(input, size);
    span_copy(taken, 0, &number, taken.size);
    return number;
}

char *fuzz_string(struct span input)
{
    char *string = alloc_zeroed(input.size + 1, 1);
    span_copy(input, 0, string, input.size);
    return string;
}

int fuzz_file(struct span input)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    FUZZ_CHECK(file >= 0 && pwrite(file, input.bytes, input.size, 0) == (ssize_t)input.size);
    return file;
}

void fuzz_touch(const char *string)
{
    volatile size_t length = string ? strlen(string) : 0;
    (void)length;
}

int fuzz_command(int (*command)(const struct options *), const char **words)
{
    int count = 0;
    while (words[count])
        count++;
    struct options options;
    struct error error;
    FUZZ_CHECK(options_parse(&options, count, (char **)words, NULL, &error));
    int status = command(&options);
    options_free(&options);
    return status;
}
