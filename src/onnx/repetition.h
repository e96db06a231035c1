/* What the operators that run a body again and again share. */
#ifndef TINFER_ONNX_REPETITION_H
#define TINFER_ONNX_REPETITION_H

#include "onnx/control.h"
#include "onnx/subgraph.h"

/* The body of a Loop or a Scan. Some of its inputs are carried over from its first outputs. */
typedef struct repetition {
    const control_node *at;
    subgraph *body;
    /* An owned list: the inputs of the first iteration, then those of the second. Each later one is
     * as far from the one before. */
    tinfer_value *inputs;
    size_t count, first_carried, carried_count;
    tinfer_dim iteration, next_iteration;
} repetition;

tinfer_status keep_inputs(repetition *repeated, const tinfer_value *inputs);

tinfer_status input_at(const repetition *repeated, size_t index, tinfer_dim iteration,
                       tinfer_value *type);

/* Leaves a copy of the list of inputs, for the caller to change. */
tinfer_status run_body(repetition *repeated, tinfer_dim iteration, tinfer_value **inputs);

/* Takes every iteration to have the same inputs. */
tinfer_status start_with(repetition *repeated, const tinfer_value *inputs, size_t count);

/* Runs the body until what it gives fits the inputs of the next iteration, which proves them by
 * induction. An input that it does not fit is widened, as it can be only a few times. */
tinfer_status settle(repetition *repeated);

/* A change that passes from one carried input to the next would take a run for each. This widens at
 * once all that the body's nodes lead to from those that have `changed`; with `boldly`, also those
 * of another rank. */
tinfer_status spread_widening(repetition *repeated, tinfer_value *inputs, const bool *changed,
                              bool boldly);

/* Puts a dim into a tensor's type. Where the axis does not suit it, the rank becomes unknown. */
tinfer_status insert_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim size);

/* Takes one out, in the same way. `*size` takes its size, if that tells more. */
tinfer_status remove_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim *size);

tinfer_status repeat(const control_node *at, tinfer_status run(repetition *));

#endif
