/* Norms of vectors and matrices. */
#ifndef TINFER_RULES_ATEN_REDUCE_NORMS_H
#define TINFER_RULES_ATEN_REDUCE_NORMS_H

#include "rules/aten/reduce/reduce.h"

/* linalg_vector_norm, for an order that is already a number. */
tinfer_status output_norm(rule_call *call, tensor self, double order, int_list dims, bool keepdim);

/* `order` is a number or a name. */
tinfer_status require_matrix_order(rule_call *call, any_value order);

COLD_RULE norm_except_dim(rule_call *call, tensor v, int64_t power, int64_t dim);

#endif
