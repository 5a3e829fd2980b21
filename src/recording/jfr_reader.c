#include "recording/jfr_reader.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "recording/jfr_constants.h"

/* What another recorder says of itself. The JDK says it only in the first chunk. */
struct foreign_facts {
    struct jvm_info jvm;
    uint64_t period_ns[MODE_COUNT];
    bool samples_wall_time; /* with execution samples, as async-profiler can */
};

struct reader {
    struct recording_input *input;
    struct foreign_facts facts;
    struct jfr_chunk chunk;
    struct jfr_constants constants;
    bool is_own;
    enum jfr_type execution_sample; /* the JDK may have two kinds of the same work */
};

static void emit(const struct reader *reader, const struct event *event)
{
    reader->input->sink.add(reader->input->sink.context, event);
}

static __int128_t ticks_to_ns(const struct jfr_chunk *chunk, uint64_t ticks)
{
    if (chunk->ticks_per_second == NS_PER_SECOND)
        return (int64_t)ticks;
    return (__int128_t)(int64_t)ticks * NS_PER_SECOND / chunk->ticks_per_second;
}

static bool read_times(const struct jfr_chunk *chunk, const struct jfr_record *record,
                       enum jfr_field duration, struct event *event)
{
    __int128_t time = chunk->start_ns +
                      ticks_to_ns(chunk, jfr_number(record, FIELD_startTime) - chunk->start_ticks);
    __int128_t span = ticks_to_ns(chunk, jfr_number(record, duration));
    event->time_ns = (uint64_t)time;
    event->duration_ns = (uint64_t)span;
    return time >= 0 && time < LATEST_TIME_NS && span >= 0 && span < LONGEST_SPAN_NS;
}

/* "20 ms" for the JDK, and nanoseconds for async-profiler. 0 for anything else. */
static uint64_t parse_period(const char *value)
{
    char *unit;
    uint64_t number = strtoull(value, &unit, 10) & UINT32_MAX;
    unit += *unit == ' ';
    if (strcmp(unit, "ms") == 0)
        return number * NS_PER_MS;
    if (strcmp(unit, "us") == 0)
        return number * NS_PER_US;
    return strcmp(unit, "s") == 0              ? number * NS_PER_SECOND
           : !*unit || strcmp(unit, "ns") == 0 ? number
                                               : 0;
}

static void read_setting(struct reader *reader, const struct jfr_record *record)
{
    struct foreign_facts *facts = &reader->facts;
    const char *name = jfr_read_string(&reader->constants, jfr_get(record, FIELD_name));
    const char *value = jfr_read_string(&reader->constants, jfr_get(record, FIELD_value));
    const struct chunk_type *samples = reader->chunk.known[reader->execution_sample];
    if (!name || !value)
        return;
    if (strcmp(name, "event") == 0)
        facts->samples_wall_time = strcmp(value, "wall") == 0;
    if (!samples || jfr_number(record, FIELD_id) != samples->id)
        return;
    if (strcmp(name, "period") == 0 || strcmp(name, "interval") == 0 ||
        strcmp(name, "throttle") == 0)
        facts->period_ns[MODE_CPU] = parse_period(value);
    else if (strcmp(name, "wall") == 0)
        facts->period_ns[MODE_WALL] = parse_period(value);
}

static void read_jvm_information(struct reader *reader, const struct jfr_record *record)
{
    struct jvm_info *jvm = &reader->facts.jvm;
    const char *command = jfr_read_string(&reader->constants, jfr_get(record, FIELD_javaArguments));
    jvm->target.pid = (pid_t)(jfr_number(record, FIELD_pid) & INT32_MAX);
    if (!command || !*command)
        return;
    AUTO_TEXT struct text title = {0};
    text_add_bytes(&title, command, strcspn(command, " "));
    if (jvm->target.pid)
        text_printf(&title, ", pid %d", (int)jvm->target.pid);
    jvm->title = stack_table_string(reader->input->table, text_string(&title));
}

static bool has_events(const struct jfr_chunk *chunk, enum jfr_type type)
{
    return chunk->known[type] && chunk->known[type]->event_count;
}

static enum sample_mode mode_of(const struct reader *reader, enum jfr_type type)
{
    return type == JFR_WALL_SAMPLE || reader->facts.samples_wall_time ? MODE_WALL : MODE_CPU;
}

