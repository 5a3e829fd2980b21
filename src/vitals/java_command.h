/* What a JVM runs, without its arguments, which may hold secrets. */
#pragma once

#include "base/text.h"

/*
 * Adds the main class, module, jar or source file, or else the program's name in brackets.
 * `command_line` has a NUL after each word. `java_command` is what the JVM was told by its
 * launcher, the same followed by the arguments; it may be NULL.
 */
void text_add_main_class(struct text *text, const char *command_line, size_t size,
                         const char *java_command);

/* Adds what text_add_main_class gave, without a module, folders, ".jar" or brackets. */
void text_add_program_name(struct text *text, const char *program);

enum name_match {
    NAME_OTHER,
    NAME_SHORT, /* without the package, the module, the folders or ".jar" */
    NAME_WHOLE,
};

/* How well a word of the user's fits what text_add_main_class gave. */
enum name_match main_class_match(const char *program, const char *name);
