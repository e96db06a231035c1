#include "support/values.h"

#include <stdlib.h>
#include <string.h>

/* Each test is a process of its own, so what stays reachable from here is not leaked. */
static tinfer_context *context;
static void **kept;
static size_t kept_count;

static void *keep(void *memory)
{
    void **grown = realloc(kept, (kept_count + 1) * sizeof *kept);

    cr_assert(memory && grown);
    kept = grown;
    return kept[kept_count++] = memory;
}

tinfer_context *test_context(void)
{
    if (!context)
        cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
    return context;
}

tinfer_value parsed(const char *source)
{
    tinfer_value *value = NULL;
    tinfer_error error;

    if (tinfer_value_parse(test_context(), source, strlen(source), &value, &error) != TINFER_OK)
        cr_assert_fail("%.200s: %s", source, message_of(&error));
    return *(tinfer_value *)keep(value);
}

const char *written(tinfer_value value)
{
    size_t size = tinfer_value_format(test_context(), value, NULL, 0) + 1;
    char *text = keep(malloc(size));

    tinfer_value_format(test_context(), value, text, size);
    return text;
}

const char *message_of(const tinfer_error *error)
{
    size_t size = tinfer_error_format(test_context(), error, NULL, 0) + 1;
    char *text = keep(malloc(size));

    tinfer_error_format(test_context(), error, text, size);
    return text;
}

const char *repeated(const char *before, const char *middle, size_t count, const char *after)
{
    char *text = keep(malloc(strlen(before) + count * strlen(middle) + strlen(after) + 1));
    char *end = stpcpy(text, before);

    while (count--)
        end = stpcpy(end, middle);
    stpcpy(end, after);
    return text;
}
