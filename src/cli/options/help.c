#include "cli/options/help.h"

#include "cli/options/table.h"

enum {
    HELP_COLUMN = 26,
    HELP_WIDTH = 80,
};

/* Continues a line of `column` characters with wrapped words, from HELP_COLUMN on. */
static void add_explanation(struct text *text, size_t column, const char *words)
{
    bool fresh_line = column + 2 > HELP_COLUMN;
    while (*words) {
        size_t length = strcspn(words, " ");
        if (fresh_line || column + 1 + length > HELP_WIDTH) {
            text_add_char(text, '\n');
            column = 0;
            fresh_line = false;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        text_printf(text, "%*s%.*s", (int)gap, "", (int)length, words);
        column += gap + length;
        words += length + (words[length] == ' ');
    }
    text_add_char(text, '\n');
}

static void add_option(struct text *text, enum option_id id, enum command command)
{
    const struct option_spec *spec = &option_specs[id];
    size_t start = text->length;
    if (spec->letter)
        text_printf(text, "  -%c, --%s", spec->letter, spec->name);
    else
        text_printf(text, "      --%s", spec->name);
    if (spec->value)
        text_add_char(text, ' ');
    if (id == OPTION_FORMAT)
        text_add_formats(text, command);
    else if (spec->value)
        text_add(text, spec->value);
    AUTO_TEXT struct text help = {0};
    text_add(&help, spec->help);
    if (id == OPTION_OUTPUT && command == COMMAND_SAMPLE)
        text_add(&help, " (default: jpns-PID.html)");
    add_explanation(text, text->length - start, text_string(&help));
}

static void add_command_help(struct text *text, enum command command)
{
    const struct command_spec *spec = &command_specs[command];
    for (size_t i = 0; i < COUNT_OF(spec->usages) && spec->usages[i]; i++)
        text_printf(text, "%-6s jpns %s\n", i ? "" : "Usage:", spec->usages[i]);
    text_printf(text, "\n%c%s.\n\nOptions:\n", spec->summary[0] - 'a' + 'A', spec->summary + 1);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_fits(&option_specs[id], command))
            add_option(text, (enum option_id)id, command);
    for (size_t i = 0; i < COUNT_OF(spec->examples) && spec->examples[i]; i++)
        text_printf(text, "%s  %s\n", i ? "" : "\nExamples:\n", spec->examples[i]);
}

/* Options that the same commands take stand together, under the names of those commands. */
static void add_option_group(struct text *text, unsigned commands)
{
    bool all = commands == (1U << COMMAND_COUNT) - 1;
    const char *separator = "\nOptions of ";
    enum command first = COMMAND_LIST;
    for (int command = 0; command < COMMAND_COUNT && !all; command++) {
        if (commands >> command & 1) {
            text_printf(text, "%s%s", separator, command_specs[command].name);
            separator = ", ";
            first = first == COMMAND_LIST ? (enum command)command : first;
        }
    }
    text_add(text, all ? "\nOptions of all commands:\n" : ":\n");
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (option_specs[id].commands != commands)
            continue;
        add_option(text, (enum option_id)id, first);
        if (id == OPTION_FORMAT) {
            text_printf(text, "%*ssample: ", HELP_COLUMN, "");
            text_add_formats(text, COMMAND_SAMPLE);
            text_add_char(text, '\n');
        }
    }
}

static void add_program_help(struct text *text)
{
    text_add(text, "jpns shows the mixed Java and native stacks of a HotSpot JVM, from outside.\n"
                   "\nUsage:\n");
    for (int command = 0; command < COMMAND_COUNT; command++) {
        const struct command_spec *spec = &command_specs[command];
        text_printf(text, "  jpns %-32s%s\n", spec->usages[0], spec->summary);
        if (spec->usages[1])
            text_printf(text, "  jpns %s\n", spec->usages[1]);
    }
    uint64_t groups_shown = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        unsigned commands = option_specs[id].commands;
        if (!(groups_shown >> commands & 1))
            add_option_group(text, commands);
        groups_shown |= UINT64_C(1) << commands;
    }
    text_add(text, "\nExit status: 0 a result was written, 1 it was not, 2 a wrong command line.\n"
                   "`jpns COMMAND --help` has examples, and `man jpns` has the rest.\n");
}

void text_add_help(struct text *text, const struct options *options)
{
    if (options->command_named)
        add_command_help(text, options->command);
    else
        add_program_help(text);
}
