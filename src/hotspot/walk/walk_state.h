/* Where a walk through generated code stands, and the frames that it has found. */
#pragma once

#include "hotspot/code/code_cache.h"
#include "hotspot/frame.h"

/* Where a thread left Java code for the VM or for native code. `sp` is 0 if it did not. */
struct anchor {
    uint64_t sp, fp, pc;
};

struct java_walk {
    struct vm *vm;
    const struct cpu *cpu;
    const struct snapshot *snapshot;
    uint64_t java_thread; /* 0 if unknown */
    struct cursor cursor;
    frame_list *frames;
    struct anchor anchor; /* the nearest Java frames above the cursor, if they are anchored */
    uint8_t next_flags;   /* for the next frame that is added */
};

static inline uint64_t walk_sp(const struct java_walk *walk)
{
    return walk->cursor.registers.value[walk->cpu->sp];
}

/* Adds a frame at the cursor, for the caller to finish. */
static inline struct frame *walk_add_frame(struct java_walk *walk, enum frame_kind kind)
{
    const struct registers *registers = &walk->cursor.registers;
    struct frame *frame = VEC_ADD(walk->frames);
    *frame = (struct frame){
        .pc = registers->pc,
        .sp = walk_sp(walk),
        .fp = register_known(registers, walk->cpu->fp) ? registers->value[walk->cpu->fp] : 0,
        .kind = (uint8_t)kind,
        .flags = (uint8_t)(walk->next_flags | (walk->cursor.interrupted ? FRAME_INTERRUPTED : 0)),
    };
    walk->next_flags = 0;
    return frame;
}

/* Java code saves no register for its caller but fp. */
static inline void walk_return_to(struct java_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
    struct registers *registers = &walk->cursor.registers;
    registers->pc = pc & walk->cpu->address_mask;
    registers->known = 0;
    register_set(registers, walk->cpu->sp, sp);
    register_set(registers, walk->cpu->fp, fp);
    walk->cursor.interrupted = false;
}
