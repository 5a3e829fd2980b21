#include "../unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/profile/formats.h"
#include "report/top/ranking.h"
#include "target/perf/perf.h"
#include "target/proc/kernel_symbols.h"

static void kernel_symbols_name_only_code(void **state)
{
    (void)state;
    static const char lines[] = "ffffffffc0000000 t in_module\t[loop]\n"
                                "ffffffff81000000 T first\n"
                                "ffffffff81000000 t alias\n"
                                "ffffffff81000100 D data\n"
                                "garbage\n"
                                "0000000000000000 T hidden\n";
    int file = memfd_create("kallsyms", 0);
    assert_int_equal(write(file, lines, strlen(lines)), strlen(lines));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct kernel_symbols symbols = {0};
    assert_true(kernel_symbols_load(&symbols, path));
    assert_string_equal(kernel_symbol_at(&symbols, 0xffffffff810000ff), "first");
    assert_string_equal(kernel_symbol_at(&symbols, 0xffffffffc0000010), "in_module");
    assert_null(kernel_symbol_at(&symbols, 0xffffffff81000100));
    assert_null(kernel_symbol_at(&symbols, 0xffffffffc1000000));
    assert_null(kernel_symbol_at(&symbols, 16));
    kernel_symbols_free(&symbols);
    close(file);
}

enum {
    RING_SIZE = 1024,
    PID = 70,
    TID = 71,
    STACK_WORDS = 9,
    SAMPLE_WORDS = 27 + STACK_WORDS + 1, /* odd, so that it comes to start at every offset */
};

struct fake_ring {
    struct perf_ring ring;
    struct perf_event_mmap_page control;
    uint64_t words[RING_SIZE / 8];
    struct perf_inbox inbox;
};

static struct fake_ring *fake_ring(void)
{
    struct fake_ring *fake = NEW(struct fake_ring);
    fake->ring = (struct perf_ring){
        .control = &fake->control, .data = (uint8_t *)fake->words, .size = RING_SIZE};
    fake->inbox.pid = PID;
    fake->inbox.cpu = &cpu_x86_64;
    return fake;
}

static void free_ring(struct fake_ring *fake)
{
    perf_batch_free(&fake->inbox.batch);
    VEC_FREE(&fake->inbox.mappings);
    free(fake);
}

static void deliver(struct fake_ring *fake, uint32_t type, uint64_t *words, size_t count)
{
    words[0] = (uint64_t)(count * 8) << 48 | type;
    for (size_t i = 0; i < count; i++, fake->control.data_head += 8)
        fake->words[fake->control.data_head % RING_SIZE / 8] = words[i];
    perf_ring_drain(&fake->ring, &fake->inbox);
    assert_int_equal(fake->control.data_tail, fake->control.data_head);
}

static void fill_sample(uint64_t words[SAMPLE_WORDS], uint64_t mark)
{
    const uint64_t start[] = {0,
                              (uint64_t)TID << 32 | PID,
                              mark,
                              5,
                              5,
                              2,
                              (uint64_t)PERF_CONTEXT_KERNEL,
                              0xffffffff81000000,
                              PERF_SAMPLE_REGS_ABI_64};
    for (size_t i = 0; i < SAMPLE_WORDS; i++)
        words[i] = i < COUNT_OF(start) ? start[i] : mark;
    words[SAMPLE_WORDS - STACK_WORDS - 2] = words[SAMPLE_WORDS - 1] = STACK_WORDS * sizeof mark;
}