/* Gives another recorder's chunk a JVM and an interval for each mode that it has samples of. */
static void introduce_foreign_chunk(struct reader *reader)
{
    const struct jfr_chunk *chunk = &reader->chunk;
    struct foreign_facts *facts = &reader->facts;
    if (!has_events(chunk, JFR_EXECUTION_SAMPLE) && has_events(chunk, JFR_CPU_TIME_SAMPLE))
        reader->execution_sample = JFR_CPU_TIME_SAMPLE;
    struct jfr_cursor events = jfr_events(chunk), fields;
    for (const struct chunk_type *type; (type = jfr_next_event(chunk, &events, &fields));) {
        struct jfr_record record;
        if (type->known == JFR_SETTING && jfr_take_record(chunk, type, &fields, &record))
            read_setting(reader, &record);
        else if (type->known == JFR_JVM_INFORMATION &&
                 jfr_take_record(chunk, type, &fields, &record))
            read_jvm_information(reader, &record);
    }
    for (enum sample_mode mode = 0; mode < MODE_COUNT; mode++) {
        uint64_t period_ns = facts->period_ns[mode];
        if (!period_ns && facts->samples_wall_time)
            period_ns = facts->period_ns[MODE_CPU];
        facts->jvm.mode = mode;
        facts->jvm.rate = period_ns ? (double)NS_PER_SECOND / (double)period_ns : 0;
        const struct jvm_info *jvm = stack_table_jvm(reader->input->table, &facts->jvm);
        reader->constants.foreign_jvms[mode] = jvm;
        if ((mode == MODE_WALL && has_events(chunk, JFR_WALL_SAMPLE)) ||
            (mode == mode_of(reader, JFR_EXECUTION_SAMPLE) &&
             has_events(chunk, reader->execution_sample)))
            emit(reader,
                 &(struct event){EVENT_INTERVAL, chunk->start_ns, chunk->duration_ns, .jvm = jvm});
    }
}

static bool read_sample(struct reader *reader, enum jfr_type type, const struct jfr_record *record)
{
    struct jfr_constants *constants = &reader->constants;
    const struct jfr_state *state = jfr_read_state(constants, jfr_get(record, FIELD_state));
    uint64_t thread = jfr_number(record, record->has[FIELD_sampledThread] ? FIELD_sampledThread
                                                                          : FIELD_eventThread);
    struct event event = {
        .count = record->has[FIELD_samples] ? jfr_number(record, FIELD_samples) : 1,
        .thread = jfr_read_thread(constants, thread, mode_of(reader, type)),
        .stack = jfr_read_stack(constants, jfr_number(record, FIELD_stackTrace)),
        .state = state->state,
        .resting = state->resting,
    };
    if (!event.stack && !reader->is_own)
        event.stack =
            stack_table_stack(constants->table, NULL,
                              reader->chunk.is_cut ? "the file is cut short" : NO_STACK_REASON);
    if (!event.thread || !event.stack || event.count >> 40 ||
        !read_times(&reader->chunk, record, FIELD_timeSpan, &event))
        return false;
    event.jvm = event.thread->jvm;
    event.weight = event.count;
    if (event.count)
        emit(reader, &event);
    return true;
}

static bool read_weighted_sample(struct reader *reader, enum sample_mode mode,
                                 const struct jfr_record *record)
{
    struct jfr_constants *constants = &reader->constants;
    const struct jfr_state *state = jfr_read_state(constants, jfr_get(record, FIELD_state));
    uint64_t holder = jfr_number(record, FIELD_previousOwner);
    uint64_t holder_stack = jfr_number(record, FIELD_holderStackTrace);
    struct event event = {
        .count = jfr_number(record, FIELD_samples),
        .weight = jfr_number(record, mode == MODE_LOCK ? FIELD_duration : FIELD_weight),
        .thread = jfr_read_thread(constants, jfr_number(record, FIELD_eventThread), mode),
        .stack = jfr_read_stack(constants, jfr_number(record, FIELD_stackTrace)),
        .class_name = jfr_read_string(constants, jfr_get(record, FIELD_className)),
        .state = state->state,
        .resting = state->resting,
        .holder = holder ? jfr_read_thread(constants, holder, mode) : NULL,
        .holder_stack = holder_stack ? jfr_read_stack(constants, holder_stack) : NULL,
        .released = jfr_number(record, FIELD_released),
    };
    if (!event.thread || event.thread->jvm->mode != mode || !event.stack || event.count >> 40 ||
        (event.weight | event.released) >> 56 ||
        !read_times(&reader->chunk, record, FIELD_duration, &event))
        return false;
    event.jvm = event.thread->jvm;
    emit(reader, &event);
    return true;
}

static bool read_own_event(struct reader *reader, enum event_kind kind,
                           const struct jfr_record *record)
{
    struct event event = {
        .kind = kind,
        .jvm = jfr_read_jvm(&reader->constants, jfr_number(record, FIELD_jvm)),
        .count = jfr_number(record, FIELD_count),
        .cpu_ns = jfr_number(record, FIELD_cpuTime),
        .longest_pause_ns = kind == EVENT_INTERVAL ? jfr_number(record, FIELD_longestPause) : 0,
        .virtual_passes = jfr_number(record, FIELD_virtualPasses),
        .cost_ns = jfr_number(record, FIELD_cost),
        .paused_ns = jfr_number(record, FIELD_paused),
        .collector = jfr_read_string(&reader->constants, jfr_get(record, FIELD_name)),
        .cause = jfr_read_string(&reader->constants, jfr_get(record, FIELD_cause)),
    };
    if (!event.jvm || event.count >> 40 ||
        !read_times(&reader->chunk, record, FIELD_duration, &event))
        return false;
    emit(reader, &event);
    return true;
}

