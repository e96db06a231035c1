/* Numbers as Python writes them, whatever the locale. */
#ifndef TINFER_TYPES_NUMBER_TEXT_H
#define TINFER_TYPES_NUMBER_TEXT_H

#include <tinfer/value.h>

#include "types/scanner.h"
#include "types/text.h"

/* Whether a number comes next, with or without a sign. */
bool at_number(scanner *in);

/* Reads an int, a double or a complex number. */
bool read_number(scanner *in, tinfer_value *number);

/* The shortest text that reads back as the same double. */
void write_double(text *out, double number);
void write_complex(text *out, tinfer_complex number);

#endif
