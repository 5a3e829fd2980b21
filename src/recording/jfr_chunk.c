#include "recording/jfr_chunk.h"

#include <endian.h>

#include "base/unicode.h"

enum {
    NESTING_LIMIT = 16,
    STRING_LIMIT = 65535, /* as in a class file; a longer one is cut */
    FLAG_COMPRESSED_INTEGERS = 1,
};

static const uint8_t *take_bytes(struct jfr_cursor *cursor, uint64_t size)
{
    cursor->failed |= size > (size_t)(cursor->end - cursor->next);
    if (cursor->failed)
        return NULL;
    cursor->next += size;
    return cursor->next - size;
}

uint64_t jfr_take_number(struct jfr_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->next < cursor->end && !cursor->failed; shift += 7) {
        uint64_t byte = *cursor->next++;
        if (byte < 0x80 || shift == 56)
            return value | byte << shift;
        value |= (byte & 0x7f) << shift;
    }
    cursor->failed = true;
    return 0;
}

/* Whatever is counted takes a byte at least, which bounds every loop by the size of the file. */
static size_t take_count(struct jfr_cursor *cursor)
{
    uint64_t count = jfr_take_number(cursor);
    cursor->failed |= count > (size_t)(cursor->end - cursor->next);
    return cursor->failed ? 0 : count;
}

/* Adds it to `text`, unless that is NULL. A pooled one only sets `key`. */
static enum string_encoding take_string(struct jfr_cursor *cursor, struct text *text, uint64_t *key)
{
    uint64_t encoding = jfr_take_number(cursor);
    cursor->failed |= encoding > STRING_LATIN1;
    if (encoding == STRING_POOLED)
        *key = jfr_take_number(cursor);
    size_t length = encoding >= STRING_UTF8 ? take_count(cursor) : 0;
    size_t kept = !text ? 0 : length < STRING_LIMIT ? length : STRING_LIMIT;
    if (encoding == STRING_UTF16) {
        AUTO_TEXT struct text units = {0};
        for (size_t i = 0; i < length; i++) {
            uint16_t unit = (uint16_t)jfr_take_number(cursor);
            text_add_bytes(&units, &unit, i < kept ? sizeof unit : 0);
        }
        if (kept)
            text_add_utf16(text, (const uint8_t *)units.data, kept);
    } else {
        const uint8_t *bytes = take_bytes(cursor, length);
        for (size_t i = 0; bytes && i < kept; i++) {
            if (encoding == STRING_LATIN1 || !bytes[i])
                text_add_codepoint(text, bytes[i]);
            else
                text_add_char(text, (char)bytes[i]);
        }
    }
    return cursor->failed ? STRING_NULL : (enum string_encoding)encoding;
}

static void take_fields(const struct jfr_chunk *chunk, const struct chunk_type *type,
                        struct jfr_cursor *cursor, struct jfr_record *record, int depth);

static uint64_t take_value(const struct jfr_chunk *chunk, const struct chunk_type *type,
                           struct jfr_cursor *cursor, int depth)
{
    uint64_t key;
    if (type->field_count) {
        take_fields(chunk, type, cursor, NULL, depth + 1);
    } else if (type->known == JFR_STRING) {
        take_string(cursor, NULL, &key);
    } else if (type->known == JFR_FLOAT || type->known == JFR_DOUBLE) {
        take_bytes(cursor, type->known == JFR_FLOAT ? sizeof(float) : sizeof(double));
    } else if (type->known == JFR_BOOLEAN || type->known == JFR_BYTE) {
        const uint8_t *byte = take_bytes(cursor, 1);
        return byte ? *byte : 0;
    } else {
        return jfr_take_number(cursor);
    }
    return 0;
}

static void take_fields(const struct jfr_chunk *chunk, const struct chunk_type *type,
                        struct jfr_cursor *cursor, struct jfr_record *record, int depth)
{
    cursor->failed |= depth > NESTING_LIMIT;
    for (size_t i = 0; i < type->field_count && !cursor->failed; i++) {
        const struct chunk_field *field = &chunk->fields.items[type->first_field + i];
        struct jfr_value value = {field, 0, cursor->next};
        for (size_t left = field->is_array ? take_count(cursor) : 1; left > 0 && !cursor->failed;
             left--)
            value.number = field->is_pooled ? jfr_take_number(cursor)
                                            : take_value(chunk, field->type, cursor, depth);
        if (record) {
            record->has[field->name] = true;
            record->values[field->name] = value;
        }
    }
}

