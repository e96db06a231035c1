/* Quoted strings, with JSON's escapes. */
#ifndef TINFER_TYPES_STRING_TEXT_H
#define TINFER_TYPES_STRING_TEXT_H

#include <tinfer/value.h>

#include "types/scanner.h"
#include "types/text.h"

/* Reads the string that the next character, a single or double quote, opens. */
bool read_string(scanner *in, tinfer_value *string);

/* Writes printable ASCII alone. A byte that is not part of UTF-8 is written as U+FFFD. */
void write_string(text *out, const char *bytes, size_t length);

#endif
