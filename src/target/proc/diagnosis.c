#include "target/proc/diagnosis.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "elf/file.h"
#include "target/proc/jvm_search.h"

enum {
    NAMED_JVM_LIMIT = 8,
    SEARCHED_FILE_LIMIT = 64,
};

static struct runtime_marks marks_of(const struct target *target)
{
    struct runtime_marks marks = {0};
    for (size_t i = 0; i < target->mappings.count; i++)
        runtime_marks_add(&marks, &target->mappings.items[i]);
    return marks;
}

bool is_openj9(const struct target *target)
{
    return marks_of(target).openj9;
}

/* Even a stripped native image keeps its heap in a section of its own. */
static bool is_native_image(struct target *target)
{
    int searched = 0;
    VEC_EACH(&target->mappings, mapping) {
        if (!mapping->executable || mapping->path[0] != '/' || ++searched > SEARCHED_FILE_LIMIT)
            continue;
        struct error ignored;
        AUTO_CLOSE int file = target->operations->open_mapped_file(target, mapping, &ignored);
        AUTO_ELF struct elf_file *image = file >= 0 ? elf_file_open(file) : NULL;
        if (elf_section_stored(image, ".svm_heap").bytes)
            return true;
    }
    return false;
}

static void add_subject(struct text *text, struct target *target)
{
    text_printf(text, "%sprocess %d", target->live ? "" : "the core's ", target->pid);
    char name[64];
    if (target->operations->thread_name &&
        target->operations->thread_name(target, target->pid, name, sizeof name))
        text_printf(text, " (%s)", name);
}

static bool add_descendants(struct text *text, const struct target *target)
{
    pid_list jvms = {0};
    if (target->live)
        find_descendant_jvms(target->pid, &jvms);
    size_t count = jvms.count;
    if (count == 1) {
        text_printf(text, " is not a JVM, but it started one: run jpns on process %d",
                    jvms.items[0]);
    } else if (count > 1) {
        text_printf(text, " is not a JVM, but it started %zu: run jpns on one of", count);
        for (size_t i = 0; i < count && i < NAMED_JVM_LIMIT; i++)
            text_printf(text, "%s %d", i ? "," : "", jvms.items[i]);
        text_add(text, count > NAMED_JVM_LIMIT ? ", ..." : "");
    }
    VEC_FREE(&jvms);
    return count > 0;
}

void explain_not_hotspot(struct target *target, struct error *error)
{
    AUTO_TEXT struct text text = {0};
    add_subject(&text, target);
    struct runtime_marks marks = marks_of(target);
    if (marks.openj9)
        text_add(&text, " is an OpenJ9 JVM, and jpns reads only HotSpot: use OpenJ9's own jcmd "
                        "or, for a core, jdmpview");
    else if (is_native_image(target))
        text_add(&text, " is a GraalVM native image, which has no HotSpot in it: use a native "
                        "tool such as gdb or eu-stack");
    else if (marks.libjvm)
        text_add(&text, " has a libjvm.so that is not HotSpot's, and jpns reads only HotSpot");
    else if (add_descendants(&text, target))
        ;
    else if (marks.launcher)
        text_printf(&text, " is a Java launcher that has not loaded its JVM yet%s",
                    target->live ? ": try again in a moment" : "");
    else
        text_printf(&text, " is not a JVM: it has no libjvm.so loaded%s",
                    target->live ? "; run jpns without arguments to list the JVMs in sight" : "");
    fail(error, ERROR_NOT_HOTSPOT, "%s", text_string(&text));
}

void explain_32_bit(struct target *target, struct error *error)
{
    AUTO_TEXT struct text text = {0};
    add_subject(&text, target);
    if (marks_of(target).libjvm)
        text_add(&text, " is a 32-bit JVM, and jpns reads only 64-bit ones: use that JDK's jstack");
    else if (!add_descendants(&text, target))
        text_add(&text, " is a 32-bit program, and jpns reads only 64-bit JVMs");
    fail(error, ERROR_NOT_HOTSPOT, "%s", text_string(&text));
}

void explain_no_memory(pid_t pid, const struct procfs_stat *stat, struct error *error)
{
    if (stat->kernel_thread)
        fail(error, ERROR_NOT_HOTSPOT, "process %d (%s) is a kernel thread, not a JVM", pid,
             stat->name);
    else if (stat->state != 'Z')
        fail(error, ERROR_ENDED, "process %d (%s) is exiting, and its stacks are gone", pid,
             stat->name);
    else
        fail(error, ERROR_ENDED,
             "process %d (%s) is a zombie: it has exited, its stacks are gone, and its parent, "
             "process %d, has not yet collected its status",
             pid, stat->name, stat->parent);
}
