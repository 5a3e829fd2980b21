/* Addresses as the user writes them, and as the REPL explains them. */
#pragma once

#include "repl/session.h"
#include "repl/terminal.h"

bool evaluate_address(struct session *session, const char *word, uint64_t *address,
                      struct error *error);
/* $pc, $sp, $fp and the CPU's own names, without the dollar. */
bool register_value(struct session *session, const char *name, uint64_t *value,
                    struct error *error);
void complete_address(struct session *session, struct completions *completions);

/* The thread whose stack, as the snapshot copied it, has a word at this address; or NULL. */
const struct dump_thread *thread_whose_copy_holds(const struct session *session, uint64_t address);

struct frame_registers {
    struct registers registers;
    size_t frame; /* the number of the innermost frame that they belong to */
    bool at_rest; /* the thread was not stopped, so most are unknown */
};

/*
 * Whole sets exist only for the innermost frame, and for one that a signal interrupted. This gives
 * the selected frame's, or else its nearest callee's.
 */
bool nearest_registers(struct session *session, struct frame_registers *found, struct error *error);

/* Like text_add_meaning, but with a stack's frame and an object's value. */
void add_explanation(struct text *text, struct session *session,
                     const struct address_meaning *meaning);
/* Adds two spaces and what the word points to, if that is anything known. */
void add_annotation(struct text *text, struct session *session, uint64_t word);
