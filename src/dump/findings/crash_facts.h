/* A crash as crash.c works it out and crash_words.c tells it. */
#pragma once

#include "dump/crash_record.h"
#include "dump/dump.h"
#include "target/core/core.h"

struct crash {
    const struct core_summary *core;
    struct dump_thread *thread;
    enum record_status record_status;
    struct crash_record record;

    struct signal_info signal; /* the first one, which a handler may have turned into another */
    bool signal_detailed;      /* more than its number is known */
    bool handled; /* a handler ran, so `signal` is not the one that ended the process */
    bool stack_overflow;
    /* The frame that the signal interrupted; the thread's frame_count if the walk missed it. */
    size_t frame;
};

/* Sets the finding's lines. */
void crash_put_in_words(struct dump *dump, const struct crash *crash, struct finding *finding);