static void samples_survive_wrapping_at_every_offset(void **state)
{
    (void)state;
    struct fake_ring *fake = fake_ring();
    struct perf_batch *batch = &fake->inbox.batch;
    for (uint64_t mark = 1; mark <= RING_SIZE / 8; mark++) {
        uint64_t words[SAMPLE_WORDS];
        fill_sample(words, mark);
        deliver(fake, PERF_RECORD_SAMPLE, words, SAMPLE_WORDS);
        assert_int_equal(batch->samples.count, mark);
        const struct perf_sample *sample = &batch->samples.items[mark - 1];
        struct snapshot snapshot = perf_snapshot(batch, sample, &cpu_x86_64);
        uint64_t last = 0;
        assert_true(snapshot_word(&snapshot, mark + (STACK_WORDS - 1) * sizeof mark, &last));
        assert_int_equal(last, mark);
        assert_int_equal(sample->tid, TID);
        assert_int_equal(sample->registers.pc, mark);
        assert_int_equal(sample->kernel_count, 1);
    }
    assert_int_equal(batch->lost, 0);
    free_ring(fake);
}

static void short_samples_and_lost_records_count_as_lost(void **state)
{
    (void)state;
    struct fake_ring *fake = fake_ring();
    uint64_t words[SAMPLE_WORDS];
    for (size_t count = 2; count < SAMPLE_WORDS; count++) {
        fill_sample(words, 1);
        deliver(fake, PERF_RECORD_SAMPLE, words, count);
    }
    deliver(fake, PERF_RECORD_LOST, (uint64_t[]){0, 5, 1000}, 3);
    assert_int_equal(fake->inbox.batch.samples.count, 0);
    assert_int_equal(fake->inbox.batch.lost, SAMPLE_WORDS - 2 + 1000);
    free_ring(fake);
}

static void throttled_time_counts_as_lost(void **state)
{
    (void)state;
    struct fake_ring *fake = fake_ring();
    fake->inbox.period_ns = 1000000;
    deliver(fake, PERF_RECORD_UNTHROTTLE, (uint64_t[]){0, 9000000, 5, 6}, 4);
    assert_int_equal(fake->inbox.batch.lost, 0);
    static const uint64_t spans[] = {2500000, 1500000, 900000000};
    static const uint64_t lost[] = {2, 4, 14};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        deliver(fake, PERF_RECORD_THROTTLE, (uint64_t[]){0, 100, 5, 6}, 4);
        deliver(fake, PERF_RECORD_THROTTLE, (uint64_t[]){0, 200, 5, 7}, 4);
        deliver(fake, PERF_RECORD_UNTHROTTLE, (uint64_t[]){0, 100 + spans[i], 5, 6}, 4);
        assert_int_equal(fake->inbox.batch.lost, lost[i]);
    }
    free_ring(fake);
}

static struct stack_table table;

/* `methods` has a letter for each frame, root first. A capital is compiled by C2. */
static void add_stack(struct profile *profile, const char *methods, pid_t tid, uint64_t count)
{
    const struct call *call = NULL;
    for (; *methods; methods++) {
        char name[] = {(char)(*methods | 0x20), '\0'};
        struct location frame = {.class_name = "p.C", .method_name = name, .bci = (int)count};
        if (*methods != name[0]) {
            frame.kind = LOCATION_COMPILED;
            frame.tier = 4;
        }
        call = stack_table_call(&table, call, stack_table_frame(&table, &frame));
    }
    profile_add(profile, &(struct event){
                             .count = count,
                             .weight = count,
                             .thread = stack_table_thread(
                                 &table, &(struct event_thread){.name = "worker", .tid = tid}),
                             .stack = stack_table_stack(&table, call, NULL),
                         });
}

static void collapsed_merges_what_its_labels_do_not_tell_apart(void **state)
{
    (void)state;
    struct profile profile = {.table = &table};
    add_stack(&profile, "ab", 1, 2);
    add_stack(&profile, "ab", 2, 3);
    add_stack(&profile, "aB", 1, 4);
    add_stack(&profile, "a", 1, 1);
    add_stack(&profile, "z", 1, 0);
    struct writer writer = {.descriptor = -1};
    report_profile_collapsed(&writer, &(struct profile_report){.profile = &profile});
    assert_string_equal(text_string(&writer.text),
                        "p/C.a_[0] 1\np/C.a_[0];p/C.b_[0] 5\np/C.a_[0];p/C.b_[j] 4\n");
    writer_free(&writer);
    profile_clear(&profile);
    stack_table_clear(&table);
}

