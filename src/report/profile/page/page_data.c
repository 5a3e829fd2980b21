/*
 * Names are plain JSON. Numbers are varints, in columns that are deflated one by one. No tree is
 * built here: the page merges stacks itself, for whichever time and threads it shows.
 */
#include "report/profile/page/page_data.h"

#include <errno.h>
#include <libdeflate.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/codec/base64.h"
#include "base/codec/json.h"
#include "base/codec/protobuf.h"
#include "base/escape.h"
#include "report/profile/label.h"

#define TICK_NS (100 * NS_PER_US)

enum {
    COMPRESSION_LEVEL = 4
};

enum column {
    FRAMES,      /* each has the fields of a struct page_frame */
    THREADS,     /* each has those of a struct page_thread */
    STACKS,      /* each has its last known call, its number of new ones, a thread and a reason */
    CALLS,       /* each new call's frame, as its rank among its caller's callees; 0 if it is new */
    CALLEES,     /* the frame for each 0 in CALLS */
    EVENT_TIMES, /* in ticks since the event before, with the sign in the lowest bit */
    EVENT_SPANS, /* in ticks */
    EVENT_STACKS, /* plus 1; or 0 for the stack after the highest so far */
    EVENT_THREADS,
    EVENT_STATES,
    EVENT_WEIGHTS,
    COLUMN_COUNT
};

enum page_state {
    PAGE_RUNNING,
    PAGE_IN_SYSTEM_CALL,
    PAGE_BLOCKED,
    PAGE_WAITING,
};

/* Strings, frames and calls are numbered from 1, and 0 is none. */
struct page_frame {
    uint32_t name, position, shade, approximate, native;
};

struct page_thread {
    uint32_t name, tid, jvm_title;
};

struct encoder {
    struct text columns[COLUMN_COUNT];
    struct text text;
    struct intern_pool string_pool, frames, threads;
    VEC(const char *) strings;
    struct map callee_ranks;     /* from a pair of frames */
    VEC(uint32_t) callee_counts; /* by frame */
    struct arena arena;
    uint32_t call_count, stack_count, unseen_stack;
    uint64_t event_count;
    int64_t ticks;

    /* The page's numbers for the things of one stack table; 0 until they are used. */
    const struct profile *profile;
    uint32_t *frame_numbers, *call_numbers, *thread_numbers;
    VEC(const struct call *) new_calls;
};

static void put(struct encoder *encoder, enum column column, uint64_t value)
{
    text_add_varint(&encoder->columns[column], value);
}

/* Numbers and empties the encoder's text. */
static uint32_t take_text(struct encoder *encoder)
{
    if (!encoder->text.length)
        return 0;
    const char *string = intern_string(&encoder->string_pool, text_string(&encoder->text));
    if (intern_number(string) == encoder->strings.count)
        VEC_PUSH(&encoder->strings, string);
    encoder->text.length = 0;
    return intern_number(string) + 1;
}

static uint32_t string_number(struct encoder *encoder, const char *raw)
{
    text_add_printable(&encoder->text, raw ? raw : "");
    return take_text(encoder);
}

/* Writes a record of uint32_t fields, unless it has been written. Records are numbered from 1. */
static uint32_t record_number(struct encoder *encoder, enum column column, struct intern_pool *pool,
                              const void *record, size_t size)
{
    size_t known = intern_count(pool);
    const uint32_t *fields = intern_bytes(pool, record, size);
    for (size_t i = 0; intern_count(pool) > known && i < size / sizeof *fields; i++)
        put(encoder, column, fields[i]);
    return intern_number(fields) + 1;
}

static uint32_t frame_number(struct encoder *encoder, uint32_t index)
{
    if (encoder->frame_numbers[index])
        return encoder->frame_numbers[index];
    const struct location *from = encoder->profile->table->frames.items[index];
    struct page_frame frame = {
        .shade = frame_shade(from),
        .approximate = from->approximate,
        .native = !is_java(from),
    };
    label_add_frame(&encoder->text, from, &encoder->profile->detail, LABEL_PLAIN);
    if (!encoder->text.length)
        text_add(&encoder->text, "[unnamed]");
    frame.name = take_text(encoder);
    label_add_position(&encoder->text, from);
    frame.position = take_text(encoder);
    return encoder->frame_numbers[index] =
               record_number(encoder, FRAMES, &encoder->frames, &frame, sizeof frame);
}

static uint32_t thread_number(struct encoder *encoder, const struct jvm_info *jvm, const char *name,
                              pid_t tid)
{
    struct page_thread thread = {string_number(encoder, name), .tid = tid > 0 ? (uint32_t)tid : 0};
    if (encoder->profile->jvms.count > 1 && !encoder->profile->detail.comparable)
        thread.jvm_title = string_number(encoder, jvm->title);
    return record_number(encoder, THREADS, &encoder->threads, &thread, sizeof thread);
}

