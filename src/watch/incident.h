/* Something that went wrong, and its evidence. */
#pragma once

#include "base/clock.h"
#include "base/text.h"
#include "model/dump.h"
#include "watch/ring.h"

/* A finding's kind has the same number here. */
enum incident_kind {
#define DECLARE(KIND, name) INCIDENT_##KIND,
    FINDING_KINDS(DECLARE)
#undef DECLARE
    INCIDENT_PAUSE,
    INCIDENT_CPU,
    INCIDENT_HEAP,
    INCIDENT_SIGNAL,
    INCIDENT_DEATH,
    INCIDENT_KIND_COUNT
};

const char *incident_kind_name(enum incident_kind kind);

/* How a JVM ended. */
struct death {
    bool status_known;
    int status;             /* as wait gives it */
    bool replaced_program;  /* its process lives on */
    bool short_of_memory;   /* the kernel killed some process for memory at that time */
    struct text error_file; /* HotSpot's hs_err file; empty if there is none */
};

struct incident {
    enum incident_kind kind;
    uint64_t unix_ns;
    const char *summary; /* one line, raw */
    const struct ring *ring;
    const struct dump *dump;
    bool is_finding; /* of the dump, which then needs no introduction */
    /* Where the JVM could be read no more, the dump is of earlier readings. */
    bool is_from_earlier;
    uint64_t vitals_unix_ns;
    const struct death *death; /* or NULL */
};

/* The files that an incident can have. The last one marks a folder as jpns's own. */
enum {
    INCIDENT_FILE_COUNT = 4
};
extern const char *const incident_files[INCIDENT_FILE_COUNT];

/* Writes them into an empty folder, and syncs them. A failure leaves its cause in errno. */
bool incident_write_files(const struct incident *incident, int folder);
/* Whether incident_write_files has filled this folder. */
bool holds_an_incident(int folder);

/* 2026-03-14T09:30:00.250Z, or with `compact` 20260314T093000.250Z */
void text_add_utc(struct text *text, uint64_t unix_ns, bool compact);
