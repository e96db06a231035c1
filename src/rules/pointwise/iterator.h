/* Elementwise results, laid out as TensorIterator lays them out. */
#ifndef TINFER_RULES_POINTWISE_ITERATOR_H
#define TINFER_RULES_POINTWISE_ITERATOR_H

#include "rules/rule.h"

enum { MAX_ITERATOR_OPERANDS = 4 };

/* On CPU the iterator first copies each operand of another dtype than the one that it computes in.
 * The copy of an expanded operand is dense, and so has a say in the order of the result's dims. */
typedef enum operand_casts {
    CAST_NONE,
    CAST_TO_COMMON,
    CAST_TO_FLOAT /* the common dtype, or the default one where that is an integer or bool */
} operand_casts;

/* The broadcast of the operands, in the order that the kernel gives them to the iterator. */
tinfer_status output_elementwise(rule_call *call, const tensor *operands, int count,
                                 operand_casts casts);

SYMBOLIC_RULE unary(rule_call *call, tensor self);
SYMBOLIC_RULE binary(rule_call *call, tensor self, tensor other);
SYMBOLIC_RULE binary_to_float(rule_call *call, tensor self, tensor other);
SYMBOLIC_RULE ternary(rule_call *call, tensor self, tensor second, tensor third);

#endif
