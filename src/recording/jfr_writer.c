/*
 * A flush appends the new constants and then the events that use them, and only then brings the
 * chunk's header up to date. The metadata comes first, so that a file that is cut anywhere can be
 * read up to there, and again last, where old versions of JMC stop reading.
 */
#include "recording/jfr_writer.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "recording/jfr_encoding.h"
#include "recording/jfr_pools.h"

enum {
    CHUNK_LIMIT = 32 << 20, /* other readers load a whole chunk at once */
    SAMPLES_BYTES = 5,
    SPAN_BYTES = 8,
};

#define REST_PATIENCE_NS (5 * NS_PER_SECOND)

/* A rest that may go on. Its event is written once, and then its last two fields are patched. */
struct open_rest {
    uint64_t identity; /* of its thread, stack and state */
    uint64_t end_ns, expiry_ns;
    uint64_t samples, span_ns;
    size_t at; /* where those fields are: in `events`, or in the chunk once it is written */
    bool is_written, has_grown;
};

struct jfr_writer {
    struct jfr_pools pools;
    struct text events, body;
    uint64_t origin_ns; /* tick 0 */
    uint64_t collections;
    VEC(struct open_rest *) rests;
    struct map rests_by_identity;

    /* The chunk */
    bool has_events;
    uint64_t start_ns, end_ns;
    off_t start; /* in the file */
    size_t size, checkpoint, metadata;
};

struct jfr_writer *jfr_writer_new(const struct stack_table *table)
{
    struct jfr_writer *jfr = NEW(struct jfr_writer);
    jfr->pools.table = table;
    jfr_pools_begin_chunk(&jfr->pools);
    return jfr;
}

static void drop_rests(struct jfr_writer *jfr, uint64_t expired_by_ns)
{
    size_t kept = 0;
    for (size_t i = 0, count = jfr->rests.count; i < count; i++) {
        struct open_rest *rest = jfr->rests.items[i];
        if (rest->expiry_ns > expired_by_ns) {
            jfr->rests.items[kept++] = rest;
            continue;
        }
        if (map_get(&jfr->rests_by_identity, rest->identity) == rest)
            map_remove(&jfr->rests_by_identity, rest->identity);
        free(rest);
    }
    jfr->rests.count = kept;
}

void jfr_writer_free(struct jfr_writer *jfr)
{
    if (!jfr)
        return;
    drop_rests(jfr, UINT64_MAX);
    VEC_FREE(&jfr->rests);
    map_free(&jfr->rests_by_identity);
    jfr_pools_free(&jfr->pools);
    text_free(&jfr->events);
    text_free(&jfr->body);
    free(jfr);
}

static void add_numbers(struct jfr_writer *jfr, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jfr_add_number(&jfr->body, numbers[i]);
}

