#ifndef TINFER_TESTS_NOTATION_REWRITTEN_H
#define TINFER_TESTS_NOTATION_REWRITTEN_H

#include "support/values.h"

#include <string.h>

static inline const char *rewritten(const char *call)
{
    static char line[1024];
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_error error;

    if (tinfer_call_parse(test_context(), call, strlen(call), &op, &args, &error) != TINFER_OK)
        return message_of(&error);
    cr_assert_eq(args->length, tinfer_op_argument_count(op));
    tinfer_call_format(test_context(), op, args->as.items, args->length, line, sizeof line);
    tinfer_value_free(args);
    return line;
}

static inline void expect_call(const char *typed, const char *canonical)
{
    cr_expect_str_eq(rewritten(typed), canonical, "%s gives %s", typed, rewritten(typed));
    cr_expect_str_eq(rewritten(canonical), canonical);
}

#endif