static void ranking_counts_recursion_once_and_fades(void **state)
{
    (void)state;
    struct profile profile = {
        .table = &table, .detail.by_thread = true, .jvm.rate = 100, .duration_ns = 1000000000};
    add_stack(&profile, "abbB", 1, 30);
    add_stack(&profile, "ac", 1, 20);
    add_stack(&profile, "abbb", 1, 25);
    add_stack(&profile, "c", 2, 25);
    struct ranking ranking = {0};
    ranking_absorb(&ranking, &profile);
    ranking_sort(&ranking, BY_OWN);
    assert_string_equal(ranking.methods.items[0]->label, "p.C.b");
    assert_float_equal(ranking.methods.items[0]->own, 0.55, 1e-6);
    assert_float_equal(ranking.methods.items[0]->total, 0.55, 1e-6);
    assert_float_equal(ranking.threads.items[0]->load, 0.75, 1e-6);
    assert_string_equal(ranking.threads.items[0]->busiest->label, "p.C.b");

    common_path path = {0};
    assert_null(ranking_path(&ranking, &profile, 1, &path));
    assert_int_equal(path.count, 4);
    assert_float_equal(path.items[3].share, 55.0 / 75, 1e-6);
    VEC_FREE(&path);

    for (int second = 0; second < 12; second++) {
        profile.duration_ns += 1000000000;
        ranking_absorb(&ranking, &profile);
    }
    assert_int_equal(ranking.threads.count + ranking.methods.count, 0);
    ranking_free(&ranking);
    profile_clear(&profile);
    stack_table_clear(&table);
}

static void ranking_gives_each_virtual_thread_its_own_load(void **state)
{
    (void)state;
    struct profile profile = {
        .table = &table, .detail.by_thread = true, .jvm.rate = 1000, .duration_ns = 1000000000};
    static const struct {
        struct event_thread thread;
        uint64_t count;
    } events[] = {
        {{.name = "heavy", .tid = 1, .is_virtual = true}, 500},
        {{.name = "heavy", .tid = 2, .is_virtual = true}, 400},
        {{.name = "carrier", .tid = 1}, 200},
        {{.name = "light", .tid = 1, .is_virtual = true}, 100},
        {{.name = "busy", .tid = 3}, 1001},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++)
        profile_add(&profile,
                    &(struct event){.weight = events[i].count,
                                    .thread = stack_table_thread(&table, &events[i].thread),
                                    .stack = stack_table_stack(&table, NULL, NULL)});
    struct ranking ranking = {0};
    ranking_absorb(&ranking, &profile);
    ranking_sort(&ranking, BY_OWN);
    AUTO_TEXT struct text rows = {0};
    VEC_EACH(&ranking.threads, thread)
        text_printf(&rows, "%s %.1f;", (*thread)->name, 100 * (*thread)->load);
    assert_string_equal(text_string(&rows), "busy 100.0;heavy 90.0;carrier 20.0;light 10.0;");
    ranking_free(&ranking);
    profile_clear(&profile);
    stack_table_clear(&table);
}

UNIT_GROUP(sampling, cmocka_unit_test(throttled_time_counts_as_lost),
           cmocka_unit_test(ranking_gives_each_virtual_thread_its_own_load),
           cmocka_unit_test(kernel_symbols_name_only_code),
           cmocka_unit_test(samples_survive_wrapping_at_every_offset),
           cmocka_unit_test(short_samples_and_lost_records_count_as_lost),
           cmocka_unit_test(collapsed_merges_what_its_labels_do_not_tell_apart),
           cmocka_unit_test(ranking_counts_recursion_once_and_fades))