/* A frame calls few others, so a rank among them takes a few bits where a number takes 16. */
static uint32_t add_call(struct encoder *encoder, uint32_t caller_frame, uint32_t frame)
{
    uint64_t pair = (uint64_t)frame << 32 | caller_frame;
    uint32_t *rank = map_get(&encoder->callee_ranks, pair);
    put(encoder, CALLS, rank ? *rank : 0);
    if (!rank) {
        while (encoder->callee_counts.count <= caller_frame)
            VEC_PUSH(&encoder->callee_counts, 0);
        rank = ARENA_NEW(&encoder->arena, uint32_t);
        *rank = ++encoder->callee_counts.items[caller_frame];
        map_put(&encoder->callee_ranks, pair, rank);
        put(encoder, CALLEES, frame);
    }
    return ++encoder->call_count;
}

static void add_stack(struct encoder *encoder, const struct profile_stack *stack)
{
    const struct call *known = stack->top;
    for (encoder->new_calls.count = 0; known && !encoder->call_numbers[known->number];
         known = known->caller)
        VEC_PUSH(&encoder->new_calls, known);
    put(encoder, STACKS, known ? encoder->call_numbers[known->number] : 0);
    uint32_t class_name = label_add_class(&encoder->text, stack) ? take_text(encoder) : 0;
    put(encoder, STACKS, encoder->new_calls.count + (class_name != 0));
    put(encoder, STACKS, thread_number(encoder, stack->jvm, stack->thread, stack->tid));
    label_add_incomplete_root(&encoder->text, stack);
    put(encoder, STACKS, take_text(encoder));

    uint32_t caller_frame = known ? frame_number(encoder, known->frame) : 0;
    for (size_t i = encoder->new_calls.count; i-- > 0;) {
        const struct call *call = encoder->new_calls.items[i];
        uint32_t frame = frame_number(encoder, call->frame);
        encoder->call_numbers[call->number] = add_call(encoder, caller_frame, frame);
        caller_frame = frame;
    }
    if (class_name) {
        struct page_frame top = {class_name, .shade = SHADE_THREAD};
        add_call(encoder, caller_frame,
                 record_number(encoder, FRAMES, &encoder->frames, &top, sizeof top));
    }
}

static int64_t ticks_at(const struct profile *profile, uint64_t unix_ns)
{
    return (int64_t)(unix_ns - profile->started_unix_ns) / (int64_t)TICK_NS;
}

static enum page_state state_of(const struct timed_sample *sample)
{
    if (sample->state == STATE_BLOCKED)
        return PAGE_BLOCKED;
    if (sample->state == STATE_WAITING || sample->state == STATE_TIMED_WAITING)
        return PAGE_WAITING;
    if (!sample->resting)
        return PAGE_RUNNING;
    return sample->state == STATE_RUNNABLE ? PAGE_IN_SYSTEM_CALL : PAGE_WAITING;
}

static void add_event(struct encoder *encoder, const struct timed_sample *sample, uint32_t thread)
{
    int64_t ticks = ticks_at(encoder->profile, sample->time_ns);
    int64_t step = ticks - encoder->ticks;
    encoder->ticks = ticks;
    put(encoder, EVENT_TIMES, (uint64_t)(step < 0 ? 1 - 2 * step : 2 * step));
    put(encoder, EVENT_SPANS, sample->duration_ns / TICK_NS);
    uint32_t stack = encoder->stack_count + sample->stack;
    put(encoder, EVENT_STACKS, stack == encoder->unseen_stack ? 0 : stack + 1);
    if (stack >= encoder->unseen_stack)
        encoder->unseen_stack = stack + 1;
    put(encoder, EVENT_THREADS, thread);
    put(encoder, EVENT_STATES, state_of(sample));
    put(encoder, EVENT_WEIGHTS, sample->weight);
    encoder->event_count++;
}

static bool has_times(const struct profile *profile)
{
    return profile->timeline.count && profile->ended_unix_ns > profile->started_unix_ns;
}

/* Without times, each stack is one event. */
static void add_events(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    if (!has_times(profile)) {
        for (uint32_t i = 0; i < profile->stacks.count; i++) {
            const struct profile_stack *stack = &profile->stacks.items[i];
            struct timed_sample sample = {profile->started_unix_ns, .weight = stack->weight,
                                          .stack = i};
            add_event(encoder, &sample,
                      thread_number(encoder, stack->jvm, stack->thread, stack->tid));
        }
        return;
    }
    VEC_EACH(&profile->timeline, sample) {
        const struct event_thread *thread = sample->thread;
        uint32_t *number = &encoder->thread_numbers[intern_number(thread)];
        if (!*number)
            *number =
                thread_number(encoder, thread->jvm, thread->name,
                              thread->is_virtual && !profile->detail.by_thread ? 0 : thread->tid);
        add_event(encoder, sample, *number);
    }
}

