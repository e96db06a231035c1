/* Rows that are seldom asked list their conditions by number, so that each is compiled once. */
#ifndef TINFER_RULES_SHARED_CONDITIONS_H
#define TINFER_RULES_SHARED_CONDITIONS_H

#include "rules/row.h"

/* In a list, which ends with 0: where this condition holds, the row declines rather than rejects. */
enum { CONDITION_DECLINES = 0x8000 };

static bool condition_holds(unsigned number, const tinfer_value *args, tinfer_dtype default_dtype);

__attribute__((noinline, unused)) static int
type_with_conditions(const tinfer_value *args, tinfer_dtype default_dtype, tinfer_dtype *dtypes,
                     typing_rule *unconditional, const uint16_t *conditions)
{
    int verdict = unconditional(args, default_dtype, dtypes);
    int rejection = 0;

    for (; *conditions && verdict != TYPING_LOOSE; conditions++) {
        bool declines = *conditions & CONDITION_DECLINES;

        rejection += !declines;
        if (condition_holds(*conditions % CONDITION_DECLINES, args, default_dtype))
            return declines ? TYPING_UNKNOWN : rejection;
    }
    return verdict;
}

#endif
