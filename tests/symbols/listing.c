#include "symbols/listing.h"

#include <stdio.h>
#include <string.h>

static const char *list(const tinfer_context *context, bool with_reasons)
{
    static const char *const reasons[] = {"required ", "guard ", "guess ", "bound ", "given "};
    static char line[1024];
    size_t length = 0;

    *line = '\0';
    for (size_t i = 0; i < tinfer_assumption_count(context); i++) {
        length +=
            (size_t)snprintf(line + length, sizeof line - length, "%s%s", i ? ";" : "",
                             with_reasons ? reasons[tinfer_assumption_reason(context, i)] : "");
        length += tinfer_assumption_format(context, tinfer_assumption_get(context, i),
                                           line + length, sizeof line - length);
        cr_assert_lt(length, sizeof line - 16);
    }
    return line;
}

const char *assumptions_in(const tinfer_context *context)
{
    return list(context, false);
}

const char *reasoned_assumptions(void)
{
    return list(test_context(), true);
}

tinfer_dim dim_of(const char *text)
{
    tinfer_dim dim = 0;

    cr_assert_eq(tinfer_dim_parse(test_context(), text, strlen(text), &dim, NULL), TINFER_OK);
    return dim;
}

tinfer_status assume(const char *relation)
{
    return tinfer_assume(test_context(), relation, strlen(relation), NULL);
}
