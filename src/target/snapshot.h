/* One thread at one instant. Everything after capture works on this copy. */
#pragma once

#include <sys/types.h>

#include "arch/cpu.h"
#include "base/bytes.h"
#include "base/memory_copy.h"

enum capture_method {
    CAPTURE_FAILED,  /* no registers; `failure` says why. It may have the stack from a saved sp. */
    CAPTURE_RESTING, /* read while blocked in the kernel: only pc and sp are known */
    CAPTURE_STOPPED, /* read in a ptrace stop */
    CAPTURE_SAMPLED, /* copied by perf events */
    CAPTURE_CORE,
};

enum {
    WATCHED_WORDS = 2
};

/* Buffers are kept between captures into the same snapshot. A zeroed snapshot is empty. */
struct snapshot {
    pid_t tid;
    enum capture_method method;
    bool exited;       /* the thread is gone, and so has no stack to miss */
    char failure[120]; /* for CAPTURE_FAILED */
    struct registers registers;
    struct system_call call; /* for CAPTURE_RESTING */

    /* From the red zone below sp to the stack's base, or as far as could be read. */
    uint64_t stack_address;
    uint8_t *stack;
    size_t stack_size;
    size_t stack_capacity;

    /* When sp was on another stack (sigaltstack): the thread's own stack, as the request gave it.
     */
    uint64_t home_stack_address;
    uint8_t *home_stack;
    size_t home_stack_size;

    /* The request's record, copied at the same instant. Empty if none was asked for or readable. */
    uint8_t *record;
    size_t record_size;
    size_t record_capacity;

    /* The request's watched words, copied at the same instant. An address of 0 marks none. */
    struct {
        uint64_t address, value;
    } watched[WATCHED_WORDS];

    /* Frames that lie outside the stack, as the request's `copy_more` found them. */
    struct memory_copy more;

    bool cpu_known;
    uint64_t cpu_ns;
    uint64_t run_count; /* rises whenever the thread is scheduled; 0 if unknown */
    uint64_t pause_ns;  /* how long the thread was held */
};

/* Both set the size and give the buffer to fill. */
uint8_t *snapshot_resize_stack(struct snapshot *snapshot, size_t size);
uint8_t *snapshot_resize_record(struct snapshot *snapshot, size_t size);
void snapshot_free(struct snapshot *snapshot);

/* The copied bytes at `address`, or NULL unless all `size` of them were copied. */
static inline const uint8_t *snapshot_bytes(const struct snapshot *snapshot, uint64_t address,
                                            size_t size)
{
    uint64_t offset = address - snapshot->stack_address;
    if (offset < snapshot->stack_size && size <= snapshot->stack_size - offset)
        return snapshot->stack + offset;
    offset = address - snapshot->home_stack_address;
    if (offset < snapshot->home_stack_size && size <= snapshot->home_stack_size - offset)
        return snapshot->home_stack + offset;
    return NULL;
}

static inline bool snapshot_word(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
    const uint8_t *bytes = snapshot_bytes(snapshot, address, sizeof *word);
    if (bytes)
        *word = load_u64(bytes);
    return bytes != NULL;
}

/* A part of a watched word. False if the word was not watched. */
bool snapshot_watched(const struct snapshot *snapshot, uint64_t address, void *value, size_t size);

/* Where an unwinder stands. Each step moves it from a frame to that frame's caller. */
struct cursor {
    struct registers registers;
    /* The pc is the next instruction to run (top frame, or below a signal), not a return address.
     */
    bool interrupted;
};
