#include "../unit.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/os/job.h"

enum {
    PIECES = 500,
    ROUNDS = 200,
};

static void count_run(void *context, size_t piece)
{
    atomic_int *runs = context;
    runs[piece]++;
}

static void each_piece_runs_once_whoever_takes_it(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        atomic_int runs[3][PIECES] = {0};
        struct job jobs[COUNT_OF(runs)];
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            jobs[i] = (struct job){.run = count_run, .context = runs[i], .pieces = PIECES};
        job_offer(&jobs[0]);
        job_offer(&jobs[1]);
        job_offer(&jobs[1]);
        for (size_t i = COUNT_OF(jobs); i-- > 0;) {
            job_finish(&jobs[i]);
            job_finish(&jobs[i]);
            for (size_t piece = 0; piece < PIECES; piece++)
                assert_int_equal(runs[i][piece], 1);
        }
    }
}

static void a_cancelled_job_runs_no_further(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        atomic_int runs[PIECES] = {0};
        struct job job = {.run = count_run, .context = runs, .pieces = PIECES};
        job_offer(&job);
        job_cancel(&job);
        size_t done = job.done;
        job_finish(&job);
        for (size_t piece = 0; piece < PIECES; piece++)
            assert_int_equal(runs[piece], piece < done);
    }
}

UNIT_GROUP(job, cmocka_unit_test(each_piece_runs_once_whoever_takes_it),
           cmocka_unit_test(a_cancelled_job_runs_no_further))
