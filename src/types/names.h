/* The words of the notation that stand for devices, layouts and memory formats. */
#ifndef TINFER_TYPES_NAMES_H
#define TINFER_TYPES_NAMES_H

#include <tinfer/value.h>

#include "types/scanner.h"

/* `tag` is TINFER_DEVICE, TINFER_LAYOUT or TINFER_MEMORY_FORMAT. Null, or -1, when unknown. */
const char *enumerator_name(tinfer_tag tag, int64_t number);
int enumerator_number(tinfer_tag tag, word name);

#endif
