/* Dtype rules read from text at run time, for custom operators and the prober. */
#ifndef TINFER_RULES_KIT_DTYPE_RULE_H
#define TINFER_RULES_KIT_DTYPE_RULE_H

#include "rules/kit/row.h"

enum { MAX_RULE_WORDS = 31 };

/* The words of one rule, each function after its operands. It points to nothing. */
typedef struct dtype_rule {
    uint8_t length;
    struct rule_word {
        uint8_t kind;
        uint8_t value; /* a dtype, an argument, a unary rule or a count of operands */
    } words[MAX_RULE_WORDS];
} dtype_rule;

/* Reads "float(promote(x, y)), i64" into `rules`, which has room for one for each return of `op`.
 * A single rule serves every return. Only the parameters of `op` need to be set. */
tinfer_status dtype_rules_parse(const tinfer_op *op, const char *text, dtype_rule *rules,
                                tinfer_error *error);

tinfer_dtype dtype_rule_evaluate(const dtype_rule *rule, const tinfer_value *args,
                                 tinfer_dtype default_dtype);

/* Evaluates the rules of all returns, and answers as a typing_rule does. */
int dtype_rules_apply(const tinfer_op *op, const dtype_rule *rules, const tinfer_value *args,
                      tinfer_dtype default_dtype, tinfer_dtype *dtypes);

#endif
