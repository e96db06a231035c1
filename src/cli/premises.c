#include "cli/premises.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void add_text(texts *list, const char *text)
{
    list->items = resize(list->items, ++list->count * sizeof *list->items);
    list->items[list->count - 1] = text;
}

static bool refuse(const tinfer_context *context, const char *option, const char *text,
                   const tinfer_error *error)
{
    text_buffer message = {0};

    FORMAT_INTO(&message, tinfer_error_format, context, error);
    complain("%s '%s': %s", option, text, message.bytes);
    free(message.bytes);
    return false;
}

static bool read_size(const char *text, int64_t *size)
{
    char *end;

    errno = 0;
    *size = strtoll(text, &end, 10);
    if (end == text || errno || *size < 0)
        return false;
    while (isspace((unsigned char)*end))
        end++;
    return !*end;
}

/* The name is read as in a call. One that is read there is 1 or more, so for a hint of 0 it is
 * declared anew. */
static tinfer_status read_symbol(tinfer_context *context, const char *text, size_t length,
                                 int64_t hint, tinfer_dim *symbol, tinfer_error *error)
{
    tinfer_mark before = tinfer_symbols_mark(context);
    tinfer_status status = tinfer_dim_parse(context, text, length, symbol, error);
    const char *name = status == TINFER_OK ? tinfer_dim_name(context, *symbol) : NULL;

    if (!name)
        return tinfer_error_set(error, TINFER_INVALID, "expected a symbol's name before the '='");
    if (hint > 0)
        return TINFER_OK;

    size_t bytes = strlen(name) + 1;
    char *copy = memcpy(resize(NULL, bytes), name, bytes);

    tinfer_symbols_rewind(context, before);
    status = tinfer_dim_symbol(context, copy, 0, INT64_MAX, symbol, error);
    free(copy);
    return status;
}

static tinfer_status apply_hint(tinfer_context *context, const char *text, tinfer_error *error)
{
    const char *sign = strrchr(text, '=');
    int64_t size = 0, earlier = 0;
    tinfer_dim symbol = 0;
    tinfer_status status;

    if (!sign || !read_size(sign + 1, &size))
        return tinfer_error_set(error, TINFER_INVALID,
                                "expected NAME=SIZE, with a whole number of 0 or more");
    status = read_symbol(context, text, (size_t)(sign - text), size, &symbol, error);
    if (status != TINFER_OK)
        return status;
    if (tinfer_dim_hint(context, symbol, &earlier) && earlier != size)
        return tinfer_error_set(error, TINFER_INVALID, "it has the hint %lld already",
                                (long long)earlier);
    return tinfer_dim_set_hint(context, symbol, size, error);
}

bool apply_premises(const premises *given, tinfer_context *context)
{
    tinfer_error error;

    for (size_t i = 0; i < given->hints.count; i++)
        if (apply_hint(context, given->hints.items[i], &error) != TINFER_OK)
            return refuse(context, "--hint", given->hints.items[i], &error);
    for (size_t i = 0; i < given->assumptions.count; i++) {
        const char *text = given->assumptions.items[i];

        if (tinfer_assume(context, text, strlen(text), &error) != TINFER_OK)
            return refuse(context, "--assume", text, &error);
    }
    return true;
}

void free_premises(premises *given)
{
    free(given->hints.items);
    free(given->assumptions.items);
}
