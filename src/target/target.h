/* A process to inspect, live, in a core or in a pack: its memory, mappings, threads and mapped
 * files. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "target/snapshot.h"

struct mapping {
    uint64_t start, end;
    uint64_t file_offset;
    uint64_t device, inode; /* 0 in a core */
    /* As the target sees it, without " (deleted)"; "[vdso]" and the like; "" if anonymous. */
    const char *path;
    bool executable;
    bool deleted;
};

struct target_thread {
    pid_t tid; /* as jpns sees it */
    pid_t nid; /* as the process sees it; 0 if unknown */
};

typedef VEC(struct target_thread) target_thread_list;

struct capture_request {
    pid_t tid;
    /* With ptrace, if it runs. Otherwise its capture fails, but still has its record. */
    bool may_stop;
    uint64_t deadline_ns; /* monotonic: no stop is asked for or awaited later. 0 for none. */
    /* The thread's own stack, or zeros to take the mapping that holds sp. */
    uint64_t stack_low, stack_high;
    /* One more block to copy at the same instant: the VM's record of the thread. May be empty. */
    uint64_t record_address;
    size_t record_size;
    /* Where the record holds an sp while the thread is outside Java code, or 0. */
    size_t saved_sp_offset;
    /* And words elsewhere that change as the thread runs, by address; 0 for none. */
    uint64_t watched[WATCHED_WORDS];
    /*
     * Optional: fills the `more` of a live thread's snapshot while the thread still stands where it
     * was copied. It must be quick. It is called only if the record's word at `more_offset` is set.
     */
    void (*copy_more)(const struct capture_request *request, struct snapshot *snapshot);
    void *context;
    size_t more_offset;
};

struct read_request {
    uint64_t address;
    void *buffer;
    size_t size;
    bool done;
};

struct target;

struct target_operations {
    /* Gives the length of the readable prefix. */
    size_t (*read)(struct target *target, uint64_t address, void *buffer, size_t size);
    /* Optional: many reads for the price of one call. Sets each `done`. */
    void (*read_many)(struct target *target, struct read_request *requests, size_t count);
    /* Optional: reloads `mappings`. Paths given out earlier stay valid. */
    bool (*refresh_mappings)(struct target *target, struct error *error);
    /* Replaces the list's contents, in order of tid. */
    bool (*list_threads)(struct target *target, target_thread_list *threads, struct error *error);
    /* Optional: the kernel's short name for a thread. */
    bool (*thread_name)(struct target *target, pid_t tid, char *name, size_t size);
    /* Fills one snapshot for each request. A failure concerns its thread alone. */
    void (*capture)(struct target *target, const struct capture_request *requests,
                    struct snapshot *snapshots, size_t count);
    /* A descriptor for the very file that is mapped, never for a namesake; or -1. */
    int (*open_mapped_file)(struct target *target, const struct mapping *mapping,
                            struct error *error);
    /* A descriptor for a regular file at a path inside the target's root; or -1. */
    int (*open_file)(struct target *target, const char *path);
    void (*close)(struct target *target);
};

struct target {
    const struct target_operations *operations;
    const struct cpu *cpu;
    pid_t pid;
    bool live;
    bool packed; /* it holds scattered words and no whole pages, and has no threads to capture */
    /* Sorted by address. Anonymous mappings that are not executable may be left out. */
    VEC(struct mapping) mappings;
    struct page_cache *pages;
};

/* What to call a value that could not be read. */
static inline const char *target_unreadable(const struct target *target)
{
    return target->packed ? "not in the pack" : "unreadable";
}

/* Why a read of memory failed. */
static inline const char *target_lack(const struct target *target)
{
    return target->live     ? "not readable memory"
           : target->packed ? "not in the pack"
                            : "not in the core";
}

/* A failed read is an error, never zeros. This one always asks the target. */
static inline bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    return target->operations->read(target, address, buffer, size) == size;
}

void target_read_many(struct target *target, struct read_request *requests, size_t count);

/* Reads through a page cache: the bytes are no older than the last target_forget_pages. */
bool target_read_cached(struct target *target, uint64_t address, void *buffer, size_t size);
/* Reads a NUL-terminated string through the cache. Fails if it does not fit. */
bool target_read_string(struct target *target, uint64_t address, char *buffer, size_t size);
void target_forget_pages(struct target *target);
/* Makes what the cache holds of a range no older than what it gave for the address `than`. */
void target_refresh_older(struct target *target, uint64_t address, size_t size, uint64_t than);

/* The system call that the thread was blocked in, if it was. */
bool target_blocked_call(struct target *target, const struct snapshot *snapshot,
                         struct system_call *call);

/* Reads through the page cache. Gives the bytes, which last until the next call, or NULL. */
const uint8_t *memory_copy_add(struct memory_copy *copy, struct target *target, uint64_t address,
                               size_t size, unsigned label);

/* Reads the blocks of each copy again, one right after another, and says which have not changed. */
void memory_copies_compare(struct target *target, const struct memory_copy *copies, size_t count,
                           bool *unchanged);

const struct mapping *target_mapping_at(const struct target *target, uint64_t address);
/* Accepts NULL. */
void target_close(struct target *target);
