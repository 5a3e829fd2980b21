/* POST through libcurl, which is loaded on demand. There is one client, for one thread. */
#pragma once

#include "push/destination.h"

enum http_outcome {
    HTTP_ANSWERED,
    HTTP_BROKEN,   /* no answer came, though one may come next time */
    HTTP_HOPELESS, /* the same, but for a lasting cause such as a bad certificate */
    HTTP_ABORTED,
};

struct http_answer {
    enum http_outcome outcome;
    int code;               /* the status, or else libcurl's error */
    uint64_t retry_after_s; /* or 0 */
    struct text text;       /* the start of the body, or else the cause; it may repeat secrets */
};

/* Comes first. It opens nothing, so a fork may follow. */
bool http_load(struct error *error);

/* The client lasts until the program ends. It follows no redirect, and verifies TLS. */
bool http_open(const struct destination *destination, struct error *error);

/* Gives up once `abort` is readable, and cannot be used again after that. */
void http_post(const char *url, const struct text *body, int abort, struct http_answer *answer);
