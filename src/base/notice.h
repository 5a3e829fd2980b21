/* Warnings and other remarks to the user. All of them pass through one callback. */
#pragma once

struct notice_handler {
    /* `message` is one line, with its control characters escaped. */
    void (*call)(void *context, const char *message);
    void *context;
};

void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives the handler that it replaces. The first one prints "jpns: MESSAGE" on stderr. */
struct notice_handler notice_set_handler(struct notice_handler handler);
