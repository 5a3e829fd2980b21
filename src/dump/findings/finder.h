/* A finder is a function from the model to findings. It reads no JVM, and it never waits. */
#pragma once

#include "model/wait_graph.h"

/* What a finder wants to have seen before it decides. It is then called again. */
struct second_look {
    bool wanted;
    uint64_t pause_ns; /* to let pass first */
    VEC(size_t) threads;
    bool at_safepoint, at_gc_lockout;
};

struct search {
    struct dump *dump;
    struct wait_graph graph;
    unsigned looks; /* how many this finder has had */
    struct second_look look;
};

#define DECLARE(KIND, name) void find_##name(struct search *search);
FINDING_KINDS(DECLARE)
#undef DECLARE

/* Asks for a second look, and says so, while a safepoint that was seen may yet pass. */
bool awaits_safepoint(struct search *search);

static inline void mention_thread(struct dump *dump, size_t index)
{
    dump->threads.items[index].selected = dump->threads.items[index].in_finding = true;
}

/* Copies the indexes, and mentions those threads. */
static inline struct finding *add_finding(struct dump *dump, enum finding_kind kind,
                                          const size_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mention_thread(dump, threads[i]);
    VEC_PUSH(&dump->findings,
             {.kind = kind,
              .threads = arena_copy(&dump->arena, threads, count * sizeof *threads),
              .thread_count = count});
    return &dump->findings.items[dump->findings.count - 1];
}
