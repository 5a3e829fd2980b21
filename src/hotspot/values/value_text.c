#include "hotspot/values/value_text.h"

#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/unicode.h"

enum {
    ELEMENT_CHARACTERS = 40,
    ENUM_NAME_LIMIT = 1024,
};

static const char *primitive_name(char type)
{
    static const char types[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char",  "short",
                                        "int",     "long", "float", "double"};
    const char *found = type ? strchr(types, type) : NULL;
    return found ? names[found - types] : NULL;
}

size_t descriptor_length(const char *descriptor)
{
    const char *element = descriptor + strspn(descriptor, "[");
    const char *last = *element == 'L'            ? strchr(element, ';')
                       : primitive_name(*element) ? element
                                                  : NULL;
    return last ? (size_t)(last + 1 - descriptor) : 0;
}

/* Gives the number of dimensions that it left out. */
static size_t add_element_type(struct text *text, const char *descriptor)
{
    size_t length = descriptor_length(descriptor);
    size_t dimensions = strspn(descriptor, "[");
    const char *primitive = primitive_name(descriptor[dimensions]);
    if (!length || primitive) {
        text_add(text, primitive ? primitive : "?");
        return dimensions;
    }
    for (size_t i = dimensions + 1; i + 1 < length; i++)
        text_add_char(text, (char)(descriptor[i] == '/' ? '.' : descriptor[i]));
    return dimensions;
}

void text_add_type(struct text *text, const char *descriptor)
{
    for (size_t dimensions = add_element_type(text, descriptor); dimensions > 0; dimensions--)
        text_add(text, "[]");
}

void text_add_class_name(struct text *text, const struct klass *klass)
{
    if (*klass->name == '[')
        text_add_type(text, klass->name);
    else
        text_add(text, klass->name);
}

/* The fewest digits, but at least two, that read back as the same number. Gives the exponent. */
static int shortest_digits(double magnitude, bool is_float, char *digits, size_t size)
{
    for (int decimals = 1; decimals <= 16; decimals++) {
        snprintf(digits, size, "%.*e", decimals, magnitude);
        if ((is_float ? (double)strtof(digits, NULL) : strtod(digits, NULL)) == magnitude)
            break;
    }
    char *end = digits + strcspn(digits, "e");
    int exponent = (int)strtol(end + 1, NULL, 10);
    char *kept = digits;
    for (const char *digit = digits; digit < end; digit++)
        if (*digit >= '0' && *digit <= '9')
            *kept++ = *digit;
    while (kept > digits + 1 && kept[-1] == '0')
        kept--;
    *kept = '\0';
    return exponent;
}

/* As Double.toString does. */
static void add_floating(struct text *text, double number, bool is_float)
{
    char digits[40];
    text_add(text, signbit(number) && !isnan(number) ? "-" : "");
    if (!isfinite(number)) {
        text_add(text, isnan(number) ? "NaN" : "Infinity");
        return;
    }
    int exponent = shortest_digits(fabs(number), is_float, digits, sizeof digits);
    int count = (int)strlen(digits);
    if (exponent < -3 || exponent >= 7) {
        text_printf(text, "%c.%sE%d", digits[0], count > 1 ? digits + 1 : "0", exponent);
    } else if (exponent < 0) {
        text_printf(text, "0.%.*s%s", -exponent - 1, "00", digits);
    } else {
        int whole = exponent + 1;
        text_printf(text, "%.*s%.*s.%s", whole, digits, whole > count ? whole - count : 0, "000000",
                    count > whole ? digits + whole : "0");
    }
}

static void add_character(struct text *text, uint32_t codepoint, char quote)
{
    static const char plain[] = "\n\r\t\\";
    const char *special = codepoint && codepoint < 0x80 ? strchr(plain, (int)codepoint) : NULL;
    if (special || codepoint == (uint32_t)quote)
        text_printf(text, "\\%c", special ? "nrt\\"[special - plain] : quote);
    else if (is_control_codepoint(codepoint) || (codepoint >= 0xd800 && codepoint < 0xe000))
        text_printf(text, "\\u%04x", codepoint);
    else
        text_add_codepoint(text, codepoint);
}

static void add_primitive(struct text *text, char type, uint64_t bits)
{
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } number = {bits};
    switch (type) {
    case 'Z':
        text_add(text, (uint8_t)bits ? "true" : "false");
        break;
    case 'C':
        text_add_char(text, '\'');
        add_character(text, (uint16_t)bits, '\'');
        text_add_char(text, '\'');
        break;
    case 'B':
        text_add_decimal(text, (int8_t)bits);
        break;
    case 'S':
        text_add_decimal(text, (int16_t)bits);
        break;
    case 'I':
        text_add_decimal(text, (int32_t)bits);
        break;
    case 'J':
        text_add_decimal(text, (int64_t)bits);
        break;
    case 'F':
    case 'D':
        add_floating(text, type == 'F' ? number.as_float : number.as_double, type == 'F');
        break;
    default:
        text_add(text, "raw ");
        text_add_hex(text, bits, 1);
    }
}

