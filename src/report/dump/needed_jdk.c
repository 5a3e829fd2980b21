#include "report/dump/needed_jdk.h"

#include "base/escape.h"
#include "report/color.h"

static void add_if_known(struct text *text, const char *words, const char *value)
{
    if (value) {
        text_add(text, words);
        text_add_printable(text, value);
    }
}

void text_add_needed_jdk(struct text *text, const struct dump *dump, bool color)
{
    const struct needed_jdk *jdk = dump->needed_jdk;
    if (!jdk)
        return;
    color_begin(text, color, COLOR_ALERT);
    text_add(text, "Wrong or missing JDK: this core needs ");
    text_add(text, jdk->version ? "JDK" : "a JDK whose version it does not tell");
    add_if_known(text, " ", jdk->version);
    add_if_known(text, " from ", jdk->vendor);
    color_end(text, color);
    add_if_known(text, "\n   it ran ", jdk->libjvm);
    add_if_known(text, ", with build id ", jdk->build_id);
    text_printf(text, "\n   without that very file, %s; give its JDK with --java-home\n\n",
                jdk->has_java_frames ? "most of the VM's own frames have no names"
                                     : "there are no Java frames, names or locks");
}

void json_add_needed_jdk(struct json *json, const struct dump *dump)
{
    const struct needed_jdk *jdk = dump->needed_jdk;
    if (!jdk)
        return;
    json_begin_object(json, "needed_jdk");
    json_string(json, "version", jdk->version);
    json_string(json, "vendor", jdk->vendor);
    json_string(json, "libjvm", jdk->libjvm);
    json_string(json, "build_id", jdk->build_id);
    json_end_object(json);
}
