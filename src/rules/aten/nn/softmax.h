/* Softmax, for the layers that are built on it. */
#ifndef TINFER_RULES_ATEN_NN_SOFTMAX_H
#define TINFER_RULES_ATEN_NN_SOFTMAX_H

#include "rules/kit/rule.h"

COLD_RULE masked_softmax(rule_call *call, tensor self, tensor mask, optional_int dim,
                         optional_int kind);

#endif
