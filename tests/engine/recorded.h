/* The calls of recorded.calls, and variations of them in dtypes and numbers. */
#ifndef TINFER_TESTS_RECORDED_H
#define TINFER_TESTS_RECORDED_H

#include <criterion/criterion.h>
#include <tinfer/tinfer.h>

typedef struct recorded_call {
    tinfer_context *context;
    const tinfer_op *op;
    tinfer_value *args; /* all that the schema has; the check may change them */
    size_t count;
} recorded_call;

/* Checks each call as it was recorded, and then `variations` times with other dtypes, numbers and
 * default dtype, under the default release and each other that has a row of its own for it. */
void check_recorded_calls(void (*check)(recorded_call), int variations);

/* It lasts until the next. */
const char *text_of(recorded_call call);

#endif
