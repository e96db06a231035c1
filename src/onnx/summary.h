#ifndef TINFER_ONNX_SUMMARY_H
#define TINFER_ONNX_SUMMARY_H

#include "onnx/scope.h"

/* Counts the known values of the main graph, and traces each other one to a node at fault. */
tinfer_status summarize(walk *state, const scope *top, tinfer_onnx_summary *summary);

#endif
