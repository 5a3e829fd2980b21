#include "recording/collapsed_reader.h"

#include <sys/param.h>

#include "base/text.h"

enum {
    LINE_LIMIT = 64 << 20,
    COUNT_DIGITS = 15,
    NUMBER_DIGITS = 9,
};

struct reader {
    struct stack_table *table;
    struct intern_pool labels;
    frame_indexes frame_of_label;
    struct text line;
};

/* Cuts off `mark`, at most so many digits and `end`, if the string ends in them. */
static bool cut_number(char *string, const char *mark, size_t most, const char *end,
                       uint64_t *number)
{
    size_t length = strlen(string), digits = 0;
    if (length < strlen(end) || strcmp(string + length - strlen(end), end) != 0)
        return false;
    for (length -= strlen(end);
         length > 0 && string[length - 1] >= '0' && string[length - 1] <= '9'; length--)
        digits++;
    if (!digits || digits > most || length <= strlen(mark) ||
        strncmp(string + length - strlen(mark), mark, strlen(mark)) != 0)
        return false;
    *number = strtoull(string + length, NULL, 10);
    string[length - strlen(mark)] = '\0';
    return true;
}

/* Gives X for a label that ends in _[X], and cuts that off. */
static char cut_suffix(char *label)
{
    size_t length = strlen(label);
    if (length <= 4 || strncmp(label + length - 4, "_[", 2) != 0 || label[length - 1] != ']' ||
        !strchr("01jik", label[length - 2]))
        return '\0';
    label[length - 4] = '\0';
    return label[length - 2];
}

/* Without a suffix to say so, a Java method is told by its shape: Class.method, and not foo.part.0.
 */
static bool looks_like_java(const char *label, const char *dot)
{
    if (label[0] == '/' || label[0] == '[' || strpbrk(label, " :") || strstr(label, ".so"))
        return false;
    return (dot[1] < '0' || dot[1] > '9') &&
           (strchr(label, '/') || (label[0] >= 'A' && label[0] <= 'Z'));
}

static uint32_t parse_frame(struct stack_table *table, char *label)
{
    char suffix = cut_suffix(label);
    uint64_t line = 0;
    cut_number(label, ":", NUMBER_DIGITS, "", &line);
    struct location frame = {
        .kind = LOCATION_UNKNOWN, .inlined = suffix == 'i', .line = (int)line, .bci = UNKNOWN_BCI};
    const char *dot = strrchr(label, '.');
    if (dot && suffix != 'k' && ((suffix && suffix != 'i') || looks_like_java(label, dot))) {
        frame.class_name = stack_table_class_name(table, label, (size_t)(dot - label));
        frame.method_name = dot + 1;
        frame.tier = suffix == '0' ? 0 : UNKNOWN_TIER;
        frame.compiler = suffix == '1' ? "c1" : NULL;
        if (suffix)
            frame.kind = suffix == '0' ? LOCATION_INTERPRETED : LOCATION_COMPILED;
    } else {
        frame.symbol = frame.short_symbol = label;
        if (suffix == 'k')
            frame.kind = LOCATION_KERNEL;
    }
    return stack_table_frame(table, &frame);
}

static uint32_t frame_of(struct reader *reader, char *label)
{
    uint32_t number = intern_number(intern_string(&reader->labels, label));
    if (number == reader->frame_of_label.count)
        VEC_PUSH(&reader->frame_of_label, parse_frame(reader->table, label));
    return reader->frame_of_label.items[number];
}

static bool parse_line(struct reader *reader, char *line, struct event *event)
{
    static const char incomplete[] = "[incomplete: ";
    if (!cut_number(line, " ", COUNT_DIGITS, "", &event->count))
        return false;
    struct event_thread thread = {.jvm = event->jvm, .name = "[unnamed]"};
    const struct call *top = NULL;
    const char *reason = NULL;
    for (char *label; (label = strsep(&line, ";"));) {
        uint64_t tid;
        if (!top && label[0] == '[' && cut_number(label, " tid=", NUMBER_DIGITS, "]", &tid)) {
            thread.name = label + 1;
            thread.tid = thread.nid = (pid_t)tid;
        } else if (!top && strncmp(label, incomplete, strlen(incomplete)) == 0 &&
                   label[strlen(label) - 1] == ']') {
            label[strlen(label) - 1] = '\0';
            reason = label + strlen(incomplete);
        } else {
            top = stack_table_call(reader->table, top, frame_of(reader, label));
        }
    }
    event->weight = event->count;
    event->thread = stack_table_thread(reader->table, &thread);
    event->stack = stack_table_stack(reader->table, top, reason);
    return true;
}

static size_t trimmed_length(const uint8_t *line, size_t length)
{
    while (length && strchr(" \t\r", line[length - 1]))
        length--;
    return length;
}

static bool read_lines(struct reader *reader, struct recording_input *input,
                       const struct jvm_info *jvm, struct error *error)
{
    size_t stacks = 0;
    struct span rest = input->bytes;
    for (size_t number = 1; rest.size; number++) {
        const uint8_t *end = memchr(rest.bytes, '\n', MIN(rest.size, LINE_LIMIT));
        size_t length = end ? (size_t)(end - rest.bytes) : rest.size;
        bool is_text = length < LINE_LIMIT && !memchr(rest.bytes, '\0', length);
        size_t kept = is_text ? trimmed_length(rest.bytes, length) : 0;
        reader->line.length = 0;
        text_add_bytes(&reader->line, rest.bytes, kept);
        rest = span_from(rest, length + (end != NULL));
        if (is_text && (!*text_string(&reader->line) || reader->line.data[0] == '#'))
            continue;
        struct event event = {.jvm = jvm};
        if (is_text && parse_line(reader, reader->line.data, &event)) {
            if (!stacks++)
                input->sink.add(input->sink.context, &(struct event){EVENT_INTERVAL, .jvm = jvm});
            if (event.count)
                input->sink.add(input->sink.context, &event);
        } else if (stacks && is_text && !end) {
            input->is_cut = true;
        } else if (stacks) {
            return fail(error, ERROR_DAMAGED, "it is damaged: line %zu is not a stack and a count",
                        number);
        } else {
            return fail(error, ERROR_DAMAGED, "it is neither a JFR recording nor collapsed stacks");
        }
    }
    return true;
}

bool collapsed_read(struct recording_input *input, enum sample_mode mode, struct error *error)
{
    struct span head = {input->bytes.bytes, MIN(input->bytes.size, LINE_LIMIT)};
    if (!memchr(head.bytes, '\n', head.size) && !memchr(head.bytes, '\0', head.size) &&
        memchr(head.bytes, '\r', trimmed_length(head.bytes, head.size)))
        return fail(error, ERROR_DAMAGED, "its lines end in carriage returns, not in newlines");
    struct jvm_info jvm = {
        .target.live = true, .title = input->name, .mode = mode, .blind_to_pauses = true};
    struct reader reader = {.table = input->table};
    bool read = read_lines(&reader, input, stack_table_jvm(input->table, &jvm), error);
    intern_free(&reader.labels);
    VEC_FREE(&reader.frame_of_label);
    text_free(&reader.line);
    return read;
}
