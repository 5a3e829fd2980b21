/* pprof's profile.proto, gzipped. Each table is written entry by entry, as entries are first used.
 */
#include "report/profile/pprof.h"

#include "base/codec/gzip.h"
#include "base/codec/protobuf.h"
#include "base/escape.h"
#include "base/unicode.h"
#include "report/profile/caption.h"
#include "report/profile/formats.h"
#include "report/profile/label.h"

enum profile_field {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
};

enum member_field {
    ANY_ID = 1,
    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_STR = 2,
    MAPPING_MEMORY_LIMIT = 3,
    MAPPING_FILENAME = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_MAPPING_ID = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LINE_FUNCTION_ID = 1,
    LINE_LINE = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILENAME = 4,
};

enum {
    MOST_ROOTS = 3 /* of a stack: for its incompleteness, its thread and its JVM */
};

struct encoder {
    const struct profile *profile;
    const struct pprof_layout *layout;
    const struct pprof_limits *limits;
    struct text encoded;
    struct intern_pool strings, mappings, functions, locations;
    struct intern_pool physical_frames; /* runs of frame indexes; their numbers index the next */
    VEC(uint64_t) location_ids;
    frame_indexes frames;
};

/* Adds a message of two numbers, which most of the small ones are. */
static void add_pair(struct text *text, unsigned field, unsigned first_field, uint64_t first,
                     unsigned second_field, uint64_t second)
{
    AUTO_TEXT struct text pair = {0};
    protobuf_number(&pair, first_field, first);
    protobuf_number(&pair, second_field, second);
    protobuf_message(text, field, &pair);
}

/* Gives the key's number in the pool, and whether it was there already. */
static bool number_known(struct intern_pool *pool, const void *key, size_t size, uint64_t *number)
{
    size_t count = intern_count(pool);
    *number = intern_number(intern_bytes(pool, key, size));
    return *number < count;
}

static uint64_t string_index(struct encoder *encoder, const char *string)
{
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, string ? string : "");
    text_cut(&printable, encoder->limits->string_bytes);
    uint64_t index;
    if (!number_known(&encoder->strings, text_string(&printable), printable.length, &index))
        protobuf_message(&encoder->encoded, PROFILE_STRING_TABLE, &printable);
    return index;
}

/* Equal entries share an id. `entry` holds all fields but that. */
static uint64_t entry_id(struct encoder *encoder, struct intern_pool *table, unsigned field,
                         struct text *entry)
{
    uint64_t number;
    if (!number_known(table, entry->data, entry->length, &number)) {
        protobuf_number(entry, ANY_ID, number + 1);
        protobuf_message(&encoder->encoded, field, entry);
    }
    return number + 1;
}

/* Addresses are offsets in the library, so every mapping starts at 0. */
static uint64_t mapping_id(struct encoder *encoder, const char *library, const char *build_id)
{
    AUTO_TEXT struct text entry = {0};
    protobuf_number(&entry, MAPPING_MEMORY_LIMIT, UINT64_C(1) << 47);
    protobuf_number(&entry, MAPPING_FILENAME, string_index(encoder, library));
    protobuf_number(&entry, MAPPING_BUILD_ID, string_index(encoder, build_id));
    protobuf_number(&entry, MAPPING_HAS_FUNCTIONS, true);
    return entry_id(encoder, &encoder->mappings, PROFILE_MAPPING, &entry);
}

static void add_line(struct encoder *encoder, struct text *location, const char *name,
                     const char *file, int line)
{
    AUTO_TEXT struct text function = {0};
    protobuf_number(&function, FUNCTION_NAME, string_index(encoder, name));
    protobuf_number(&function, FUNCTION_FILENAME, string_index(encoder, file));
    uint64_t id = entry_id(encoder, &encoder->functions, PROFILE_FUNCTION, &function);
    add_pair(location, LOCATION_LINE, LINE_FUNCTION_ID, id, LINE_LINE, (uint64_t)line);
}

/* One physical frame: `frames` holds those inlined into it, and then itself. */
static uint64_t encode_location(struct encoder *encoder, const uint32_t *frames, size_t count)
{
    const struct profile *profile = encoder->profile;
    const struct location *physical = profile->table->frames.items[frames[count - 1]];
    AUTO_TEXT struct text entry = {0};
    protobuf_number(&entry, LOCATION_MAPPING_ID,
                    mapping_id(encoder, physical->library, physical->build_id));
    if (physical->library)
        protobuf_number(&entry, LOCATION_ADDRESS, physical->offset);
    for (size_t i = 0; i < count; i++) {
        const struct location *frame = profile->table->frames.items[frames[i]];
        AUTO_TEXT struct text name = {0};
        label_add_frame(&name, frame, &profile->detail, LABEL_PLAIN);
        add_line(encoder, &entry, text_string(&name), frame->file, frame->line);
    }
    return entry_id(encoder, &encoder->locations, PROFILE_LOCATION, &entry);
}

static uint64_t root_location_id(struct encoder *encoder, struct text *label)
{
    AUTO_TEXT struct text entry = {0};
    protobuf_number(&entry, LOCATION_MAPPING_ID, mapping_id(encoder, NULL, NULL));
    add_line(encoder, &entry, text_string(label), NULL, 0);
    label->length = 0;
    return entry_id(encoder, &encoder->locations, PROFILE_LOCATION, &entry);
}

static uint64_t location_id(struct encoder *encoder, const uint32_t *frames, size_t count)
{
    uint64_t number;
    if (!number_known(&encoder->physical_frames, frames, count * sizeof *frames, &number))
        VEC_PUSH(&encoder->location_ids, encode_location(encoder, frames, count));
    return encoder->location_ids.items[number];
}