bool text_add_quoted(struct text *text, struct vm *vm, struct object string, size_t limit)
{
    AUTO_TEXT struct text characters = {0};
    size_t length;
    if (!object_text(vm, string, limit, &characters, &length))
        return false;
    text_add_char(text, '"');
    for (const char *next = text_string(&characters); *next;)
        add_character(text, utf8_next(&next), '"');
    text_add_char(text, '"');
    if (length > limit)
        text_printf(text, "... (first %zu of %zu characters)", limit, length);
    return true;
}

static void add_box(struct text *text, const struct klass *klass, const struct java_value *content)
{
    text_printf(text, "%s(", klass->name);
    add_primitive(text, content->type, content->bits);
    text_add_char(text, ')');
}

static bool add_allocated_box(struct text *text, struct vm *vm, struct object object)
{
    const struct field *field = box_field(vm, object.klass);
    if (!field)
        return false;
    struct java_value content = value_at(vm, object.address + field->offset, field->signature);
    if (content.state == VALUE_KNOWN)
        add_box(text, object.klass, &content);
    return content.state == VALUE_KNOWN;
}

static bool add_enum(struct text *text, struct vm *vm, struct object object)
{
    /* A constant with a body of its own is an instance of a subclass. */
    struct klass *klass = object.klass;
    for (int level = 0; level < 2 && klass; level++) {
        struct klass *super = klass_super(vm, klass);
        if (super && strcmp(super->name, "java.lang.Enum") == 0) {
            AUTO_TEXT struct text constant = {0};
            struct object name;
            if (!field_object(vm, object, klass_find_field(vm, super, "name"), &name) ||
                !object_text(vm, name, ENUM_NAME_LIMIT, &constant, NULL))
                return false;
            text_printf(text, "%s.%s", klass->name, text_string(&constant));
            return true;
        }
        klass = super;
    }
    return false;
}

static void add_array_shape(struct text *text, const struct klass *klass, uint32_t length)
{
    size_t dimensions = add_element_type(text, klass->name);
    text_printf(text, "[%u]", length);
    for (; dimensions > 1; dimensions--)
        text_add(text, "[]");
}

static void add_object(struct text *text, struct vm *vm, struct object object, size_t characters)
{
    struct array array;
    if ((object.klass == klass_known(vm, vm->layout.string_klass) &&
         text_add_quoted(text, vm, object, characters)) ||
        add_allocated_box(text, vm, object) || add_enum(text, vm, object))
        return;
    const struct klass *mirrored = mirrored_klass(vm, object);
    if (mirrored) {
        text_add_class_name(text, mirrored);
        text_add(text, ".class");
        return;
    }
    if (object_array(vm, object, &array))
        add_array_shape(text, object.klass, array.length);
    else
        text_add_class_name(text, object.klass);
    text_add_char(text, '@');
    text_add_hex(text, object.address, 1);
}

const char *value_state_name(enum value_state state)
{
    static const char *const names[] = {
        [VALUE_SCALAR_REPLACED] = "scalar-replaced",
        [VALUE_OPTIMISED_OUT] = "optimised out",
        [VALUE_IN_LOST_REGISTER] = "in a register that was not kept",
        [VALUE_BETWEEN_CALLS] = "unknown between calls",
        [VALUE_PASSED_TO_NATIVE] = "passed on to native code",
        [VALUE_MAY_HAVE_MOVED] = "unsafe: the collector may have moved it",
        [VALUE_UNREADABLE] = "unreadable",
    };
    return names[state];
}

static void add_missing(struct text *text, const struct vm *vm, const struct java_value *value)
{
    text_printf(text, "<%s",
                value->state == VALUE_UNREADABLE ? target_unreadable(vm->target)
                                                 : value_state_name(value->state));
    if (value->state == VALUE_SCALAR_REPLACED && value->object.klass) {
        text_add_char(text, ' ');
        if (value->type == TYPE_REFERENCE)
            text_add_class_name(text, value->object.klass);
        else
            add_box(text, value->object.klass, value);
    }
    text_add_char(text, '>');
}

/* Anything but the elements of an array. */
static void add_shallow(struct text *text, struct vm *vm, const struct java_value *value,
                        size_t characters)
{
    if (value->state != VALUE_KNOWN)
        add_missing(text, vm, value);
    else if (value->type != TYPE_REFERENCE)
        add_primitive(text, value->type, value->bits);
    else if (!value->object.klass)
        text_add(text, "null");
    else
        add_object(text, vm, value->object, characters);
}

void text_add_value(struct text *text, struct vm *vm, const struct java_value *value,
                    struct value_limits limits)
{
    struct array array;
    if (value->state != VALUE_KNOWN || !object_array(vm, value->object, &array)) {
        add_shallow(text, vm, value, limits.characters);
        return;
    }
    add_array_shape(text, value->object.klass, array.length);
    text_add(text, " {");
    for (size_t i = 0; i < array.length && i < limits.elements; i++) {
        struct java_value element =
            value_at(vm, array.elements + i * array.element_size, value->object.klass->name + 1);
        text_add(text, i ? ", " : "");
        add_shallow(text, vm, &element, ELEMENT_CHARACTERS);
    }
    text_add(text, array.length > limits.elements ? ", ...}" : "}");
}
