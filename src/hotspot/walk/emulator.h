/*
 * Generated code has no unwind tables, and at most instructions no map of its frame either. So
 * jpns runs it forward on the copied stack, following only the stack and the registers, until it
 * reaches a place where the frame's shape is known: a call, a return or a jump out of the code.
 * Every path leads to the same caller, so conditions need not be evaluated.
 */
#pragma once

#include "hotspot/vm.h"

enum {
    EMULATED_INSTRUCTION_LIMIT = 20000, /* some cryptographic stubs have thousands */
    EMULATED_STORE_LIMIT = 128,
    EMULATED_PATH_LIMIT = 24,
    EMULATED_BRANCH_BITS = 16384,
    CODE_WINDOW_SIZE = 256,
};

struct emulator {
    struct registers registers;     /* the pc is that of `instruction`, which has not run */
    struct instruction instruction; /* where it stopped */
    bool fills_return_slot;         /* the code stores its own return address, through fp */

    const struct vm *vm;
    const struct snapshot *snapshot;
    uint64_t code_begin, code_end;
    unsigned budget;
    unsigned patience, calm; /* instructions since sp last changed */
    uint64_t last_sp;
    size_t store_count;
    struct emulated_store {
        uint64_t address;
        uint64_t value;
        bool known;
    } stores[EMULATED_STORE_LIMIT];
    size_t path_count;
    struct emulated_path {
        struct registers registers;
        size_t store_count;
    } paths[EMULATED_PATH_LIMIT];
    uint64_t branches_seen[EMULATED_BRANCH_BITS / 64];
    uint64_t window_address;
    size_t window_size;
    uint8_t window[CODE_WINDOW_SIZE + INSTRUCTION_SIZE_LIMIT];
};

/* Jumps within the code are followed. `patience` instructions that leave sp be count as a loop. */
void emulator_start(struct emulator *emulator, const struct vm *vm, const struct snapshot *snapshot,
                    const struct registers *registers, uint64_t code_begin, uint64_t code_end,
                    unsigned patience);

/* Runs up to the next instruction that is neither plain nor a jump within the code. */
enum flow emulator_run(struct emulator *emulator);

/* Goes past a call or a leave, or else takes a branch not yet tried. False if none is left. */
bool emulator_resume(struct emulator *emulator, enum flow stop);

/* A stack word as the emulated code sees it. */
bool emulator_word(const struct emulator *emulator, uint64_t address, uint64_t *word);
/* Whether the real thread has yet to write this word. */
bool emulator_stored(const struct emulator *emulator, uint64_t address);