static void add_location_ids(struct encoder *encoder, struct text *ids,
                             const struct profile_stack *stack)
{
    AUTO_TEXT struct text label = {0};
    if (label_add_class(&label, stack))
        text_add_varint(ids, root_location_id(encoder, &label));
    frame_indexes *frames = &encoder->frames;
    call_frames(stack->top, frames);
    size_t room = encoder->limits->locations - MOST_ROOTS - (ids->length != 0), first = 0;
    for (size_t i = 0; i < frames->count && room; i++) {
        if (!encoder->profile->table->frames.items[frames->items[i]]->inlined ||
            i + 1 == frames->count) {
            text_add_varint(ids, location_id(encoder, frames->items + first, i + 1 - first));
            first = i + 1;
            room--;
        }
    }
    struct profile_stack cut = {.incomplete_reason = "too deep for the server"};
    if (label_add_incomplete_root(&label, first < frames->count ? &cut : stack))
        text_add_varint(ids, root_location_id(encoder, &label));
    if (label_add_thread_root(&label, stack))
        text_add_varint(ids, root_location_id(encoder, &label));
    if (label_add_jvm_root(&label, encoder->profile, stack))
        text_add_varint(ids, root_location_id(encoder, &label));
}

static void add_sample(struct encoder *encoder, const struct profile_stack *stack)
{
    const struct pprof_layout *layout = encoder->layout;
    AUTO_TEXT struct text ids = {0};
    add_location_ids(encoder, &ids, stack);

    AUTO_TEXT struct text sample = {0};
    protobuf_message(&sample, SAMPLE_LOCATION_ID, &ids);
    if (layout->count.name)
        protobuf_number(&sample, SAMPLE_VALUE, stack->count);
    if (layout->resident.name)
        protobuf_number(&sample, SAMPLE_VALUE, resident_bytes(stack));
    if (layout->amount.name)
        protobuf_number(&sample, SAMPLE_VALUE,
                        mode_is_weighted(encoder->profile->jvm.mode)
                            ? stack->weight
                            : stack->count * profile_period_ns(encoder->profile));
    if (layout->labels_threads) {
        uint64_t key = string_index(encoder, "thread");
        add_pair(&sample, SAMPLE_LABEL, LABEL_KEY, key, LABEL_STR,
                 string_index(encoder, stack->thread));
    }
    protobuf_message(&encoder->encoded, PROFILE_SAMPLE, &sample);
}

static void add_value_type(struct encoder *encoder, unsigned field, struct pprof_type type)
{
    if (!type.name)
        return;
    uint64_t type_index = string_index(encoder, type.name);
    uint64_t unit_index = string_index(encoder, type.unit);
    add_pair(&encoder->encoded, field, VALUE_TYPE_TYPE, type_index, VALUE_TYPE_UNIT, unit_index);
}

static void add_header(struct encoder *encoder, const char *title)
{
    const struct profile *profile = encoder->profile;
    string_index(encoder, "");
    mapping_id(encoder, NULL, NULL); /* pprof takes the first mapping for the program */
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, encoder->layout->count);
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, encoder->layout->resident);
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, encoder->layout->amount);
    add_value_type(encoder, PROFILE_PERIOD_TYPE, encoder->layout->period);
    bool in_bytes = mode_facts(profile->jvm.mode).unit == UNIT_BYTES;
    protobuf_number(&encoder->encoded, PROFILE_PERIOD, in_bytes ? 0 : profile_period_ns(profile));
    if (caption_is_approximate(profile))
        protobuf_number(&encoder->encoded, PROFILE_COMMENT, string_index(encoder, "approximate"));
    protobuf_number(&encoder->encoded, PROFILE_TIME_NANOS, profile->started_unix_ns);
    protobuf_number(&encoder->encoded, PROFILE_DURATION_NANOS, profile->duration_ns);
    protobuf_number(&encoder->encoded, PROFILE_COMMENT, string_index(encoder, title));
}

size_t pprof_encode(struct text *encoded, const struct profile *profile, size_t first,
                    const struct pprof_layout *layout, const struct pprof_limits *limits)
{
    struct encoder encoder = {profile, layout, limits, .encoded = *encoded};
    add_header(&encoder, profile->jvm.title);
    size_t next = first;
    while (next < profile->stacks.count && next - first < limits->samples &&
           encoder.encoded.length < limits->bytes)
        add_sample(&encoder, &profile->stacks.items[next++]);
    *encoded = encoder.encoded;

    intern_free(&encoder.strings);
    intern_free(&encoder.mappings);
    intern_free(&encoder.functions);
    intern_free(&encoder.locations);
    intern_free(&encoder.physical_frames);
    VEC_FREE(&encoder.location_ids);
    VEC_FREE(&encoder.frames);
    return next;
}

void report_profile_pprof(struct writer *writer, const struct profile_report *report)
{
    static const struct pprof_limits none = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX};
    const struct profile *profile = report->profile;
    struct mode_facts mode = mode_facts(profile->jvm.mode);
    struct pprof_layout layout = {
        .count = {"samples", "count"},
        .period = {mode.name, mode.unit == UNIT_BYTES ? "bytes" : "nanoseconds"},
        .labels_threads = true,
    };
    if (profile->jvm.mode == MODE_RSS)
        layout.resident = (struct pprof_type){"resident", "bytes"};
    if (profile_period_ns(profile) || mode_is_weighted(profile->jvm.mode))
        layout.amount = layout.period;
    AUTO_TEXT struct text encoded = {0};
    pprof_encode(&encoded, profile, 0, &layout, &none);
    text_add_gzip(&writer->text, &encoded);
}
