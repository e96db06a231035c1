/* Integers that are not known, but lie a known way apart, as `start` and `start + 6` do. */
#ifndef TINFER_ONNX_OFFSETS_H
#define TINFER_ONNX_OFFSETS_H

#include "onnx/scope.h"

/* Where a Range's start and limit are such, changes those arguments to 0 and their distance. */
tinfer_status measure_range_from_start(walk *state, const scope *within, const Wire__Node *node,
                                       tinfer_value *args, bool *is_shifted);

#endif
