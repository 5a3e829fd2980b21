#include "dump/findings/crash.h"

#include <string.h>

#include "dump/findings/finder.h"

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; name && *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool only_ends_the_process(const struct location *location)
{
    static const char *const runtimes[] = {"libc.so",   "libc-",    "libpthread", "ld-musl",
                                           "libstdc++", "libgcc_s", NULL};
    static const char *const reporters[] = {
        "os::abort", "os::die",      "VMError::",     "report_vm_",
        "vm_abort",  "report_fatal", "report_should", NULL};
    return location->library && (starts_with_any(basename(location->library), runtimes) ||
                                 (location->in_vm && starts_with_any(location->symbol, reporters)));
}

/* The first frame worth naming. */
static size_t culprit(const struct crash *crash, const struct dump_thread *thread)
{
    if (!crash->internal_error && !crash->signal.raised_itself)
        return crash->frame;
    size_t index = crash->frame;
    /* A report can be deep in other functions when the core is written. */
    for (size_t i = index; i < thread->frame_count && crash->internal_error; i++)
        if (physical_location(thread, i)->in_vm &&
            only_ends_the_process(physical_location(thread, i)))
            index = i;
    while (index < thread->frame_count && only_ends_the_process(physical_location(thread, index)))
        index++;
    return index < thread->frame_count ? index : crash->frame;
}

/* Names the culprit, then each place where the stack enters another library, down to Java code. */
void find_crash(struct search *search)
{
    const struct crash *crash = search->dump->crash;
    if (!crash)
        return;
    const struct dump_thread *thread = &search->dump->threads.items[crash->thread];
    struct finding *finding = add_finding(search->dump, FINDING_CRASH, &crash->thread, 1);
    finding->is_problem = true;
    const struct location *named = NULL;
    for (size_t i = culprit(crash, thread); i < thread->frame_count; i++) {
        const struct location *location = physical_location(thread, i);
        if (named && !is_java(location) &&
            (!location->library || location->library == named->library ||
             only_ends_the_process(location)))
            continue;
        named = location;
        bool is_source = is_java(named) && !named->native_method;
        if (is_source || finding->crash.frame_count <= (size_t)CRASH_CALLER_LIMIT + is_java(named))
            finding->crash.frames[finding->crash.frame_count++] = i;
        else
            finding->crash.left_out++;
        if (is_source)
            break;
    }
}
