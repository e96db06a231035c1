#include "types/text.h"

text text_in(char *buffer, size_t capacity)
{
    return (text){buffer, capacity, 0};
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
