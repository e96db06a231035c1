/* Contents of any length, symbolic too, that rise by a fixed step in row order: those of Range and
 * ConstantOfShape. Models read sizes off them, as in `positions[-1] + 1`. They are integers
 * whatever the dtype, and are held as the tuple (first, step). Where the step is unknown, so is
 * all but the first element. */
#ifndef TINFER_RULES_ONNX_PROGRESSIONS_H
#define TINFER_RULES_ONNX_PROGRESSIONS_H

#include "rules/onnx/folding.h"

typedef struct progression {
    tinfer_dim first, step;
} progression;

/* Both are unknown for a tensor that has none. */
progression progression_of(loose_tensor self);

/* Unknown unless the element is an integer, if only by its value. */
tinfer_dim exact_integer(rule_call *call, tinfer_value element);

/* Gives one to the last output, unless it has contents or the dtype would not hold it. */
void set_progression(rule_call *call, progression rising);

/* At an index that is counted from the start. */
tinfer_value progression_element(rule_call *call, tensor self, tinfer_dim index);

/* Whether every other dim has size 1, so that an index along this one is one in row order. */
bool runs_along(tensor self, int dim);

/* Of the elements from `start` on, counted from the start, in steps along one dim. */
progression sliced_progression(rule_call *call, tensor self, int dim, tinfer_dim start,
                               tinfer_dim step);

/* For the last output, where one operand has a progression and the other one element. */
void fold_progression(rule_call *call, fold operation, tensor left, tensor right);

#endif
