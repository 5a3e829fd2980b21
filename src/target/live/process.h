/* What the files behind live.h share. */
#pragma once

#include <stdatomic.h>

#include "base/intern.h"
#include "target/live/live.h"
#include "target/proc/procfs.h"

struct address_range {
    uint64_t start, end;
};

struct live_process {
    struct target target;

    int directory; /* /proc/PID */
    int tasks;     /* /proc/PID/task */
    int root;      /* its root directory, or -1 */
    int memory;    /* /proc/PID/mem, which stays with the program that it was opened for */
    pid_t reader;  /* a thread that had that memory */
    atomic_bool memory_file_only;

    struct intern_pool paths;
    char *root_path; /* the prefix that a chroot hides from the process; "" if none */
    int range_query; /* its maps file if the kernel answers queries; or -1, and then: */
    VEC(struct address_range) ranges;
    uint64_t ranges_read_ns;

    bool nested;                /* in another PID namespace */
    int pid_namespace;          /* that namespace; or -1 */
    target_thread_list threads; /* the last listing, if nested */

    struct map polled;   /* by tid */
    clockid_t cpu_clock; /* 0 until it is needed */
    size_t spare_descriptors;
    bool descriptors_counted;

    struct sweep *sweeps;      /* those that have begun */
    atomic_size_t batch_bytes; /* of the large stacks in the batch being captured */
    struct tracer *tracer;
    bool tracer_spent;       /* it has a thread that only its end can release */
    struct snapshot scratch; /* touched beforehand, so that a stop waits for no page fault */
    struct freeze *freeze;
};

static inline struct live_process *live_process_of(struct target *target)
{
    return (struct live_process *)target;
}

/* memory.c */
size_t live_read(struct target *target, uint64_t address, void *buffer, size_t size);
void live_read_many(struct target *target, struct read_request *requests, size_t count);

/* mappings.c */
bool live_refresh_mappings(struct target *target, struct error *error);
/* Call before live_range_at, which is then quick and safe in any thread. */
void live_prepare_ranges(struct live_process *process);
bool live_range_at(const struct live_process *process, uint64_t address,
                   struct address_range *range);

/* files.c */
int live_open_mapped_file(struct target *target, const struct mapping *mapping,
                          struct error *error);
int live_open_file(struct target *target, const char *path);

/* threads.c */
bool live_list_threads(struct target *target, target_thread_list *threads, struct error *error);
bool live_thread_name(struct target *target, pid_t tid, char *name, size_t size);

/* copy.c: the stack at the snapshot's sp, and the record. */
size_t live_stack_size(const struct live_process *process, const struct capture_request *request,
                       const struct registers *registers);
void live_copy_thread(struct live_process *process, const struct capture_request *request,
                      struct snapshot *snapshot);
void live_copy_record(struct live_process *process, const struct capture_request *request,
                      struct snapshot *snapshot);
bool live_has_more(const struct capture_request *request, const struct snapshot *snapshot);

/* Together these bound the memory of a batch, however many deep stacks it has. */
void live_shed_stack(struct snapshot *snapshot);
void live_count_stack(struct live_process *process, const struct snapshot *snapshot);

/* resting.c */
enum resting_outcome {
    RESTING_SETTLED, /* copied, or gone, or failed for good */
    RESTING_HALTED,  /* copied, but outside a system call, where more registers matter */
    RESTING_RUNS,
};
enum resting_outcome live_capture_resting(struct live_process *process,
                                          const struct capture_request *request,
                                          struct snapshot *snapshot);
void live_capture_failed(struct snapshot *snapshot, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void live_capture_gone(struct snapshot *snapshot);

/* stopping.c: takes up the requests whose outcome is not RESTING_SETTLED. */
struct capture_batch {
    struct live_process *process;
    const struct capture_request *requests;
    struct snapshot *snapshots;
    enum resting_outcome *outcomes;
    size_t count;
};
void live_capture_stopping(const struct capture_batch *batch);

/* capture.c */
void live_capture(struct target *target, const struct capture_request *requests,
                  struct snapshot *snapshots, size_t count);

/* freeze.c: NULL unless a freeze holds that thread. */
const struct registers *live_frozen_registers(const struct live_process *process, pid_t tid);

/* poll.c: the open files of a polled thread, or NULL. */
struct thread_probe *live_polled_probe(const struct live_process *process, pid_t tid);
/* Where a poll has just found a thread in a system call, and its progress before that. */
struct polled_rest {
    uint64_t sp, pc;
    uint64_t cpu_ns, run_count;
};
/* Gives each such finding once. */
bool live_take_polled_rest(const struct live_process *process, pid_t tid, struct polled_rest *rest);
void live_end_all_polls(struct live_process *process);
