/* Text built in a caller's buffer, with snprintf's contract: what does not fit is only counted. */
#ifndef TINFER_TYPES_TEXT_H
#define TINFER_TYPES_TEXT_H

#include <stddef.h>
#include <stdint.h>

typedef struct text {
    char *buffer;
    size_t capacity;
    size_t length;
} text;

text text_in(char *buffer, size_t capacity);
void text_bytes(text *out, const char *bytes, size_t length);
void text_string(text *out, const char *string);
void text_integer(text *out, int64_t number);

/* Ends the text, and gives the length that it would have with room enough. */
size_t text_finish(text *out);

#endif
