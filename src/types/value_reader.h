/* Reading values in the notation. They lie in the scanner's scratch memory. */
#ifndef TINFER_TYPES_VALUE_READER_H
#define TINFER_TYPES_VALUE_READER_H

#include <tinfer/value.h>

#include "types/scanner.h"

bool read_value(scanner *in, tinfer_value *value);

/* Reads from after the opening bracket. */
bool read_list(scanner *in, char close, tinfer_value *list);

/* Copies the items into the most compact kind of list that holds them. */
bool make_list(scanner *in, const tinfer_value *items, size_t count, tinfer_value *list);

/* Reads the value that a string holds, as in FX's "f32[2, 3]". */
bool read_quoted(scanner *in, tinfer_value string, tinfer_value *value);

/* Whether a value of this name is a constant, and so cannot be a symbol. */
bool is_reserved_name(word name, bool in_list);

bool refuse_separator(scanner *in, char close);

/* After an item of a sequence that `close` ends: takes the comma, which the last item may lack. */
static inline bool read_separator(scanner *in, char close)
{
    char next = scanner_peek(in);

    in->at += next == ',';
    return next == ',' || next == close || refuse_separator(in, close);
}

#endif
