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

struct terminal_client {
    void *context;
    /* Asked before each line, and again when jpns resumes after Ctrl-Z. */
    const char *(*prompt)(void *context);
    void (*complete)(void *context, struct completions *completions);
    bool bold_prompt;
};

void terminal_open(const struct terminal_client *client);
void terminal_close(void);
/* Replaces `line`. False at Ctrl-D. Ctrl-C starts the line afresh. */
bool terminal_read_line(struct text *line);
/* Whether Ctrl-C was pressed since the last line was read. */
bool terminal_interrupted(void);
