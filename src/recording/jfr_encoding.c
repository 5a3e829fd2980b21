#include "recording/jfr_encoding.h"

#include <stdio.h>

#include "base/codec/protobuf.h"
#include "recording/jfr_schema.h"

void jfr_add_padded(struct text *text, uint64_t value, size_t size)
{
    for (; size > 1; size--, value >>= 7)
        text_add_char(text, (char)(value | 0x80));
    text_add_char(text, (char)value);
}

/* Unlike protobuf's, the ninth byte has eight bits, and is the last. */
void jfr_add_number(struct text *text, uint64_t value)
{
    if (value >> 56)
        jfr_add_padded(text, value, 9);
    else
        text_add_varint(text, value);
}

/* The JDK takes UTF-8 of no length for null if it is the first string that it reads. */
void jfr_add_string(struct text *text, const char *string)
{
    enum string_encoding encoding = !string ? STRING_NULL : *string ? STRING_UTF8 : STRING_EMPTY;
    text_add_char(text, (char)encoding);
    if (encoding == STRING_UTF8) {
        jfr_add_number(text, strlen(string));
        text_add(text, string);
    }
}

void jfr_add_record(struct text *text, struct text *body)
{
    size_t prefix = 1;
    while ((body->length + prefix) >> 7 * prefix)
        prefix++;
    jfr_add_padded(text, body->length + prefix, prefix);
    text_add_bytes(text, body->data, body->length);
    body->length = 0;
}

/* Metadata is a tree of elements, whose words are indexes into a table of strings. */
struct metadata {
    struct intern_pool words;
    struct text table, tree;
};

static void add_word(struct metadata *metadata, const char *word)
{
    size_t known = intern_count(&metadata->words);
    uint32_t index = intern_number(intern_string(&metadata->words, word));
    if (index == known)
        jfr_add_string(&metadata->table, word);
    jfr_add_number(&metadata->tree, index);
}

struct attribute {
    const char *name;
    const char *value; /* NULL leaves it out */
};

enum {
    ATTRIBUTE_LIMIT = 4
};

static void add_element(struct metadata *metadata, const char *name, size_t children,
                        const struct attribute attributes[ATTRIBUTE_LIMIT])
{
    size_t count = 0;
    for (size_t i = 0; i < ATTRIBUTE_LIMIT; i++)
        count += attributes[i].value != NULL;
    add_word(metadata, name);
    jfr_add_number(&metadata->tree, count);
    for (size_t i = 0; i < ATTRIBUTE_LIMIT; i++) {
        if (attributes[i].value) {
            add_word(metadata, attributes[i].name);
            add_word(metadata, attributes[i].value);
        }
    }
    jfr_add_number(&metadata->tree, children);
}

#define ELEMENT(metadata, name, children, ...)                                                     \
    add_element(metadata, name, children, (struct attribute[ATTRIBUTE_LIMIT]){__VA_ARGS__})

static void add_field(struct metadata *metadata, const struct jfr_field_spec *field)
{
    bool is_time = field->style == STYLE_TIMESTAMP || field->style == STYLE_TIMESPAN;
    char id[12];
    snprintf(id, sizeof id, "%d", field->type);
    ELEMENT(metadata, "field", is_time, {"name", jfr_field_names[field->name]}, {"class", id},
            {"constantPool", field->style == STYLE_POOLED ? "true" : NULL},
            {"dimension", field->style == STYLE_ARRAY ? "1" : NULL});
    snprintf(id, sizeof id, "%d", field->style == STYLE_TIMESTAMP ? JFR_TIMESTAMP : JFR_TIMESPAN);
    if (is_time)
        ELEMENT(metadata, "annotation", 0, {"class", id}, {"value", "TICKS"});
}

static void add_type(struct metadata *metadata, enum jfr_type type)
{
    const struct jfr_type_spec *spec = &jfr_types[type];
    size_t count = 0;
    while (spec->fields[count].name)
        count++;
    char id[12];
    snprintf(id, sizeof id, "%d", type);
    ELEMENT(metadata, "class", count, {"name", spec->name}, {"id", id},
            {"superType", spec->super_type}, {"simpleType", spec->is_simple ? "true" : NULL});
    for (size_t i = 0; i < count; i++)
        add_field(metadata, &spec->fields[i]);
}

void jfr_add_metadata(struct text *text)
{
    struct metadata metadata = {0};
    ELEMENT(&metadata, "root", 2, {0});
    ELEMENT(&metadata, "metadata", JFR_WRITTEN_TYPES - JFR_BOOLEAN, {0});
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_WRITTEN_TYPES; type++)
        add_type(&metadata, type);
    ELEMENT(&metadata, "region", 0, {"locale", "en_US"}, {"gmtOffset", "0"});

    /* Its type, time, duration and id come first. */
    const uint8_t start[] = {JFR_METADATA_ID, 0, 0, RECORDING_VERSION};
    AUTO_TEXT struct text body = {0};
    text_add_bytes(&body, start, sizeof start);
    jfr_add_number(&body, intern_count(&metadata.words));
    text_add_bytes(&body, metadata.table.data, metadata.table.length);
    text_add_bytes(&body, metadata.tree.data, metadata.tree.length);
    jfr_add_record(text, &body);
    intern_free(&metadata.words);
    text_free(&metadata.table);
    text_free(&metadata.tree);
}
