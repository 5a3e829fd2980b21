/* The REPL's commands. One table drives dispatch, help and completion. */
#pragma once

#include "repl/session.h"
#include "repl/syntax.h"
#include "repl/terminal.h"
#include "repl/value.h"

typedef bool command_runner(struct session *session, const struct command_line *line,
                            struct error *error);
typedef void argument_completer(struct session *session, struct completions *completions);

enum {
    ANY_WORDS = UINT8_MAX
};

struct repl_command {
    const char *name;
    const char *aliases[3];
    const char *arguments;
    uint8_t least_words, most_words;
    command_runner *run;
    argument_completer *complete; /* or NULL */
    const char *summary;
    const char *details; /* whole lines, or NULL */
};

/* Ends with a NULL name. */
extern const struct repl_command repl_commands[];

/* By name, alias or unique prefix. The error has a hint. */
const struct repl_command *find_command(const char *name, struct error *error);
bool run_command_line(struct session *session, const char *text, struct error *error);
/* `context` is the session. */
void complete_command_line(void *context, struct completions *completions);

/* threads.c */
command_runner run_threads, run_thread, run_pss, run_why, run_findings, run_refresh;
argument_completer complete_thread;
void say_selected_thread(struct session *session);
void say_findings_in_brief(struct session *session);

/* frames.c */
command_runner run_bt, run_frame, run_up, run_down, run_ps, run_pns, run_rewalk, run_locks;
void say_frame(struct session *session, size_t number);

enum stack_part {
    SHOW_HEADER = 1 << 0,
    SHOW_NUMBERS = 1 << 1,
    SHOW_NATIVE = 1 << 2, /* native frames and stubs */
    SHOW_LOCALS = 1 << 3,
};

void say_stack(struct session *session, const struct dump_thread *thread, unsigned parts);

/* frame_info.c */
command_runner run_info_frame, run_registers;

/* variables.c */
command_runner run_locals, run_print;

/* memory.c */
command_runner run_find, run_x;
/* One line of memory. `label` may be NULL. */
void say_word(struct session *session, uint64_t address, uint64_t word, const char *label);

/* listing.c */
command_runner run_list, run_directory, run_bytecode, run_disassemble;

/* heap.c */
command_runner run_heap, run_instances;
argument_completer complete_class;

/* vm_info.c */
command_runner run_flags, run_vmstructs, run_libraries;
argument_completer complete_flag, complete_type;

/* dispatch.c */
command_runner run_info, run_help, run_quit;
argument_completer complete_info, complete_command;
