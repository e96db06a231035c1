/* A row and its pools while they are read from text. The strings, and all that the constants point
 * to, lie in the scratch memory of a scanner. */
#ifndef TINFER_NOTATION_DRAFT_H
#define TINFER_NOTATION_DRAFT_H

#include "infer/custom.h"
#include "types/limits.h"
#include "types/scanner.h"

enum { MAX_OPERANDS = 32 };

typedef struct op_draft {
    tinfer_op op;
    op_table table;
    char *strings;
    size_t string_capacity;
    pool_sizes used;
    parameter parameters[2 * MAX_PARAMETERS];
    tinfer_value constants[MAX_PARAMETERS + MAX_OPERANDS];
    uint16_t indices[2 * MAX_PARAMETERS + MAX_OPERANDS];
} op_draft;

bool draft_begin(scanner *in, op_draft *draft);

/* A string is built by appending to it, and begins where the last one was ended. */
bool draft_append(scanner *in, op_draft *draft, const char *bytes, size_t length);
bool draft_end_string(scanner *in, op_draft *draft);
bool draft_add_string(scanner *in, op_draft *draft, word string, uint32_t *offset);

uint16_t draft_add_constant(op_draft *draft, tinfer_value value);

#endif
