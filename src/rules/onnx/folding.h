/* Arithmetic on the elements of contents.h. It assumes nothing: where symbols leave a comparison
 * open, its result is an expression that is 0 or 1. What it cannot tell is unknown. */
#ifndef TINFER_RULES_ONNX_FOLDING_H
#define TINFER_RULES_ONNX_FOLDING_H

#include "rules/onnx/contents.h"

typedef enum fold {
    FOLD_NOTHING,
    /* Of two elements. */
    FOLD_ADD,
    FOLD_SUB,
    FOLD_MUL,
    FOLD_DIV,
    FOLD_MOD,  /* with the divisor's sign */
    FOLD_FMOD, /* with the dividend's */
    FOLD_POW,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_EQUAL,
    FOLD_DIFFERENT,
    FOLD_LESS,
    FOLD_GREATER,
    FOLD_AT_MOST,
    FOLD_AT_LEAST,
    /* Of one. */
    FOLD_NEG,
    FOLD_ABS,
    FOLD_NOT,
    FOLD_RELU,
    FOLD_SIGN,
    FOLD_FLOOR,
    FOLD_CEIL,
    FOLD_ROUND,
    FOLD_SQRT,
    FOLD_RECIPROCAL
} fold;

/* These give what a tensor of `dtype` would hold. */
tinfer_value fold_two(rule_call *call, fold operation, tinfer_value left, tinfer_value right,
                      tinfer_dtype dtype);
tinfer_value fold_one(rule_call *call, fold operation, tinfer_value element, tinfer_dtype dtype);
tinfer_value cast_element(rule_call *call, tinfer_value element, tinfer_dtype dtype);
tinfer_value choose_element(rule_call *call, tinfer_value condition, tinfer_value if_true,
                            tinfer_value if_false, tinfer_dtype dtype);

/* A negative index counts from the end, also where symbols leave its sign open. */
tinfer_dim counted_from_start(rule_call *call, tinfer_dim index, tinfer_dim size);

#endif
