#include "cli/jvm/open.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "pack/pack.h"
#include "target/core/core.h"
#include "target/live/live.h"

#define STARTUP_PATIENCE_NS (2 * NS_PER_SECOND)
#define STARTUP_POLL_NS (20 * NS_PER_MS)

struct native_options native_options_for(const struct options *options)
{
    return (struct native_options){
        .debuginfo = options->debuginfo,
        .unwinder = options->unwinder,
        .debug_dirs = options->debug_dirs.items,
        .debug_dir_count = options->debug_dirs.count,
        .prefetch = options->command == COMMAND_DUMP || options->command == COMMAND_WHY ||
                    options->command == COMMAND_PACK,
    };
}

static struct target *open_file(const struct options *options, struct error *error)
{
    struct core_options core = {.sysroot = options->sysroot, .java_home = options->java_home};
    struct core_input input;
    struct target *target = NULL;
    if (core_input_open(&input, options->core, error) && core_input_reach(&input, 1, error)) {
        if (!container_is_pack(&input))
            target = core_open_input(&input, &core, error);
        else if (options->unwinder == UNWINDER_LIBUNWIND)
            fail(error, ERROR_UNSUPPORTED,
                 "libunwind needs whole unwind tables, which are not in the pack");
        else
            target = pack_open(&input, error);
    }
    core_input_close(&input);
    return target;
}

static struct target *open_target(const struct options *options, struct error *error)
{
    if (options->core) {
        struct target *target = open_file(options, error);
        if (!target && !strchr(options->core, '/') && access(options->core, F_OK) != 0)
            fail(error, error->code, "%s; no JVM in sight runs a class or jar of that name either",
                 error->message);
        return target;
    }
    return live_open(options->pid, error);
}

struct inspection *open_inspection(const struct options *options, struct error *error)
{
    struct native_options native = native_options_for(options);
    uint64_t deadline = monotonic_ns() + STARTUP_PATIENCE_NS;
    for (;;) {
        struct target *target = open_target(options, error);
        if (!target)
            return NULL;
        if (target->packed)
            return pack_inspect(target, options->debuginfo);
        struct inspection *inspection = inspection_open(target, &native, error);
        if (inspection)
            return inspection;
        target_close(target);
        if (options->core || error->code != ERROR_STARTING || monotonic_ns() > deadline)
            return NULL;
        struct timespec pause = timespec_from_ns(STARTUP_POLL_NS);
        nanosleep(&pause, NULL);
    }
}
