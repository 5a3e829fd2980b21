/* A physical frame: a plain value without strings. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

enum frame_kind {
    FRAME_NATIVE,
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_STUB,
};

enum frame_flag {
    FRAME_INTERRUPTED = 1 << 0, /* the pc is the next instruction, not a return address */
    FRAME_APPROXIMATE = 1 << 1, /* the frame or its position is inferred */
    FRAME_DEOPTIMISED = 1 << 2, /* the pc is the original one, not the handler's */
    FRAME_UNFINISHED = 1 << 3,  /* being built or torn down: its slots hold nothing reliable */
    FRAME_AFTER_GAP = 1 << 4,   /* frames are missing between the previous one and this */
    FRAME_SIGNAL = 1 << 5,      /* a signal trampoline: sp leads to the saved context */
    FRAME_IN_HEAP = 1 << 6,     /* frozen in a stack chunk: sp and fp are heap addresses */
    FRAME_CARRIER = 1 << 7,     /* the first frame below a continuation */
};

struct frame {
    uint64_t pc;
    uint64_t sp; /* unextended, for compiled frames */
    uint64_t fp; /* the frame pointer register, whatever it holds; 0 if unknown */
    union {
        struct module *module;       /* FRAME_NATIVE; NULL if no file holds the pc */
        const struct method *method; /* FRAME_INTERPRETED */
        const struct blob *blob;     /* FRAME_COMPILED and FRAME_STUB */
    };
    int32_t bci;         /* FRAME_INTERPRETED */
    uint8_t kind;        /* enum frame_kind */
    uint8_t flags;       /* enum frame_flag */
    uint16_t chunk_oops; /* with FRAME_IN_HEAP: see stack_oops.h */
};

typedef VEC(struct frame) frame_list;

enum walk_end {
    WALK_COMPLETE,
    WALK_NOT_CAPTURED,
    WALK_STACK_NOT_COPIED,
    WALK_UNKNOWN_PC,
    WALK_NO_UNWIND_DATA,
    WALK_UNKNOWN_REGISTER,
    WALK_BAD_INTERPRETER_FRAME,
    WALK_BAD_COMPILED_FRAME,
    WALK_BAD_STUB_FRAME,
    WALK_DEOPTIMISING,
    WALK_CONTINUATION,
    WALK_CONTINUATION_CHANGED,
    WALK_THAWING,
    WALK_CODE_REPLACED,
    WALK_NO_PROGRESS,
    WALK_TOO_DEEP,
    WALK_END_COUNT
};
