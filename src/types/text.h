/* Text built in a caller's buffer, with snprintf's contract: what does not fit is only counted. */
#ifndef TINFER_TYPES_TEXT_H
#define TINFER_TYPES_TEXT_H

#include <stdint.h>
#include <string.h>

typedef struct text {
    char *buffer;
    size_t capacity;
    size_t length;
} text;

text text_in(char *buffer, size_t capacity);

/* Pieces are a few bytes long, too short for memcpy to pay. */
static inline void text_bytes(text *out, const char *bytes, size_t length)
{
    char *buffer = out->buffer;
    size_t start = out->length, capacity = out->capacity;

    for (size_t i = 0; i < length && start + i < capacity; i++)
        buffer[start + i] = bytes[i];
    out->length = start + length;
}

static inline void text_string(text *out, const char *string)
{
    text_bytes(out, string, strlen(string));
}

void text_integer(text *out, int64_t number);

/* Ends the text, and gives the length that it would have with room enough. */
size_t text_finish(text *out);

#endif
