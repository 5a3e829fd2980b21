/* What a core's notes say: threads, mapped files and the last signal. Works on bytes alone. */
#pragma once

#include "arch/cpu.h"
#include "base/arena.h"
#include "base/span.h"
#include "base/vec.h"
#include "target/core/summary.h"

struct core_thread {
    pid_t tid;
    struct registers registers;
};

struct file_range {
    uint64_t start, end;
    uint64_t file_offset;
    const char *path;
    bool deleted;
};

/* A zeroed one is empty. */
struct core_notes {
    pid_t pid;
    uint64_t vdso;      /* or 0 */
    uint64_t page_size; /* or 0 */
    struct core_summary summary;
    VEC(struct core_thread) threads;
    VEC(struct file_range) files;
    struct arena arena;
};

/* Adds what one note segment holds. Gives false if some of it was malformed and left out. */
bool core_notes_parse(struct core_notes *notes, const struct cpu *cpu, struct span bytes);
/* Orders threads by tid and files by address, and drops repeated threads and overlapping files. */
void core_notes_sort(struct core_notes *notes);
void core_notes_free(struct core_notes *notes);
