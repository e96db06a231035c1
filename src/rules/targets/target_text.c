#include "rules/targets/target_text.h"

#include "rules/targets/machine.h"
#include "types/scanner.h"

#include <strings.h>

enum { MOST_THREADS = 1 << 16, MINOR_RELEASES = RELEASE(1, 0) };

static const char setting_names[SETTING_COUNT][10] = {"threads", "isa",       "onednn",
                                                      "nnpack",  "attention", "grad"};
static const char attention_names[][13] = {"math", "flash", "efficient", "cudnn", "overrideable"};
static const char switch_names[][6] = {"off", "on", "0", "1", "false", "true"};
enum { ATTENTION_KERNELS = sizeof attention_names / sizeof *attention_names };

#define NUMBER_IN(names, name) number_in(*(names), sizeof *(names), sizeof(names), name)

static int number_in(const char *names, size_t step, size_t bytes, word name)
{
    for (size_t at = 0; at < bytes; at += step)
        if (strlen(names + at) == name.length && !strncasecmp(names + at, name.bytes, name.length))
            return (int)(at / step);
    return -1;
}

static bool is_spelled(word name, const char *spelling)
{
    return number_in(spelling, 1, 1, name) == 0;
}

/* Takes from `rest` what comes before `separator`, without the spaces around it. With no separator
 * it takes all, and leaves null. */
static word take_before(word *rest, char separator)
{
    const char *found = memchr(rest->bytes, separator, rest->length);
    word taken = {rest->bytes, found ? (size_t)(found - rest->bytes) : rest->length};

    *rest = found ? (word){found + 1, rest->length - taken.length - 1} : (word){0};
    while (taken.length && is_space(*taken.bytes))
        taken = (word){taken.bytes + 1, taken.length - 1};
    while (taken.length && is_space(taken.bytes[taken.length - 1]))
        taken.length--;
    return taken;
}

/* -1 for anything but a number below `limit`. */
static int number_below(word digits, int limit)
{
    int number = 0;

    for (size_t i = 0; i < digits.length && number < limit; i++)
        number = is_digit(digits.bytes[i]) ? number * 10 + (digits.bytes[i] - '0') : limit;
    return digits.length && number < limit ? number : -1;
}

/* Of a version such as 2.13.0+cpu, only the first two numbers count. */
static int release_in(word version)
{
    int major = number_below(take_before(&version, '.'), UINT16_MAX / MINOR_RELEASES);
    int minor = version.bytes ? number_below(take_before(&version, '.'), MINOR_RELEASES) : -1;

    return major < 0 || minor < 0 ? -1 : RELEASE(major, minor);
}

static int attention_in(word list)
{
    int kernels = 0;

    if (is_spelled(list, "none"))
        return 0;
    while (list.bytes) {
        int kernel = NUMBER_IN(attention_names, take_before(&list, '+'));

        if (kernel < 0)
            return -1;
        kernels |= 1 << kernel;
    }
    return kernels;
}

/* -1 for one that the setting cannot have. */
static int value_in(word value, tinfer_setting setting)
{
    switch (setting) {
    case TINFER_SETTING_THREADS:
        return number_below(value, MOST_THREADS + 1) > 0 ? number_below(value, MOST_THREADS + 1)
                                                         : -1;
    case TINFER_SETTING_ISA:
        return isa_named(value.bytes, value.length);
    case TINFER_SETTING_ATTENTION:
        return attention_in(value);
    default:
        return NUMBER_IN(switch_names, value) % 2;
    }
}

static void write_item(text *out, const char *separator, const char *item)
{
    text_string(out, separator);
    text_string(out, item);
}

static void write_value(text *out, tinfer_setting setting, int value)
{
    if (setting == TINFER_SETTING_THREADS) {
        text_integer(out, value);
    } else if (setting == TINFER_SETTING_ISA) {
        text_string(out, isa_name(isa_name(value) ? value : TINFER_ISA_OTHER));
    } else if (setting == TINFER_SETTING_ATTENTION) {
        text_string(out, value ? "" : "none");
        for (int i = 0; i < ATTENTION_KERNELS; i++)
            if (value >> i & 1)
                write_item(out, value & ((1 << i) - 1) ? "+" : "", attention_names[i]);
    } else {
        text_string(out, switch_names[value != 0]);
    }
}

