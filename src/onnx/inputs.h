/* The inputs of the model, as it declares them and as the caller changes them. */
#ifndef TINFER_ONNX_INPUTS_H
#define TINFER_ONNX_INPUTS_H

#include "onnx/scope.h"

tinfer_status check_bindings(walk *state);

/* Adds them to the scope of the main graph, and assumes what the caller knows of their sizes. */
tinfer_status add_model_inputs(walk *state, scope *within);

#endif
