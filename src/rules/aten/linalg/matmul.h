/* Products of matrices and vectors. */
#ifndef TINFER_RULES_ATEN_LINALG_MATMUL_H
#define TINFER_RULES_ATEN_LINALG_MATMUL_H

#include "rules/kit/rule.h"

/* The sizes of numpy's matmul: batches broadcast, and a vector loses its dim. */
tinfer_status matmul_sizes(rule_call *call, tensor left, tensor right, shape *sizes);

/* Whether matmul makes one matrix of `batch`, to multiply it by a matrix or a vector. */
bool folds_batch(rule_call *call, tensor batch, tensor other);

/* dot, or with `conjugates` vdot, of two vectors that fit. */
tinfer_status output_dot(rule_call *call, tensor left, tensor right, bool conjugates);

/* mm and bmm; with a `bias`, addmm and baddbmm. */
HOT_RULE matrix_product(rule_call *call, tensor left, tensor right, optional_tensor bias);
HOT_RULE batched_product(rule_call *call, tensor left, tensor right, optional_tensor bias);

/* matmul and linear */
HOT_RULE matmul(rule_call *call, tensor left, tensor right);
HOT_RULE linear(rule_call *call, tensor input, tensor weight, optional_tensor bias);

#endif