static bool read_event(struct reader *reader, const struct chunk_type *type,
                       struct jfr_cursor *fields)
{
    static const enum event_kind kinds[JFR_TYPE_COUNT] = {
        [JFR_COLLECTION] = EVENT_COLLECTION,
        [JFR_SAFEPOINT] = EVENT_SAFEPOINT,
        [JFR_INTERVAL] = EVENT_INTERVAL,
        [JFR_LOST] = EVENT_LOST,
    };
    static const enum sample_mode modes[JFR_TYPE_COUNT] = {
        [JFR_ALLOCATION] = MODE_ALLOC,
        [JFR_LOCK_WAIT] = MODE_LOCK,
        [JFR_TOUCH] = MODE_RSS,
    };
    struct jfr_record record;
    if (reader->is_own && mode_is_weighted(modes[type->known]))
        return jfr_take_record(&reader->chunk, type, fields, &record) &&
               read_weighted_sample(reader, modes[type->known], &record);
    bool is_sample = type->known == reader->execution_sample || type->known == JFR_WALL_SAMPLE;
    if (!is_sample && !(reader->is_own && kinds[type->known] != EVENT_SAMPLE))
        return true;
    return jfr_take_record(&reader->chunk, type, fields, &record) &&
           (is_sample ? read_sample(reader, type->known, &record)
                      : read_own_event(reader, kinds[type->known], &record));
}

static bool check_version(const struct jfr_chunk *chunk, struct error *error)
{
    const struct chunk_type *jvms = chunk->known[JFR_OWN_JVM];
    MAP_EACH(&jvms->pool, entry) {
        struct jfr_record record;
        jfr_constant(chunk, jvms, entry->key, &record);
        uint64_t version = jfr_number(&record, FIELD_formatVersion);
        if (version != RECORDING_VERSION)
            return fail(error, ERROR_UNSUPPORTED,
                        "it is a recording of version %" PRIu64 ", and this jpns reads version %d",
                        version, RECORDING_VERSION);
    }
    return true;
}

static bool read_chunk(struct reader *reader, struct error *error)
{
    const struct jfr_chunk *chunk = &reader->chunk;
    reader->is_own = chunk->known[JFR_OWN_JVM];
    reader->execution_sample = JFR_EXECUTION_SAMPLE;
    if (!reader->is_own)
        introduce_foreign_chunk(reader);
    else if (!check_version(chunk, error))
        return false;
    struct jfr_cursor events = jfr_events(chunk), fields;
    for (const struct chunk_type *type; (type = jfr_next_event(chunk, &events, &fields));)
        if (!read_event(reader, type, &fields))
            return fail(error, ERROR_DAMAGED,
                        "it is damaged: the event before byte %td is impossible",
                        events.next - reader->input->bytes.bytes);
    return true;
}

bool jfr_read(struct recording_input *input, struct error *error)
{
    struct reader reader = {
        .input = input,
        .facts.jvm = {.target.live = true, .title = input->name, .blind_to_pauses = true}};
    struct span rest = input->bytes;
    bool read = true;
    do {
        if (!jfr_chunk_read_header(&reader.chunk, rest, error))
            return false;
        input->is_cut |= reader.chunk.is_cut;
        rest = span_from(rest, reader.chunk.bytes.size);
        reader.constants = (struct jfr_constants){.chunk = &reader.chunk, .table = input->table};
        read = jfr_chunk_index(&reader.chunk, error) && read_chunk(&reader, error);
        jfr_constants_free(&reader.constants);
        jfr_chunk_free(&reader.chunk);
    } while (read && jfr_has_magic(rest) && rest.size >= JFR_HEADER_SIZE);
    /* A writer was killed before its header had caught up. */
    input->is_cut |= rest.size > 0;
    return read;
}

bool jfr_time_span(struct span bytes, uint64_t *start_ns, uint64_t *end_ns)
{
    struct jfr_chunk chunk;
    struct error ignored; /* jfr_read will tell */
    *start_ns = *end_ns = 0;
    for (struct span rest = bytes;
         jfr_has_magic(rest) && jfr_chunk_read_header(&chunk, rest, &ignored);
         rest = span_from(rest, chunk.bytes.size)) {
        *start_ns = *start_ns ? MIN(*start_ns, chunk.start_ns) : chunk.start_ns;
        *end_ns = MAX(*end_ns, chunk.start_ns + chunk.duration_ns);
    }
    return jfr_has_magic(bytes);
}