static void add_profile(struct encoder *encoder, struct json *json, const char *key,
                        const struct profile *profile)
{
    const struct stack_table *table = profile->table;
    encoder->profile = profile;
    encoder->frame_numbers = alloc_zeroed(table->frames.count + 1, sizeof(uint32_t));
    encoder->call_numbers = alloc_zeroed(table->calls.count + 1, sizeof(uint32_t));
    encoder->thread_numbers = alloc_zeroed(intern_count(&table->threads) + 1, sizeof(uint32_t));
    VEC_EACH(&profile->stacks, stack)
        add_stack(encoder, stack);
    free(encoder->call_numbers);
    free(encoder->frame_numbers);
    add_events(encoder);
    free(encoder->thread_numbers);
    encoder->stack_count += (uint32_t)profile->stacks.count;

    json_begin_object(json, key);
    json_number(json, "stackEnd", encoder->stack_count);
    json_number(json, "eventEnd", (int64_t)encoder->event_count);
    json_number(json, "ticks", has_times(profile) ? ticks_at(profile, profile->ended_unix_ns) : 0);
    json_end_object(json);
}

static void add_pauses(struct encoder *encoder, struct json *json, const struct profile *profile)
{
    json_begin_array(json, "pauses");
    VEC_EACH(&profile->pauses, pause) {
        json_begin_array(json, NULL);
        json_number(json, NULL, ticks_at(profile, pause->time_ns));
        json_number(json, NULL, (int64_t)(pause->duration_ns / NS_PER_US));
        json_number(json, NULL, (int64_t)pause->count);
        json_number(json, NULL, pause->kind == EVENT_COLLECTION);
        json_number(json, NULL, string_number(encoder, pause->collector));
        json_number(json, NULL, string_number(encoder, pause->cause));
        json_end_array(json);
    }
    json_end_array(json);
}

static void add_facts(struct json *json, const struct profile *profile)
{
    json_string(json, "mode", mode_facts(profile->jvm.mode).name);
    json_string(json, "unit", mode_unit_name(profile->jvm.mode));
    text_printf(json_value(json, "rate"), "%.10g", profile->jvm.rate);
    json_number(json, "ticksPerSecond", NS_PER_SECOND / TICK_NS);
    json_number(json, "startedMs", (int64_t)(profile->started_unix_ns / NS_PER_MS));
    json_boolean(json, "byThread", profile->detail.by_thread);
    json_begin_array(json, "shades");
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
        json_begin_object(json, NULL);
        json_string(json, "name", shade_styles[shade].name);
        json_string(json, "color", shade_styles[shade].color);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_script_string(struct json *json, const char *string)
{
    AUTO_TEXT struct text plain = {0};
    json_string(&(struct json){.text = &plain}, NULL, string);
    struct text *text = json_value(json, NULL);
    for (size_t i = 0; i < plain.length; i++) {
        if (plain.data[i] == '<')
            text_add(text, "\\u003c");
        else
            text_add_char(text, plain.data[i]);
    }
}

static void add_column(struct writer *writer, struct json *json, struct text *column)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor) {
        writer->failure = ENOMEM;
        return;
    }
    size_t room = libdeflate_zlib_compress_bound(compressor, column->length);
    AUTO_FREE uint8_t *packed = alloc_bytes(room);
    size_t size =
        libdeflate_zlib_compress(compressor, text_string(column), column->length, packed, room);
    libdeflate_free_compressor(compressor);
    json_space(json, "\n");
    text_add_char(json_value(json, NULL), '"');
    text_add_base64(&writer->text, packed, size);
    text_add_char(json->text, '"');
    writer_drain(writer);
}

void page_add_data(struct writer *writer, const struct profile_report *report)
{
    struct encoder encoder = {0};
    struct json json = {.text = &writer->text};
    json_begin_object(&json, NULL);
    add_facts(&json, report->profile);
    add_profile(&encoder, &json, "profile", report->profile);
    if (report->base)
        add_profile(&encoder, &json, "base", report->base);
    add_pauses(&encoder, &json, report->profile);
    json_number(&json, "callCount", encoder.call_count);
    json_begin_array(&json, "strings");
    VEC_EACH(&encoder.strings, string) {
        json_space(&json, "\n");
        add_script_string(&json, *string);
        writer_drain(writer);
    }
    json_end_array(&json);
    json_begin_array(&json, "columns");
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        add_column(writer, &json, &encoder.columns[column]);
        text_free(&encoder.columns[column]);
    }
    json_end_array(&json);
    json_end_object(&json);

    text_free(&encoder.text);
    intern_free(&encoder.string_pool);
    intern_free(&encoder.frames);
    intern_free(&encoder.threads);
    VEC_FREE(&encoder.strings);
    map_free(&encoder.callee_ranks);
    VEC_FREE(&encoder.callee_counts);
    arena_free(&encoder.arena);
    VEC_FREE(&encoder.new_calls);
}
