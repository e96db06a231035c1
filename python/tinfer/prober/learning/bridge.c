/* Lets the prober apply the library's own dtype rules to many calls at once. It is a module of its
 * own, since libtinfer hides them. */
#include "rules/kit/dtype_rule.h"
#include "rules/kit/dtype_vocabulary.h"

enum { MOST_ARGUMENTS = 64 };

/* `names` has a zero after each argument's name, and `lists` a bit for each that is a list. `args`
 * holds the arguments of one call after another. False when the rule cannot be read. */
TINFER_API bool prober_evaluate(const char *text, const char *names, uint64_t lists,
                                size_t argument_count, const tinfer_value *args,
                                const tinfer_dtype *default_dtypes, size_t count,
                                tinfer_dtype *results)
{
    parameter parameters[MOST_ARGUMENTS];
    uint16_t indices[MOST_ARGUMENTS];
    const op_table table = {.strings = names, .parameters = parameters, .indices = indices};
    const tinfer_op op = {
        .table = &table, .argument_count = (uint8_t)argument_count, .return_count = 1};
    uint32_t offset = 0;
    dtype_rule rule;
    tinfer_error error;

    if (argument_count > MOST_ARGUMENTS)
        return false;
    for (size_t i = 0; i < argument_count; i++) {
        uint8_t flags = lists >> i & 1 ? TINFER_PARAMETER_LIST : 0;

        parameters[i] = (parameter){.name = offset, .kind = KIND_TENSOR, .flags = flags};
        indices[i] = (uint16_t)i;
        offset += (uint32_t)strlen(names + offset) + 1;
    }
    if (dtype_rules_parse(&op, text, &rule, &error) != TINFER_OK)
        return false;
    for (size_t i = 0; i < count; i++)
        results[i] = dtype_rule_evaluate(&rule, args + i * argument_count, default_dtypes[i]);
    return true;
}

/* For each pair of dtypes, in the order of VERBS in python/tinfer/tables/dtype_syntax.py. */
TINFER_API void prober_relate(bool holds[4][DTYPE_SLOTS][DTYPE_SLOTS])
{
    for (int left = 0; left < DTYPE_COUNT; left++) {
        for (int right = 0; right < DTYPE_COUNT; right++) {
            holds[0][left][right] = dtypes_differ(left, right);
            holds[1][left][right] = dtypes_match(left, right);
            holds[2][left][right] = cast_is_unsafe(left, right);
            holds[3][left][right] = cast_is_safe(left, right);
        }
    }
}

TINFER_API void prober_overflows(const tinfer_value *number, bool overflows[DTYPE_SLOTS])
{
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        overflows[dtype] = number_overflows(number, dtype);
}
