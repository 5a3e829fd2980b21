/* The server, and what it must be shown. All secrets of a push are here. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

struct destination {
    char *url;   /* of the ingest API, with no user and no query, and so fit to print */
    char *query; /* the user's own, or NULL */
    VEC(char *) headers;
    VEC(char *) secrets;
};

/*
 * Overwrites the secrets in `url`, which `ps` shows, and takes those of the environment out of it,
 * so that no child gets them. Call destination_free whether or not it succeeds.
 */
bool destination_read(struct destination *destination, char *url, struct error *error);

/* Adds what the server or the network said, without any secret that it repeats. */
void destination_add_redacted(struct text *text, const struct destination *destination,
                              const char *said);

void destination_free(struct destination *destination);