static void write_choices(text *out, tinfer_setting setting)
{
    if (setting == TINFER_SETTING_THREADS) {
        text_string(out, "a number from 1 to ");
        text_integer(out, MOST_THREADS);
    } else if (setting == TINFER_SETTING_ISA) {
        for (int isa = TINFER_ISA_SSE41; isa_name(isa); isa++)
            write_item(out, isa == TINFER_ISA_SSE41 ? "" : ", ", isa_name(isa));
        write_item(out, " or ", isa_name(TINFER_ISA_OTHER));
    } else if (setting == TINFER_SETTING_ATTENTION) {
        text_string(out, "none, or some of ");
        write_value(out, setting, (1 << ATTENTION_KERNELS) - 1);
    } else {
        text_string(out, "on or off");
    }
}

static tinfer_status read_setting(word pair, target *read, tinfer_error *error)
{
    word name = take_before(&pair, '='), value = pair.bytes ? take_before(&pair, 0) : (word){"", 0};
    int setting = NUMBER_IN(setting_names, name);
    char choices[sizeof error->text];
    text out = text_in(choices, sizeof choices);

    if (setting < 0) {
        for (int i = 0; i < SETTING_COUNT; i++)
            write_item(&out, i ? ", " : "", setting_names[i]);
        text_finish(&out);
        return tinfer_error_set(error, TINFER_INVALID,
                                "a target has no setting \"%.*s\"; the known ones are %s",
                                quoted_length(name), name.bytes, choices);
    }
    read->given_settings |= 1U << setting;
    read->settings[setting] = value_in(value, setting);
    if (read->settings[setting] >= 0)
        return TINFER_OK;
    write_choices(&out, setting);
    text_finish(&out);
    return tinfer_error_set(error, TINFER_INVALID,
                            "expected %s for a target's %s, but got \"%.*s\"", choices,
                            setting_names[setting], quoted_length(value), value.bytes);
}

static int device_named(word name)
{
    for (size_t i = 0; i < typing_table_count; i++)
        if (is_spelled(name, typing_tables[i].device_name))
            return typing_tables[i].device;
    return -1;
}

static tinfer_status read_device_and_release(word both, target *read, tinfer_error *error)
{
    word rest = both, name = take_before(&rest, '-');
    bool tensors_choose = is_spelled(name, "auto");
    int device = tensors_choose ? DEVICE_CPU : device_named(name);
    int release = rest.bytes ? release_in(rest) : read->release;
    char known[sizeof error->text];
    text out = text_in(known, sizeof known);

    read->tensors_choose = tensors_choose;
    read->release = (uint16_t)release;
    if (release >= 0 && aim_at_device(read, device))
        return TINFER_OK;
    for (size_t i = 0; tinfer_known_target(i); i++)
        write_item(&out, ", ", tinfer_known_target(i));
    text_finish(&out);
    return tinfer_error_set(error, TINFER_INVALID,
                            "there is no target \"%.*s\"; the known ones are auto, cpu%s",
                            quoted_length(both), both.bytes, known);
}

tinfer_status read_target(const char *spelling, target *read, tinfer_error *error)
{
    word rest = {spelling, strlen(spelling)};

    TRY(read_device_and_release(take_before(&rest, ','), read, error));
    while (rest.bytes)
        TRY(read_setting(take_before(&rest, ','), read, error));
    return TINFER_OK;
}

static void write_release(text *out, int release)
{
    text_integer(out, release / MINOR_RELEASES);
    text_string(out, ".");
    text_integer(out, release % MINOR_RELEASES);
}

void write_target(text *out, const target *written)
{
    static const int defaults[SETTING_COUNT] = DEFAULT_SETTINGS;

    text_string(out, written->tensors_choose ? "auto" : table_of(written)->device_name);
    text_string(out, "-");
    write_release(out, written->release);
    for (int i = 0; i < SETTING_COUNT; i++) {
        int value = target_setting(written, i);

        if (i > TINFER_SETTING_ISA && value == defaults[i])
            continue;
        write_item(out, ",", setting_names[i]);
        text_string(out, "=");
        write_value(out, i, value);
    }
}

void write_target_caveat(text *out, const target *written)
{
    const typing_table *table = table_of(written);

    if (table->probed == written->release)
        return;
    text_string(out, "there is no table for PyTorch ");
    write_release(out, written->release);
    if (table->probed) {
        write_item(out, ", so it uses the rows of ", table->name);
    } else {
        write_item(out, ", so it uses the rows that are the same in ", table[-1].name);
        write_item(out, " and ", table[1].name);
    }
    text_string(out, ". To make one, run `python -m tinfer.prober` under that release, and "
                     "build with -Dtable=FILE.");
}
