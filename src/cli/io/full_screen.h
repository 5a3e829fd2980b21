/* The terminal on stdin and stdout, taken over whole. It is given back on any exit, or a crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum key {
    /* Any other key is its character. */
    KEY_ESCAPE = 27,
    KEY_UP = 256,
    KEY_DOWN,
    KEY_LEFT,
    KEY_RIGHT,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_UNKNOWN,
};

enum {
    KEYS_AT_ONCE = 64
};

bool full_screen_is_possible(void);
/* Each does nothing if that is the state already. */
void full_screen_enter(void);
void full_screen_leave(void);

void full_screen_size(size_t *columns, size_t *rows);
/* Replaces the screen with lines that each end in a newline. False if the terminal has gone. */
bool full_screen_show(const char *lines);

/* Reads the keys that are waiting. Gives their number, or -1 if the terminal has gone. */
int full_screen_read_keys(int keys[KEYS_AT_ONCE]);
