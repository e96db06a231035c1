/* Reading einsum's equations. */
#ifndef TINFER_RULES_ATEN_LINALG_EQUATION_H
#define TINFER_RULES_ATEN_LINALG_EQUATION_H

#include "rules/kit/rule.h"

enum { LETTER_COUNT = 52, NO_AXIS = UINT8_MAX };

/* Each letter, and each dim that "..." covers, is an axis. Those of the result come first, in its
 * order; the others are summed. */
typedef struct equation {
    const char *unread, *inputs_end; /* the terms that read_term has yet to give */
    uint8_t axis_of_letter[LETTER_COUNT];
    int first_dotted_axis, dotted_axes;
    int result_axes, axes;
} equation;

/* Checks the whole of `text` against the operands' ranks. */
tinfer_status read_equation(rule_call *call, string_value text, tensor_list operands,
                            equation *read);

/* The axis of each dim of the next operand. */
tinfer_status read_term(rule_call *call, equation *read, tensor operand, dim_order axes);

#endif
