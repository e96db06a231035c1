#ifndef TINFER_ONNX_NODE_H
#define TINFER_ONNX_NODE_H

#include "onnx/scope.h"

/* Gives each of the node's outputs a type, if only the unknown one. The status may be AWAITING. */
tinfer_status infer_node(walk *state, scope *within, const Wire__Node *node);

/* Notes a conflict, with the types of the node's inputs. */
tinfer_status note_conflict(walk *state, const Wire__Node *node, const tinfer_value *inputs,
                            const char *reason);

#endif