bool jfr_take_record(const struct jfr_chunk *chunk, const struct chunk_type *type,
                     struct jfr_cursor *cursor, struct jfr_record *record)
{
    if (record)
        memset(record->has, 0, sizeof record->has);
    take_fields(chunk, type, cursor, record, 0);
    return !cursor->failed;
}

static struct jfr_cursor cursor_at(const struct jfr_chunk *chunk, const uint8_t *at)
{
    const uint8_t *end = chunk->bytes.bytes + chunk->bytes.size;
    return (struct jfr_cursor){at ? at : end, end, !at};
}

bool jfr_constant(const struct jfr_chunk *chunk, const struct chunk_type *type, uint64_t key,
                  struct jfr_record *record)
{
    struct jfr_cursor cursor = cursor_at(chunk, type ? map_get(&type->pool, key) : NULL);
    memset(record->has, 0, sizeof record->has);
    return type && jfr_take_record(chunk, type, &cursor, record);
}

static struct jfr_cursor cursor_of(const struct jfr_chunk *chunk, struct jfr_value value)
{
    if (!value.field || value.field->is_array)
        return cursor_at(chunk, NULL);
    return cursor_at(chunk, value.field->is_pooled ? map_get(&value.field->type->pool, value.number)
                                                   : value.at);
}

bool jfr_structure(const struct jfr_chunk *chunk, struct jfr_value value, struct jfr_record *record)
{
    struct jfr_cursor cursor = cursor_of(chunk, value);
    memset(record->has, 0, sizeof record->has);
    return value.field && jfr_take_record(chunk, value.field->type, &cursor, record);
}

bool jfr_string(const struct jfr_chunk *chunk, struct jfr_value value, struct text *text)
{
    struct jfr_cursor cursor = cursor_of(chunk, value);
    const struct chunk_type *type = value.field ? value.field->type : NULL;
    text->length = 0;
    for (int step = 0; step < NESTING_LIMIT && type && !cursor.failed; step++) {
        uint64_t key = 0;
        if (type->field_count == 1) {
            const struct chunk_field *field = &chunk->fields.items[type->first_field];
            type = field->type;
            if (field->is_pooled)
                cursor = cursor_at(chunk, map_get(&type->pool, jfr_take_number(&cursor)));
            continue;
        }
        enum string_encoding encoding =
            type->known == JFR_STRING ? take_string(&cursor, text, &key) : STRING_NULL;
        if (encoding != STRING_POOLED)
            return encoding != STRING_NULL;
        cursor = cursor_at(chunk, map_get(&type->pool, key));
    }
    return false;
}

struct jfr_cursor jfr_events(const struct jfr_chunk *chunk)
{
    return cursor_at(chunk, chunk->bytes.bytes + JFR_HEADER_SIZE);
}

/* Gives its type's id. `records` fails, and stays where it is, unless a whole one follows. */
static uint64_t take_record(struct jfr_cursor *records, struct jfr_cursor *fields)
{
    *fields = *records;
    uint64_t size = jfr_take_number(fields);
    uint64_t id = jfr_take_number(fields);
    records->failed |= fields->failed || size < (size_t)(fields->next - records->next);
    if (take_bytes(records, size))
        fields->end = records->next;
    return id;
}

const struct chunk_type *jfr_next_event(const struct jfr_chunk *chunk, struct jfr_cursor *events,
                                        struct jfr_cursor *fields)
{
    while (events->next < events->end && !events->failed) {
        uint64_t id = take_record(events, fields);
        const struct chunk_type *type = id > JFR_CHECKPOINT_ID ? map_get(&chunk->types, id) : NULL;
        if (type && type->known >= JFR_EXECUTION_SAMPLE && !events->failed)
            return type;
    }
    return NULL;
}

/* The metadata is a tree of elements, whose words are indexes into a table of strings. */
struct metadata {
    struct jfr_chunk *chunk;
    struct jfr_cursor cursor;
    VEC(const char *) words;
};

