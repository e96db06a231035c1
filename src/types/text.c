#include "types/text.h"

#include <string.h>

text text_in(char *buffer, size_t capacity)
{
    return (text){buffer, capacity, 0};
}

void text_bytes(text *out, const char *bytes, size_t length)
{
    if (length && out->length < out->capacity) {
        size_t room = out->capacity - out->length;
        memcpy(out->buffer + out->length, bytes, length < room ? length : room);
    }
    out->length += length;
}

void text_string(text *out, const char *string)
{
    text_bytes(out, string, strlen(string));
}

/* By hand, since snprintf would take most of the command's time. */
void text_integer(text *out, int64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--first = '-';
    text_bytes(out, first, (size_t)(digits + sizeof digits - first));
}

size_t text_finish(text *out)
{
    if (out->capacity)
        out->buffer[out->length < out->capacity ? out->length : out->capacity - 1] = '\0';
    return out->length;
}
