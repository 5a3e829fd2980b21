/* Line editing, history, completion and Ctrl-C. There is one terminal, as there is one readline. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "base/vec.h"

/* Collects the ways to go on with a line. */
struct completions {
    const char *line;   /* up to the cursor */
    const char *prefix; /* the end of `line` that the candidates are for */
    bool open_ended;    /* add no space after a lone match */
    VEC(char *) lines;  /* each is `line`, completed */
};

/* Keeps the candidate if it starts with `prefix`. */
void completions_offer(struct completions *completions, const char *candidate);

typedef void completer(void *context, struct completions *completions);

void terminal_open(completer *complete, void *context);
void terminal_close(void);
/* Replaces `line`. False at Ctrl-D. Ctrl-C starts the line afresh. */
bool terminal_read_line(const char *prompt, bool bold, struct text *line);
/* Whether Ctrl-C was pressed since the last line was read. */
bool terminal_interrupted(void);
