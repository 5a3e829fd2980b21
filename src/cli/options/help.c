#include "cli/options/help.h"

#include "cli/options/formats.h"
#include "cli/options/table.h"

enum {
    LIST_COLUMN = 10,
    HELP_COLUMN = 26,
    HELP_WIDTH = 80,
};

/* Continues a line of `column` characters with wrapped words, from `margin` on. */
static void add_wrapped(struct text *text, size_t column, size_t margin, const char *words)
{
    bool fresh_line = column && column + 2 > margin;
    while (*words) {
        size_t length = strcspn(words, " ");
        if (fresh_line || column + 1 + length > HELP_WIDTH) {
            text_add_char(text, '\n');
            column = 0;
            fresh_line = false;
        }
        size_t gap = column <= margin ? margin - column : 1;
        text_printf(text, "%*s%.*s", (int)gap, "", (int)length, words);
        column += gap + length;
        words += length + (words[length] == ' ');
    }
    text_add_char(text, '\n');
}

/* For one command, or for all that take the option if `command` is COMMAND_COUNT. */
static void add_option(struct text *text, const struct option_spec *spec, enum command command)
{
    bool is_format = strcmp(spec->name, "format") == 0;
    size_t start = text->length;
    if (spec->letter)
        text_printf(text, "  -%c, --%s", spec->letter, spec->name);
    else
        text_printf(text, "      --%s", spec->name);
    if (spec->value)
        text_add_char(text, ' ');
    if (is_format && command < COMMAND_COUNT)
        text_add_formats(text, command);
    else if (spec->value)
        text_add(text, spec->value);
    add_wrapped(text, text->length - start, HELP_COLUMN, spec->help);
    for (enum command each = 0; is_format && command == COMMAND_COUNT && each < command; each++) {
        if (has_command(spec->commands, each)) {
            text_printf(text, "%*s%s: ", LIST_COLUMN, "", command_specs[each].name);
            text_add_formats(text, each);
            text_add_char(text, '\n');
        }
    }
}

static void add_command_help(struct text *text, enum command command)
{
    const struct command_spec *spec = &command_specs[command];
    for (size_t i = 0; i < COUNT_OF(spec->usages) && spec->usages[i]; i++)
        text_printf(text, "%-6s jpns %s\n", i ? "" : "Usage:", spec->usages[i]);
    text_printf(text, "\n%c%s.\n", spec->summary[0] - 'a' + 'A', spec->summary + 1);
    if (spec->details)
        add_wrapped(text, 0, 0, spec->details);
    text_add(text, "\nOptions:\n");
    EACH_OPTION(option)
        if (has_command(option->commands, command))
            add_option(text, option, command);
    for (size_t i = 0; i < COUNT_OF(spec->examples) && spec->examples[i]; i++)
        text_printf(text, "%s  %s\n", i ? "" : "\nExamples:\n", spec->examples[i]);
}

/* Options that the same commands take stand together, under the names of those commands. */
static void add_option_group(struct text *text, unsigned commands)
{
    const char *separator = "\nOptions of ";
    for (enum command command = 0; command < COMMAND_COUNT && commands != IN_ALL; command++) {
        if (has_command(commands, command)) {
            text_printf(text, "%s%s", separator, command_specs[command].name);
            separator = ", ";
        }
    }
    text_add(text, commands == IN_ALL ? "\nOptions of all commands:\n" : ":\n");
    EACH_OPTION(spec)
        if (spec->commands == commands)
            add_option(text, spec, COMMAND_COUNT);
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
    bool shown[IN_ALL + 1] = {0};
    EACH_OPTION(spec) {
        if (!shown[spec->commands])
            add_option_group(text, spec->commands);
        shown[spec->commands] = true;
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
