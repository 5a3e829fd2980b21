#include "cli/options/values.h"

#include <limits.h>
#include <strings.h>

#include "base/clock.h"

#define DIGITS "0123456789"
#define LOWEST_RATE 0.01
#define HIGHEST_RATE 10000.0
#define LONGEST_SECONDS 1e9

bool parse_pid(const char *word, pid_t *pid, struct error *error)
{
    unsigned long long number = strtoull(word, NULL, 10);
    if (number == 0 || number > INT_MAX)
        return fail(error, ERROR_USAGE,
                    "%s is not a possible pid; for a file of that name write ./%s", word, word);
    *pid = (pid_t)number;
    return true;
}

/* Digits with at most one point, and none of strtod's other spellings. Gives what follows. */
static const char *parse_decimal(const char *word, double *number)
{
    char *end;
    *number = strtod(word, &end);
    return end > word && (size_t)(end - word) <= strspn(word, DIGITS ".") ? end : NULL;
}

bool parse_duration(const char *word, uint64_t *ns, struct error *error)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    double number;
    const char *unit = parse_decimal(word, &number);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) != 0)
            continue;
        double seconds = number * units[i].seconds;
        if (seconds < 0.001)
            return fail(error, ERROR_USAGE, "'%s' is too short: the least is 1ms", word);
        if (seconds > LONGEST_SECONDS)
            return fail(error, ERROR_USAGE, "'%s' is too long", word);
        *ns = (uint64_t)(seconds * (double)NS_PER_SECOND + 0.5);
        return true;
    }
    return fail(error, ERROR_USAGE, "'%s' is not a time such as 30, 30s, 500ms, 2m or 1h", word);
}

bool parse_rate(const char *word, double *rate, struct error *error)
{
    const char *unit = parse_decimal(word, rate);
    if (!unit || (*unit && strcasecmp(unit, "hz") != 0) || *rate < LOWEST_RATE ||
        *rate > HIGHEST_RATE)
        return fail(error, ERROR_USAGE, "'%s' is not a number from %g to %g", word, LOWEST_RATE,
                    HIGHEST_RATE);
    return true;
}

bool parse_choice(const char *word, const char *choices, int *index, struct error *error)
{
    *index = 0;
    for (const char *choice = choices; *choice; ++*index) {
        size_t length = strcspn(choice, "|");
        if (strlen(word) == length && strncmp(word, choice, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return fail(error, ERROR_USAGE, "'%s' is not one of %s", word, choices);
}

/* The length of the longest of the format's suffixes that ends the path. */
static size_t suffix_match(const struct format_spec *spec, const char *path)
{
    size_t longest = 0, path_length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(spec->suffixes) && spec->suffixes[i]; i++) {
        size_t length = strlen(spec->suffixes[i]);
        if (length > longest && length <= path_length &&
            strcasecmp(path + path_length - length, spec->suffixes[i]) == 0)
            longest = length;
    }
    return longest;
}

/* The command's own formats win over another command's. */
static const struct format_spec *format_of_path(enum command command, const char *path)
{
    const struct format_spec *own = NULL, *other = NULL;
    for (const struct format_spec *spec = format_specs; spec->name; spec++) {
        size_t length = suffix_match(spec, path);
        if (length && spec->command != command)
            other = spec;
        else if (length && (!own || length > suffix_match(own, path)))
            own = spec;
    }
    return own ? own : other;
}

bool choose_format(enum command command, const char *name, const char *path, enum format *format,
                   struct error *error)
{
    static const struct format_spec flight_recording = {.suffixes = {".jfr"}};
    AUTO_TEXT struct text choices = {0};
    text_add_formats(&choices, command);
    const struct format_spec *implied = !name && path ? format_of_path(command, path) : NULL;
    if (implied && implied->command != command)
        return fail(error, ERROR_USAGE,
                    "'%s' looks like %s, which `jpns %s` writes; %s writes %s (see -f)", path,
                    implied->name, command_specs[implied->command].name,
                    command_specs[command].name, text_string(&choices));
    if (!name && path && suffix_match(&flight_recording, path))
        return fail(error, ERROR_USAGE, "'%s' looks like a flight recording; %s writes %s (see -f)",
                    path, command_specs[command].name, text_string(&choices));
    if (implied)
        name = implied->name;
    for (const struct format_spec *spec = format_specs; spec->name; spec++) {
        if (spec->command == command && (!name || strcmp(name, spec->name) == 0)) {
            *format = spec->format;
            return true;
        }
    }
    return !name || fail(error, ERROR_USAGE, "--format: '%s' is not one of %s's formats, %s", name,
                         command_specs[command].name, text_string(&choices));
}
