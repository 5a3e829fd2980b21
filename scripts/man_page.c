/*
 * man-page <TEMPLATE >PAGE: fills in the lines @SYNOPSIS@, @COMMANDS@, @OPTIONS@ and @FORMATS@ from
 * the rows that the parser reads. It runs on the build machine, so it links nothing of jpns.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/options/spec.h"

#define EACH(item, array)                                                                          \
    for (__typeof__(&*(array)) item = array; (item) < (array) + sizeof(array) / sizeof *(array);   \
         (item)++)

static const struct command_spec commands[] = {
#define COMMAND(id, word, targets, ...) {.takes = (targets), #word, __VA_ARGS__},
#include "cli/options/command_rows.h"
};

static const struct format_spec formats[] = {
#define FORMAT(id, name, commands, writer, ...) {#name, commands, {__VA_ARGS__}},
#include "cli/options/format_rows.h"
};

static const struct option_spec options[] = {
#define STORE(kind, field) .offset = 0
#include "cli/options/option_rows.h"
};

static void put(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '\\' ? "\\e"
                                             : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
    fputs(after, stdout);
}

static void put_sentence(const char *words)
{
    putchar(toupper((unsigned char)*words));
    put("", words + 1, ".\n");
}

static void put_owners(unsigned owners)
{
    const char *before = "(";
    EACH(command, commands) {
        if (owners != IN_ALL && owners >> (command - commands) & 1) {
            put(before, command->name, "");
            before = ", ";
        }
    }
    puts(owners == IN_ALL ? "(all)" : ")");
}

static void put_synopsis(void)
{
    EACH(command, commands)
        EACH(usage, command->usages)
            if (*usage)
                put("\\fBjpns\\fR ", *usage, "\n");
}

static void put_commands(void)
{
    EACH(command, commands) {
        put(".TP\n.B ", command->name, "\n");
        put_sentence(command->summary);
        if (command->details)
            put("", command->details, "\n");
        if (formats[command->format].commands >> (command - commands) & 1)
            put("The default format is ", formats[command->format].name, ".\n");
        EACH(example, command->examples)
            if (*example)
                put(".br\n\\fB", *example, "\\fR\n");
    }
}

static void put_options(void)
{
    EACH(option, options) {
        puts(".TP");
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        put("\\fB\\-\\-", option->name, "\\fR");
        if (option->value)
            put(strchr(option->value, '|') ? " \\fB" : " \\fI", option->value, "\\fR");
        putchar('\n');
        put_owners(option->commands);
        put_sentence(option->help);
    }
}

static void put_formats(void)
{
    EACH(format, formats) {
        put(".TP\n.B ", format->name, "\n");
        put_owners(format->commands);
        EACH(suffix, format->suffixes)
            if (*suffix)
                put("\\&", *suffix, "\n");
    }
}

int main(void)
{
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "@SYNOPSIS@\n") == 0)
            put_synopsis();
        else if (strcmp(line, "@COMMANDS@\n") == 0)
            put_commands();
        else if (strcmp(line, "@OPTIONS@\n") == 0)
            put_options();
        else if (strcmp(line, "@FORMATS@\n") == 0)
            put_formats();
        else
            fputs(line, stdout);
    }
    return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin);
}