#define ADD_FIELDS(jfr, ...)                                                                       \
    add_numbers(jfr, (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

static uint64_t state_key(const struct event *event)
{
    for (size_t i = JFR_STATE_COUNT; event->resting && jfr_states[i - 1].resting; i--)
        if (jfr_states[i - 1].state == event->state || jfr_states[i - 1].state == STATE_UNKNOWN)
            return i;
    return event->jvm->mode == MODE_CPU ? 1 : 2;
}

static void note_end(struct open_rest *rest, const struct event *event)
{
    rest->samples += event->count;
    rest->span_ns += event->duration_ns;
    rest->end_ns = event->time_ns + event->duration_ns;
    rest->expiry_ns =
        event->may_go_on ? rest->end_ns + 2 * event->duration_ns + REST_PATIENCE_NS : 0;
}

static bool extend_rest(struct open_rest *rest, const struct event *event)
{
    if (!rest || rest->end_ns != event->time_ns || rest->samples + event->count > INT32_MAX ||
        rest->span_ns / rest->samples != event->duration_ns / event->count)
        return false;
    note_end(rest, event);
    return rest->has_grown = true;
}

static void add_rest_fields(struct text *text, const struct open_rest *rest)
{
    jfr_add_padded(text, rest->samples, SAMPLES_BYTES);
    jfr_add_padded(text, rest->span_ns, SPAN_BYTES);
}

static void add_sample(struct jfr_writer *jfr, const struct event *event, uint64_t ticks)
{
    uint64_t thread = jfr_thread_key(&jfr->pools, event->thread);
    uint64_t stack = jfr_stack_key(&jfr->pools, event->stack);
    uint64_t state = state_key(event);
    if (event->jvm->mode == MODE_CPU) {
        for (uint64_t i = 0; i < event->count; i++) {
            ADD_FIELDS(jfr, JFR_EXECUTION_SAMPLE, ticks, thread, stack, state);
            jfr_add_record(&jfr->events, &jfr->body);
        }
        return;
    }
    uint64_t identity = hash_mix(thread << 32 | stack, state << 61);
    if (extend_rest(map_get(&jfr->rests_by_identity, identity), event))
        return;
    ADD_FIELDS(jfr, JFR_WALL_SAMPLE, ticks, thread, stack, state);
    if (!event->may_go_on || event->count > INT32_MAX) {
        ADD_FIELDS(jfr, event->count, event->duration_ns);
        jfr_add_record(&jfr->events, &jfr->body);
        return;
    }
    struct open_rest *rest = NEW(struct open_rest);
    note_end(rest, event);
    add_rest_fields(&jfr->body, rest);
    jfr_add_record(&jfr->events, &jfr->body);
    rest->identity = identity;
    rest->at = jfr->events.length - SAMPLES_BYTES - SPAN_BYTES;
    VEC_PUSH(&jfr->rests, rest);
    map_put(&jfr->rests_by_identity, identity, rest);
}

static void add_weighted_sample(struct jfr_writer *jfr, const struct event *event, uint64_t ticks)
{
    struct jfr_pools *pools = &jfr->pools;
    uint64_t thread = jfr_thread_key(pools, event->thread);
    uint64_t stack = jfr_stack_key(pools, event->stack);
    if (event->jvm->mode == MODE_ALLOC) {
        ADD_FIELDS(jfr, JFR_ALLOCATION, ticks, thread, stack,
                   jfr_class_key(pools, event->class_name), event->weight);
    } else if (event->jvm->mode == MODE_LOCK) {
        uint64_t holder = event->holder ? jfr_thread_key(pools, event->holder) : 0;
        uint64_t holder_stack = event->holder_stack ? jfr_stack_key(pools, event->holder_stack) : 0;
        ADD_FIELDS(jfr, JFR_LOCK_WAIT, ticks, event->weight, thread, stack,
                   jfr_class_key(pools, event->class_name), holder, 0, holder_stack,
                   state_key(event));
    } else {
        ADD_FIELDS(jfr, JFR_TOUCH, ticks, thread, stack, event->weight, event->released);
    }
    ADD_FIELDS(jfr, event->count, jfr_symbol_key(pools, event->class_name));
    jfr_add_record(&jfr->events, &jfr->body);
}

void jfr_writer_add(struct jfr_writer *jfr, const struct event *event)
{
    if (!jfr->origin_ns)
        jfr->origin_ns = jfr->start_ns = event->time_ns;
    if (event->kind == EVENT_INTERVAL)
        jfr->end_ns = MAX(jfr->end_ns, event->time_ns + event->duration_ns);
    jfr->has_events = true;
    uint64_t ticks = event->time_ns - jfr->origin_ns, span = event->duration_ns;
    if (event->kind == EVENT_SAMPLE) {
        (mode_is_weighted(event->jvm->mode) ? add_weighted_sample : add_sample)(jfr, event, ticks);
        return;
    }
    uint64_t jvm = jfr_jvm_key(&jfr->pools, event->jvm);
    if (event->kind == EVENT_COLLECTION) {
        uint64_t name = jfr_symbol_key(&jfr->pools, event->collector);
        uint64_t cause = jfr_symbol_key(&jfr->pools, event->cause);
        ADD_FIELDS(jfr, JFR_COLLECTION, ticks, span, jvm, event->count, jfr->collections, name,
                   cause, span, span / MAX(event->count, 1));
        jfr->collections++;
    } else if (event->kind == EVENT_INTERVAL) {
        ADD_FIELDS(jfr, JFR_INTERVAL, ticks, span, jvm, event->cpu_ns, event->longest_pause_ns,
                   event->virtual_passes, event->cost_ns, event->paused_ns);
    } else {
        ADD_FIELDS(jfr, event->kind == EVENT_LOST ? JFR_LOST : JFR_SAFEPOINT, ticks, span, jvm,
                   event->count);
    }
    jfr_add_record(&jfr->events, &jfr->body);
}

static void fill_header(const struct jfr_writer *jfr, char header[JFR_HEADER_SIZE])
{
    static const char start[] = {'F', 'L', 'R', 0, 0, 2, 0, 0},
                      compressed_integers[] = {0, 0, 0, 1};
    uint64_t words[] = {jfr->size,
                        jfr->checkpoint,
                        jfr->metadata,
                        jfr->start_ns,
                        MAX(jfr->end_ns, jfr->start_ns) - jfr->start_ns,
                        jfr->start_ns - jfr->origin_ns,
                        NS_PER_SECOND};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = htobe64(words[i]);
    memcpy(header, start, sizeof start);
    memcpy(header + sizeof start, words, sizeof words);
    memcpy(header + sizeof start + sizeof words, compressed_integers, sizeof compressed_integers);
}

static void patch(const struct jfr_writer *jfr, struct writer *out, size_t at, const char *bytes,
                  size_t size)
{
    errno = ENOSPC; /* for a short write */
    if (!out->failure &&
        pwrite(out->descriptor, bytes, size, jfr->start + (off_t)at) != (ssize_t)size)
        out->failure = errno;
}

/* Deals with the rests that are in the file already, or with those that are not. */
static void patch_rests(struct jfr_writer *jfr, struct writer *out, bool written, size_t events_at)
{
    VEC_EACH(&jfr->rests, entry) {
        struct open_rest *rest = *entry;
        if (rest->is_written != written)
            continue;
        add_rest_fields(&jfr->body, rest);
        if (!written) {
            memcpy(jfr->events.data + rest->at, jfr->body.data, jfr->body.length);
            rest->at += events_at;
        } else if (rest->has_grown) {
            patch(jfr, out, rest->at, jfr->body.data, jfr->body.length);
        }
        jfr->body.length = 0;
        rest->is_written = true;
        rest->has_grown = false;
    }
}

/* Puts all that is new into the writer's buffer. */
static void append(struct jfr_writer *jfr, struct writer *out, bool ends_chunk)
{
    struct text *text = &out->text;
    size_t written = jfr->size;
    if (!written) {
        text_add_bytes(text, (char[JFR_HEADER_SIZE]){0}, JFR_HEADER_SIZE);
        jfr->metadata = JFR_HEADER_SIZE;
        jfr_add_metadata(text);
    }
    size_t here = written + text->length;
    if (jfr_add_checkpoint(text, &jfr->pools, written ? here - jfr->checkpoint : 0))
        jfr->checkpoint = here;
    patch_rests(jfr, out, false, written + text->length);
    text_add_bytes(text, jfr->events.data, jfr->events.length);
    jfr->events.length = 0;
    if (ends_chunk) {
        jfr->metadata = written + text->length;
        jfr_add_metadata(text);
    }
    jfr->size += text->length;
    if (!written)
        fill_header(jfr, text->data);
}

static void begin_chunk(struct jfr_writer *jfr)
{
    drop_rests(jfr, UINT64_MAX);
    jfr_pools_begin_chunk(&jfr->pools);
    jfr->start_ns = MAX(jfr->end_ns, jfr->start_ns);
    jfr->size = 0;
    jfr->has_events = false;
}

static bool can_seek(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           !(fcntl(descriptor, F_GETFL) & O_APPEND);
}

void jfr_writer_flush(struct jfr_writer *jfr, struct writer *out, bool ends_chunk)
{
    if (!jfr->has_events)
        return;
    bool seeks = can_seek(out->descriptor);
    ends_chunk |= !seeks || jfr->size + jfr->events.length > CHUNK_LIMIT;
    size_t written = jfr->size;
    if (!written)
        jfr->start = lseek(out->descriptor, 0, SEEK_CUR);
    append(jfr, out, ends_chunk);
    if (writer_flush(out) && written) {
        char header[JFR_HEADER_SIZE];
        fill_header(jfr, header);
        patch(jfr, out, 0, header, sizeof header);
    }
    if (out->failure && seeks && ftruncate(out->descriptor, jfr->start + (off_t)written) != 0)
        return;
    patch_rests(jfr, out, true, 0);
    drop_rests(jfr, jfr->end_ns);
    if (ends_chunk)
        begin_chunk(jfr);
}

void jfr_writer_take_chunk(struct jfr_writer *jfr, struct text *chunk)
{
    struct writer memory = {.descriptor = -1};
    if (jfr->has_events) {
        append(jfr, &memory, true);
        begin_chunk(jfr);
    }
    *chunk = memory.text;
}
