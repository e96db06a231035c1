/* Reading values in the notation. They lie in the scanner's scratch memory. */
#ifndef TINFER_TYPES_VALUE_READER_H
#define TINFER_TYPES_VALUE_READER_H

#include <tinfer/value.h>

#include "types/scanner.h"

bool read_value(scanner *in, tinfer_value *value);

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