static const char *take_word(struct metadata *metadata)
{
    uint64_t index = jfr_take_number(&metadata->cursor);
    metadata->cursor.failed |= index >= metadata->words.count;
    return metadata->cursor.failed ? "" : metadata->words.items[index];
}

static struct chunk_type *add_type(struct jfr_chunk *chunk, const char *name, uint64_t id)
{
    struct chunk_type *type = ARENA_NEW(&chunk->arena, struct chunk_type);
    if (map_get(&chunk->types, id))
        return NULL;
    *type = (struct chunk_type){JFR_UNKNOWN, id, .first_field = chunk->fields.count};
    for (enum jfr_type known = JFR_BOOLEAN; known < JFR_TYPE_COUNT; known++) {
        if (strcmp(name, jfr_types[known].name) == 0) {
            type->known = known;
            chunk->known[known] = type;
        }
    }
    map_put(&chunk->types, id, type);
    return type;
}

static void take_element(struct metadata *metadata, struct chunk_type *owner, int depth)
{
    struct jfr_chunk *chunk = metadata->chunk;
    const char *element = take_word(metadata), *name = "";
    struct chunk_field field = {0};
    for (size_t left = take_count(&metadata->cursor); left > 0; left--) {
        const char *attribute = take_word(metadata);
        const char *value = take_word(metadata);
        if (strcmp(attribute, "name") == 0)
            name = value;
        else if (strcmp(attribute, "id") == 0 || strcmp(attribute, "class") == 0)
            field.type_id = strtoull(value, NULL, 10);
        field.is_pooled |= strcmp(attribute, "constantPool") == 0 && strcmp(value, "true") == 0;
        field.is_array |= strcmp(attribute, "dimension") == 0 && strcmp(value, "0") != 0;
    }
    struct chunk_type *type = NULL;
    if (strcmp(element, "class") == 0) {
        type = add_type(chunk, name, field.type_id);
    } else if (owner && strcmp(element, "field") == 0) {
        for (enum jfr_field known = 0; known < JFR_FIELD_COUNT && !field.name; known++)
            field.name = strcmp(name, jfr_field_names[known]) == 0 ? known : FIELD_NONE;
        VEC_PUSH(&chunk->fields, field);
        owner->field_count++;
    }
    metadata->cursor.failed |= depth > NESTING_LIMIT;
    for (size_t left = take_count(&metadata->cursor); left > 0 && !metadata->cursor.failed; left--)
        take_element(metadata, type, depth + 1);
}

static bool read_metadata(struct jfr_chunk *chunk, struct jfr_cursor fields)
{
    struct metadata metadata = {.chunk = chunk, .cursor = fields};
    for (int i = 0; i < 3; i++)
        jfr_take_number(&metadata.cursor); /* its time, duration and id */
    AUTO_TEXT struct text word = {0};
    for (size_t left = take_count(&metadata.cursor); left > 0 && !metadata.cursor.failed; left--) {
        uint64_t key;
        word.length = 0;
        take_string(&metadata.cursor, &word, &key);
        VEC_PUSH(&metadata.words,
                 word.length ? arena_string(&chunk->arena, word.data, word.length) : "");
    }
    take_element(&metadata, NULL, 0);
    VEC_FREE(&metadata.words);
    VEC_EACH(&chunk->fields, field) {
        field->type = map_get(&chunk->types, field->type_id);
        metadata.cursor.failed |= !field->type;
    }
    return !metadata.cursor.failed;
}

static bool read_checkpoint(struct jfr_chunk *chunk, struct jfr_cursor *cursor)
{
    for (int i = 0; i < 3; i++)
        jfr_take_number(cursor); /* its time, its duration and the way to the last one */
    take_bytes(cursor, 1);
    for (size_t pools = take_count(cursor); pools > 0 && !cursor->failed; pools--) {
        struct chunk_type *type = map_get(&chunk->types, jfr_take_number(cursor));
        if (!type)
            return false;
        for (size_t left = take_count(cursor); left > 0 && !cursor->failed; left--) {
            uint64_t key = jfr_take_number(cursor);
            if (!map_get(&type->pool, key))
                map_put(&type->pool, key,
                        (void *)(uintptr_t)cursor->next); // NOLINT(performance-no-int-to-ptr)
            take_value(chunk, type, cursor, 0);
        }
    }
    return !cursor->failed;
}

