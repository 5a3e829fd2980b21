#include "../unit.h"

#include <endian.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/os/mapped_file.h"
#include "model/profile.h"
#include "recording/jfr_encoding.h"
#include "recording/jfr_reader.h"
#include "recording/jfr_writer.h"

#define START_NS (1700000000 * NS_PER_SECOND)

enum {
    CHUNK_LIMIT = 32 << 20,
    SECONDS = 14,
    SAMPLES_PER_SECOND = 200000,
};

static const struct stack_trace *stack_in(struct stack_table *table, const char *method)
{
    struct location frame = {
        .kind = LOCATION_INTERPRETED, .class_name = "Shop", .method_name = method};
    return stack_table_stack(table, stack_table_call(table, NULL, stack_table_frame(table, &frame)),
                             NULL);
}

/* One thread rests throughout, and the other works in one method after another. */
static void record_second(struct jfr_writer *jfr, struct stack_table *table, unsigned second)
{
    const struct jvm_info *jvm = stack_table_jvm(
        table, &(struct jvm_info){{.pid = 7}, "Shop", MODE_WALL, "perf", .rate = 100});
    struct event event = {EVENT_INTERVAL, START_NS + second * NS_PER_SECOND, NS_PER_SECOND,
                          .jvm = jvm};
    jfr_writer_add(jfr, &event);

    struct event rest = event;
    rest.kind = EVENT_SAMPLE;
    rest.count = rest.weight = 100;
    rest.thread = stack_table_thread(table, &(struct event_thread){jvm, "idle", .tid = 8});
    rest.stack = stack_in(table, "rest");
    struct event work = rest;
    rest.resting = rest.may_go_on = true;
    jfr_writer_add(jfr, &rest);

    work.count = work.weight = 1;
    work.thread = stack_table_thread(table, &(struct event_thread){jvm, "busy", .tid = 9});
    work.stack = stack_in(table, (char[]){(char)('a' + second), '\0'});
    for (int i = 0; i < SAMPLES_PER_SECOND; i++)
        jfr_writer_add(jfr, &work);
}

static void add_to_profile(void *profile, const struct event *event)
{
    profile_add(profile, event);
}

/* Checks that the bytes hold the seconds from `first` on, and gives how many. */
static unsigned read_seconds(struct span bytes, unsigned first)
{
    struct stack_table table = {0};
    struct profile profile = {.table = &table};
    struct recording_input input = {bytes, "test", &table, .sink = {add_to_profile, &profile}};
    struct error error;
    assert_true(jfr_read(&input, &error) && !input.is_cut);
    assert_int_equal(profile.started_unix_ns, START_NS + first * NS_PER_SECOND);
    unsigned seconds = (unsigned)(profile.duration_ns / NS_PER_SECOND);
    assert_int_equal(profile.stacks.count, 1 + seconds);
    unsigned second = first;
    VEC_EACH(&profile.stacks, stack) {
        bool rests = strcmp(stack->thread, "idle") == 0;
        const char *method = table.frames.items[stack->top->frame]->method_name;
        assert_string_equal(method, rests ? "rest" : ((char[]){(char)('a' + second++), '\0'}));
        assert_int_equal(stack->count, rests ? 100 * seconds : SAMPLES_PER_SECOND);
    }
    profile_clear(&profile);
    stack_table_clear(&table);
    return seconds;
}

static void a_full_chunk_is_followed_by_one_that_stands_alone(void **state)
{
    (void)state;
    AUTO_CLOSE int descriptor = memfd_create("recording", MFD_CLOEXEC);
    struct writer out = {.descriptor = descriptor};
    struct stack_table table = {0};
    struct jfr_writer *jfr = jfr_writer_new(&table);
    for (unsigned second = 0; second < SECONDS; second++) {
        record_second(jfr, &table, second);
        jfr_writer_flush(jfr, &out, false);
    }
    assert_int_equal(out.failure, 0);

    struct mapped_file *file = mapped_file_open(descriptor);
    size_t size = be64toh(load_u64(file->bytes + 8));
    assert_in_range(size, CHUNK_LIMIT, file->size - 1);
    unsigned early = read_seconds((struct span){file->bytes, size}, 0);
    unsigned late = read_seconds((struct span){file->bytes + size, file->size - size}, early);
    assert_true(late > 1);
    assert_int_equal(early + late, SECONDS);
    assert_int_equal(read_seconds((struct span){file->bytes, file->size}, 0), SECONDS);
    mapped_file_close(file);
    jfr_writer_free(jfr);
    writer_free(&out);
    stack_table_clear(&table);
}

static void null_and_empty_strings_have_the_encodings_of_the_jdk(void **state)
{
    (void)state;
    AUTO_TEXT struct text text = {0};
    jfr_add_string(&text, NULL);
    jfr_add_string(&text, "");
    jfr_add_string(&text, "x");
    const char expected[] = {0, 1, 3, 1, 'x'};
    assert_int_equal(text.length, sizeof expected);
    assert_memory_equal(text.data, expected, sizeof expected);
}

UNIT_GROUP(recording, cmocka_unit_test(a_full_chunk_is_followed_by_one_that_stands_alone),
           cmocka_unit_test(null_and_empty_strings_have_the_encodings_of_the_jdk))
