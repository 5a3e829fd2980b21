/* Core files, whole and by their notes. */
#include "fuzz.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "elf/file.h"
#include "target/core/core.h"
#include "target/core/notes.h"

enum {
    VISIT_LIMIT = 16
};

FUZZ_TARGET(core_notes)
{
    struct core_notes notes = {0};
    core_notes_parse(&notes, input.size % 2 ? &cpu_aarch64 : &cpu_x86_64, input);
    core_notes_sort(&notes);
    fuzz_touch(notes.summary.arguments);
    uint64_t end = 0;
    VEC_EACH(&notes.files, file) {
        FUZZ_CHECK(file->start >= end && file->end > file->start);
        end = file->end;
        fuzz_touch(file->path);
    }
    core_notes_free(&notes);

    AUTO_ELF struct elf_file *head = elf_head_copy(input.bytes, input.size);
    AUTO_FREE char *id = head ? build_id_text(elf_file_build_id(head)) : NULL;
    fuzz_touch(id);
}

static void visit(struct target *target)
{
    struct error error;
    target_thread_list threads = {0};
    target->operations->list_threads(target, &threads, &error);
    struct snapshot snapshot = {0};
    for (size_t i = 0; i < threads.count && i < VISIT_LIMIT; i++)
        target->operations->capture(target, &(struct capture_request){.tid = threads.items[i].tid},
                                    &snapshot, 1);
    for (size_t i = 0; i < target->mappings.count && i < VISIT_LIMIT; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        char bytes[64];
        target_read(target, mapping->start, bytes, sizeof bytes);
        target_read_cached(target, mapping->end - sizeof bytes / 2, bytes, sizeof bytes);
    }
    snapshot_free(&snapshot);
    VEC_FREE(&threads);
}

FUZZ_TARGET(core)
{
    AUTO_CLOSE int file = fuzz_file(input);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct error error;
    struct target *target = core_open(path, &(struct core_options){0}, &error);
    if (target)
        visit(target);
    else
        FUZZ_CHECK(error.code && error.message[0]);
    target_close(target);
}