static bool fail_damaged(const struct jfr_chunk *chunk, const char *part, const uint8_t *at,
                         struct error *error)
{
    return fail(error, ERROR_DAMAGED, "it is damaged: %s at byte %td of a chunk cannot be read",
                part, at - chunk->bytes.bytes);
}

/* The header's offsets lead nowhere in a chunk that is cut, so this goes through the records. */
bool jfr_chunk_index(struct jfr_chunk *chunk, struct error *error)
{
    struct jfr_cursor records = jfr_events(chunk), fields, metadata = {0};
    while (records.next < records.end && !records.failed)
        if (take_record(&records, &fields) == JFR_METADATA_ID && !records.failed)
            metadata = fields;
    if (records.failed && !chunk->is_cut)
        return fail_damaged(chunk, "the record", records.next, error);
    chunk->bytes.size = (size_t)(records.next - chunk->bytes.bytes);
    if (!metadata.next)
        return chunk->is_cut || fail_damaged(chunk, "the metadata", chunk->bytes.bytes, error);
    if (!read_metadata(chunk, metadata))
        return fail_damaged(chunk, "the metadata", metadata.next, error);

    for (records = jfr_events(chunk); records.next < records.end && !records.failed;) {
        uint64_t id = take_record(&records, &fields);
        struct chunk_type *type = map_get(&chunk->types, id);
        if (id == JFR_CHECKPOINT_ID && !read_checkpoint(chunk, &fields))
            return fail_damaged(chunk, "the constant", fields.next, error);
        if (id > JFR_CHECKPOINT_ID && type)
            type->event_count++;
        else if (id > JFR_CHECKPOINT_ID && !chunk->is_cut)
            return fail_damaged(chunk, "the type of the event", fields.next, error);
    }
    return true;
}

bool jfr_has_magic(struct span rest)
{
    return span_has_string(rest, 0, "FLR");
}

bool jfr_chunk_read_header(struct jfr_chunk *chunk, struct span rest, struct error *error)
{
    struct __attribute__((packed)) {
        uint32_t magic;
        uint16_t major, minor;
        uint64_t size, checkpoint, metadata, start_ns, duration_ns, start_ticks, ticks_per_second;
        uint32_t flags;
    } header;
    if (!span_copy(rest, 0, &header, sizeof header))
        return fail(error, ERROR_DAMAGED, "it is cut short within its header");
    if (be16toh(header.major) != 1 && be16toh(header.major) != 2)
        return fail(error, ERROR_UNSUPPORTED,
                    "it is in version %d.%d of the JFR format, and jpns reads 1 and 2",
                    be16toh(header.major), be16toh(header.minor));
    if (!(be32toh(header.flags) & FLAG_COMPRESSED_INTEGERS))
        return fail(error, ERROR_UNSUPPORTED,
                    "its integers are not compressed, as JFR's usually are");
    *chunk = (struct jfr_chunk){
        .size = be64toh(header.size),
        .start_ns = be64toh(header.start_ns),
        .duration_ns = be64toh(header.duration_ns),
        .start_ticks = be64toh(header.start_ticks),
        .ticks_per_second = be64toh(header.ticks_per_second),
    };
    /* A recorder that was killed may never have filled in the size. */
    chunk->is_cut = chunk->size > rest.size || !header.metadata;
    chunk->bytes = span_part(rest, 0, chunk->is_cut ? rest.size : chunk->size);
    if (chunk->bytes.size < JFR_HEADER_SIZE || !chunk->ticks_per_second ||
        chunk->start_ns > LATEST_TIME_NS || chunk->duration_ns > LONGEST_SPAN_NS)
        return fail(error, ERROR_DAMAGED, "it is damaged: a chunk has an impossible size or time");
    return true;
}

void jfr_chunk_free(struct jfr_chunk *chunk)
{
    MAP_EACH(&chunk->types, entry)
        map_free(&((struct chunk_type *)entry->value)->pool);
    map_free(&chunk->types);
    VEC_FREE(&chunk->fields);
    arena_free(&chunk->arena);
}
