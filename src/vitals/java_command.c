#include "vitals/java_command.h"

#include <stdbool.h>

#include "base/alloc.h"

static bool takes_value(const char *option)
{
    static const char *const options[] = {
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--upgrade-module-path",
        "--add-modules",
        "--limit-modules",
        "--add-exports",
        "--add-opens",
        "--add-reads",
        "--patch-module",
        "--enable-native-access",
        "--source",
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The word that the java launcher takes for the program, or NULL. */
static const char *launched_word(const char *command_line, size_t size)
{
    static const char module[] = "--module=";
    if (strcmp(base_name(command_line), "java") != 0)
        return NULL;
    bool is_value = true;
    for (const char *word = command_line; word < command_line + size; word += strlen(word) + 1) {
        if (is_value) {
            is_value = false;
        } else if (strncmp(word, module, strlen(module)) == 0) {
            return word + strlen(module);
        } else if (word[0] != '-') {
            /* An argument file may name the class, and then the next word is an argument. */
            return word[0] == '@' ? NULL : word;
        } else {
            is_value = takes_value(word);
        }
    }
    return NULL;
}

static bool has_word(const char *text, const char *word)
{
    const char *found = strstr(text, word);
    return found && (found == text || found[-1] == ' ');
}

void text_add_main_class(struct text *text, const char *command_line, size_t size,
                         const char *java_command)
{
    /* The command line keeps the spaces in a jar's path apart from those between arguments. */
    const char *word = size ? launched_word(command_line, size) : NULL;
    if (word && (!java_command || has_word(java_command, word)))
        text_add(text, word);
    else if (java_command && java_command[0])
        text_add_bytes(text, java_command, strcspn(java_command, " "));
    else
        text_printf(text, "[%s]", size ? base_name(command_line) : "?");
}

/* The length without the suffix, if it is that of a file that Java runs. */
static size_t stem_length(const char *program)
{
    const char *dot = strrchr(program, '.');
    bool is_file =
        dot && (strcmp(dot, ".jar") == 0 || strcmp(dot, ".war") == 0 || strcmp(dot, ".java") == 0);
    return is_file ? (size_t)(dot - program) : strlen(program);
}

void text_add_program_name(struct text *text, const char *program)
{
    const char *base = base_name(program);
    if (*base == '[')
        text_add_bytes(text, base + 1, strcspn(base + 1, "]"));
    else
        text_add_bytes(text, base, stem_length(base));
}

enum name_match main_class_match(const char *program, const char *name)
{
    const char *base = base_name(program);
    const char *dot = strrchr(base, '.');
    if (strcmp(program, name) == 0)
        return NAME_WHOLE;
    if (strcmp(base, name) == 0)
        return NAME_SHORT;
    if (!dot)
        return NAME_OTHER;
    size_t stem = stem_length(base);
    bool fits = base[stem] ? strlen(name) == stem && strncmp(base, name, stem) == 0
                           : strcmp(dot + 1, name) == 0;
    return fits ? NAME_SHORT : NAME_OTHER;
}
