/* Elementwise results, laid out as TensorIterator lays them out. */
#ifndef TINFER_RULES_ATEN_POINTWISE_ITERATOR_H
#define TINFER_RULES_ATEN_POINTWISE_ITERATOR_H

#include "rules/kit/rule.h"

enum { MAX_ITERATOR_OPERANDS = 4 };

/* On CPU the iterator first copies each operand of another dtype than the one that it computes in.
 * The copy of an expanded operand is dense, and so has a say in the order of the result's dims. */
typedef enum operand_casts {
    CAST_NONE,
    CAST_TO_COMMON,
    CAST_TO_FLOAT, /* the common dtype, or the default one where that is an integer or bool */
    CAST_TO_RESULT
} operand_casts;

/* The broadcast of the operands, in the order that the kernel gives them to the iterator. */
tinfer_status output_elementwise(rule_call *call, const tensor *operands, int count,
                                 operand_casts casts);

/* The same for a kernel that hands the iterator an empty_like(model), which it keeps if it fits. */
tinfer_status output_elementwise_like(rule_call *call, tensor model, const tensor *operands,
                                      int count);

/* Stands for an operand that is a number. */
extern const tinfer_tensor lone_number;

/* Makes `*operand` what the iterator sees after a cast to `dtype`. */
tinfer_status cast_operand(rule_call *call, tensor *operand, tinfer_dtype dtype);

HOT_RULE unary(rule_call *call, tensor self);
HOT_RULE binary_with_number(rule_call *call, tensor self);
HOT_RULE binary(rule_call *call, tensor self, tensor other);
HOT_RULE multiplied(rule_call *call, tensor self, tensor other);
HOT_RULE binary_to_float(rule_call *call, tensor self, tensor other);
HOT_RULE ternary(rule_call *call, tensor self, tensor second, tensor third);
RULE ternary_uncast(rule_call *call, tensor self, tensor second, tensor third);

static inline tinfer_status binary_uncast(rule_call *call, tensor self, tensor other)
{
    return output_elementwise(call, (const tensor[]){self, other}, 2, CAST_NONE);
}

#endif
