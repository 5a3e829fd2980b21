#include "cli/options/values.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"

#define DIGITS "0123456789"
#define LOWEST_RATE 0.01
#define HIGHEST_RATE 10000.0
#define LONGEST_SECONDS 1e9
#define LARGEST_BYTES 1e18
#define HIGHEST_PERCENT 1e6

bool store_flag(void *field, const char *word, const char *choices, struct error *error)
{
    (void)word, (void)choices, (void)error;
    return *(bool *)field = true;
}

bool store_word(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices, (void)error;
    *(const char **)field = word;
    return true;
}

bool store_list(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices, (void)error;
    VEC_PUSH((word_list *)field, word);
    return true;
}

/* Digits with at most one point, and none of strtod's other spellings. Gives what follows. */
static const char *parse_decimal(const char *word, double *number)
{
    char *end;
    *number = strtod(word, &end);
    return end > word && (size_t)(end - word) <= strspn(word, DIGITS ".") ? end : NULL;
}

static bool is_choice(const char *word, size_t length, const char *choices, unsigned *index)
{
    *index = 0;
    for (const char *choice = choices; *choice; ++*index) {
        size_t size = strcspn(choice, "|");
        if (size == length && strncasecmp(word, choice, length) == 0)
            return true;
        choice += size + (choice[size] == '|');
    }
    return false;
}

/* In seconds; 0 if it is none. */
static double unit_of_time(const char *word, size_t length)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"us|usec", 1e-6},
                 {"ms|msec|msecs|millis|millisecond|milliseconds", 0.001},
                 {"s|sec|secs|second|seconds", 1},
                 {"m|min|mins|minute|minutes", 60},
                 {"h|hr|hrs|hour|hours", 3600},
                 {"d|day|days", 86400}};
    unsigned index;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_choice(word, length, units[i].names, &index))
            return units[i].seconds;
    return 0;
}

/* "90", "1.5 min" or "1m30s": only a number on its own may lack its unit, and units must fall. */
static bool parse_time(const char *word, double *seconds)
{
    double number, above = LONGEST_SECONDS;
    *seconds = 0;
    for (const char *rest = word; *rest; rest += strspn(rest, " ")) {
        bool is_first = rest == word;
        if (!(rest = parse_decimal(rest, &number)))
            return false;
        rest += strspn(rest, " ");
        size_t length = strcspn(rest, DIGITS ". ");
        double unit = is_first && !*rest ? 1 : unit_of_time(rest, length);
        if (unit == 0 || unit >= above)
            return false;
        *seconds += number * unit;
        above = unit;
        rest += length;
    }
    return *word;
}

bool store_duration(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices;
    double seconds;
    if (parse_time(word, &seconds)) {
        if (seconds < 0.001)
            return fail(error, ERROR_USAGE, "'%s' is too short: the least is 1ms", word);
        if (seconds > LONGEST_SECONDS)
            return fail(error, ERROR_USAGE, "'%s' is too long", word);
        *(uint64_t *)field = (uint64_t)(seconds * (double)NS_PER_SECOND + 0.5);
        return true;
    }
    return fail(error, ERROR_USAGE, "'%s' is not a time such as 30, 30s, 500ms, 2m or 1h", word);
}

bool store_moment(void *field, const char *word, const char *choices, struct error *error)
{
    struct moment *moment = field;
    *moment = (struct moment){.is_given = true, .is_time_of_day = strchr(word, ':')};
    double seconds = 0;
    if (!moment->is_time_of_day) {
        bool is_zero = parse_time(word, &seconds) && seconds <= 0;
        return is_zero || store_duration(&moment->ns, word, choices, error);
    }
    struct tm time = {0};
    const char *rest = strptime(word, "%H:%M", &time);
    if (rest && *rest == ':')
        rest = parse_decimal(rest + 1, &seconds);
    if (!rest || *rest || seconds >= 60)
        return fail(error, ERROR_USAGE, "'%s' is not a time of day such as 14:03 or 14:03:20.5",
                    word);
    moment->ns =
        (uint64_t)((time.tm_hour * 3600 + time.tm_min * 60 + seconds) * (double)NS_PER_SECOND +
                   0.5);
    return true;
}

bool store_rate(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices;
    double *rate = field;
    const char *unit = parse_decimal(word, rate);
    unsigned index;
    unit = unit ? unit + strspn(unit, " ") : NULL;
    if (unit && (*unit == 'k' || *unit == 'K')) {
        *rate *= 1000;
        unit++;
    }
    if (!unit || (*unit && !is_choice(unit, strlen(unit), "hz|/s|/sec", &index)) ||
        *rate < LOWEST_RATE || *rate > HIGHEST_RATE)
        return fail(error, ERROR_USAGE, "'%s' is not a number from %g to %g", word, LOWEST_RATE,
                    HIGHEST_RATE);
    return true;
}

bool store_size(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices;
    double bytes;
    unsigned index = 0;
    const char *unit = parse_decimal(word, &bytes);
    unit = unit ? unit + strspn(unit, " ") : NULL;
    if (unit && is_choice(unit, strnlen(unit, 1), "k|m|g|t", &index)) {
        bytes *= (double)(UINT64_C(1024) << 10 * index);
        unit++;
    }
    if (!unit || (*unit && !is_choice(unit, strlen(unit), "b|ib", &index)) || bytes < 1 ||
        bytes > LARGEST_BYTES)
        return fail(error, ERROR_USAGE, "'%s' is not a size such as 500k, 200M or 2G", word);
    *(uint64_t *)field = (uint64_t)bytes;
    return true;
}

bool store_percent(void *field, const char *word, const char *choices, struct error *error)
{
    (void)choices;
    double *percent = field;
    const char *rest = parse_decimal(word, percent);
    return (rest && (!*rest || strcmp(rest, "%") == 0) && *percent > 0 &&
            *percent <= HIGHEST_PERCENT) ||
           fail(error, ERROR_USAGE, "'%s' is not a percentage above 0, such as 90 or 90%%", word);
}

bool store_choice(void *field, const char *word, const char *choices, struct error *error)
{
    return is_choice(word, strlen(word), choices, field) ||
           fail(error, ERROR_USAGE, "'%s' is not one of %s", word, choices);
}
