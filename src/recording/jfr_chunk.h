/* One chunk of any JFR file, read by its own metadata. All of it is untrusted. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/text.h"
#include "recording/jfr_schema.h"

#define LATEST_TIME_NS (UINT64_C(1) << 62)
#define LONGEST_SPAN_NS (UINT64_C(1) << 56) /* two years */

struct chunk_field {
    enum jfr_field name; /* FIELD_NONE if jpns has no use for it */
    struct chunk_type *type;
    uint64_t type_id;
    bool is_pooled, is_array;
};

struct chunk_type {
    enum jfr_type known;
    uint64_t id;
    size_t first_field, field_count; /* in jfr_chunk.fields */
    struct map pool;                 /* where each key's value starts */
    size_t event_count;
};

struct jfr_cursor {
    const uint8_t *next, *end;
    bool failed; /* sticks, and makes later reads give 0 */
};

struct jfr_chunk {
    struct span bytes; /* its whole records */
    bool is_cut;
    uint64_t size; /* as its header has it */
    uint64_t start_ns, duration_ns;
    uint64_t start_ticks, ticks_per_second;

    struct map types; /* by id */
    struct chunk_type *known[JFR_TYPE_COUNT];
    VEC(struct chunk_field) fields;
    struct arena arena;
};

/* A number or a key; or else where a string, a structure or an array starts. */
struct jfr_value {
    const struct chunk_field *field; /* NULL if the type has none of that name */
    uint64_t number;
    const uint8_t *at;
};

/* The fields of a structure, by name. */
struct jfr_record {
    bool has[JFR_FIELD_COUNT];
    struct jfr_value values[JFR_FIELD_COUNT];
};

static inline struct jfr_value jfr_get(const struct jfr_record *record, enum jfr_field name)
{
    return record->has[name] ? record->values[name] : (struct jfr_value){0};
}

static inline uint64_t jfr_number(const struct jfr_record *record, enum jfr_field name)
{
    return record->has[name] ? record->values[name].number : 0;
}

bool jfr_has_magic(struct span rest);
/* Fills in what the header says, and `bytes` with all of the chunk that is there. */
bool jfr_chunk_read_header(struct jfr_chunk *chunk, struct span rest, struct error *error);
/* Then reads the metadata and finds the constants. Call jfr_chunk_free whether or not it succeeds.
 */
bool jfr_chunk_index(struct jfr_chunk *chunk, struct error *error);
void jfr_chunk_free(struct jfr_chunk *chunk);

uint64_t jfr_take_number(struct jfr_cursor *cursor);

/* Start `events` with jfr_events. Gives the next event of a type that jpns knows, or NULL. */
struct jfr_cursor jfr_events(const struct jfr_chunk *chunk);
const struct chunk_type *jfr_next_event(const struct jfr_chunk *chunk, struct jfr_cursor *events,
                                        struct jfr_cursor *fields);

/* Moves the cursor past one structure. `record` may be NULL. */
bool jfr_take_record(const struct jfr_chunk *chunk, const struct chunk_type *type,
                     struct jfr_cursor *cursor, struct jfr_record *record);
/* Each gives false for what is null or missing. The type may be NULL. */
bool jfr_constant(const struct jfr_chunk *chunk, const struct chunk_type *type, uint64_t key,
                  struct jfr_record *record);
bool jfr_structure(const struct jfr_chunk *chunk, struct jfr_value value,
                   struct jfr_record *record);
/* Replaces the text with a string, or with that of a type that only wraps one. */
bool jfr_string(const struct jfr_chunk *chunk, struct jfr_value value, struct text *text);
