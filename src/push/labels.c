#include "push/labels.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/escape.h"
#include "base/unicode.h"
#include "target/proc/open_in_root.h"
#include "target/proc/procfs.h"
#include "vitals/java_command.h"

#define SERVICE_KEY "service_name"
#define KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."

enum {
    /* Pyroscope's limits. Of its 30 labels, it takes four for itself, and jpns a few more. */
    MOST_USER_LABELS = 20,
    LONGEST_KEY = 1024,
    LONGEST_VALUE = 2048,

    LONGEST_FOUND_VALUE = 256,
    PROC_FILE_LIMIT = 1 << 20,
    CONTAINER_ID_DIGITS = 64,
    SHORT_ID_DIGITS = 12,
};

/* What follows "KEY=" at the start of the word, or NULL. */
static const char *value_for(const char *word, const char *key, size_t length)
{
    return strncmp(word, key, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

static const char *user_value(struct user_labels labels, const char *key, size_t length)
{
    const char *value = NULL;
    for (size_t i = 0; i < labels.count && !value; i++)
        value = value_for(labels.words[i], key, length);
    return value;
}

static bool check_label(const char *word, struct user_labels earlier, struct error *error)
{
    size_t length = strcspn(word, "=");
    int shown = (int)MIN(length, LONGEST_FOUND_VALUE);
    if (!word[length] || !length)
        return fail(error, ERROR_USAGE, "--label: '%.*s' is not KEY=VALUE", shown ?: 1, word);
    if (strspn(word, KEY_CHARACTERS) < length || isdigit((unsigned char)*word))
        return fail(error, ERROR_USAGE,
                    "--label: the key '%.*s' may have only letters, digits, _ and ., and may not "
                    "begin with a digit",
                    shown, word);
    if (strncmp(word, "__", 2) == 0 || value_for(word, "pyroscope_spy", strlen("pyroscope_spy")))
        return fail(error, ERROR_USAGE, "--label: the key '%.*s' is Pyroscope's own", shown, word);
    if (user_value(earlier, word, length))
        return fail(error, ERROR_USAGE, "--label: '%.*s' is given twice", shown, word);

    const char *value = word + length + 1;
    if (length > LONGEST_KEY || strlen(value) > LONGEST_VALUE)
        return fail(error, ERROR_USAGE, "--label: a key may have %d bytes, and a value %d",
                    LONGEST_KEY, LONGEST_VALUE);
    if (strpbrk(value, ",}"))
        return fail(error, ERROR_USAGE,
                    "--label: Pyroscope would end the value of '%.*s' at its , or }; for several "
                    "labels, repeat --label",
                    shown, word);
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, value);
    return strcmp(text_string(&printable), value) == 0 ||
           fail(error, ERROR_USAGE, "--label: the value of '%.*s' is not printable UTF-8", shown,
                word);
}

bool labels_check(struct user_labels labels, struct error *error)
{
    if (labels.count > MOST_USER_LABELS)
        return fail(error, ERROR_USAGE, "--label: Pyroscope has room for at most %d",
                    MOST_USER_LABELS);
    for (size_t i = 0; i < labels.count; i++)
        if (!check_label(labels.words[i], (struct user_labels){labels.words, i}, error))
            return false;
    return true;
}

/* The name that the JVM's deployment gives it for other agents. */
static bool add_declared_service(struct text *service, int process)
{
    static const char *const variables[] = {"PYROSCOPE_APPLICATION_NAME", "OTEL_SERVICE_NAME"};
    AUTO_TEXT struct text words = {0};
    procfs_read_all(process, "environ", &words, PROC_FILE_LIMIT);
    const char *first = text_string(&words);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        for (const char *word = first; word < first + words.length; word += strlen(word) + 1) {
            const char *value = value_for(word, variables[i], strlen(variables[i]));
            if (value && value[strspn(value, " ")]) {
                text_add(service, value);
                return true;
            }
        }
    }
    return false;
}

static void add_service(struct text *service, int process)
{
    if (add_declared_service(service, process))
        return;
    AUTO_TEXT struct text words = {0}, program = {0};
    procfs_read_all(process, "cmdline", &words, PROC_FILE_LIMIT);
    text_add_main_class(&program, text_string(&words), words.length, NULL);
    text_add_program_name(service, text_string(&program));
}

/* Docker, containerd, CRI-O and Podman all put the container's id into its cgroup's path. */
static bool add_container_id(struct text *container, int process)
{
    AUTO_TEXT struct text groups = {0};
    procfs_read_all(process, "cgroup", &groups, PROC_FILE_LIMIT);
    const char *innermost = NULL;
    for (const char *cursor = text_string(&groups); *cursor;) {
        size_t digits = strspn(cursor, "0123456789abcdef");
        innermost = digits == CONTAINER_ID_DIGITS ? cursor : innermost;
        cursor += digits ?: 1;
    }
    text_add_bytes(container, innermost, innermost ? SHORT_ID_DIGITS : 0);
    return innermost;
}

static void add_container(struct text *container, int process, const char *host)
{
    struct procfs_status status;
    if (add_container_id(container, process) || !procfs_read_status(process, "status", &status) ||
        !status.nested)
        return;
    char name[HOST_NAME_MAX + 1] = "";
    AUTO_CLOSE int root = openat(process, "root", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int file = open_in_root(root, "/etc/hostname");
    if (file >= 0 && procfs_reread(file, name, sizeof name))
        name[strcspn(name, "\r\n")] = '\0';
    struct stat namespace;
    if (*name && strcmp(name, host) != 0)
        text_add(container, name);
    else if (fstatat(process, "ns/pid", &namespace, 0) == 0)
        text_printf(container, "pidns-%lu", (unsigned long)namespace.st_ino);
}

/* The syntax has no escapes, so what would end a value has to be replaced. */
static void add_found(struct text *text, struct user_labels labels, const char *key,
                      const char *raw)
{
    if (!*raw || user_value(labels, key, strlen(key)))
        return;
    AUTO_TEXT struct text value = {0};
    text_add_printable(&value, raw);
    text_cut(&value, LONGEST_FOUND_VALUE);
    for (size_t i = 0; i < value.length; i++)
        if (strchr(",{}=", value.data[i]))
            value.data[i] = '_';
    text_printf(text, "%s=%s,", key, text_string(&value));
}

void text_add_series(struct text *text, struct user_labels labels, pid_t pid)
{
    pid_t tid;
    AUTO_CLOSE int leader = procfs_open_process(pid);
    AUTO_CLOSE int process = procfs_open_living_thread(leader, pid, &tid);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    AUTO_TEXT struct text service = {0}, container = {0}, number = {0};
    text_add(&service, user_value(labels, SERVICE_KEY, strlen(SERVICE_KEY)) ?: "");
    if (!service.length)
        add_service(&service, process);
    add_container(&container, process, host);
    text_add_decimal(&number, pid);

    /* This name allows fewer characters than the label, which the server prefers to it. */
    const char *name = service.length ? text_string(&service) : "java";
    for (size_t i = 0; name[i] && i < LONGEST_FOUND_VALUE; i++)
        text_add_char(text, strchr(KEY_CHARACTERS "-/", name[i]) ? name[i] : '_');
    text_add_char(text, '{');
    add_found(text, labels, SERVICE_KEY, name);
    add_found(text, labels, "host", host);
    add_found(text, labels, "container", text_string(&container));
    add_found(text, labels, "pid", text_string(&number));
    for (size_t i = 0; i < labels.count; i++)
        if (strchr(labels.words[i], '=')[1])
            text_printf(text, "%s,", labels.words[i]);
}
