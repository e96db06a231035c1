/* What a walk knows of the symbolic sizes in its types. */
#ifndef TINFER_ONNX_SIZES_H
#define TINFER_ONNX_SIZES_H

#include "onnx/walk.h"

/* In its sizes, its lengths or its contents. */
bool has_symbols(tinfer_value type);

/* Under the present assumptions. What changes is copied to the scratch memory. */
tinfer_status simplify_type(walk *state, tinfer_value *type);

/* Takes the symbols of the type for given ones: those that a run's inputs fix. */
tinfer_status give_symbols(walk *state, tinfer_value type);

/* Whether the size follows from the given symbols alone. */
tinfer_status is_given_size(walk *state, tinfer_dim size, bool *is);

/* Whether all its dtypes and ranks are known, and all its sizes given. */
tinfer_status is_known_type(walk *state, tinfer_value type, bool *is);

/* Ties a label to the first size that it is declared for. Tells whether that is this one. */
tinfer_status claim_label(walk *state, tinfer_dim label, tinfer_dim size, bool *suits);

/* Whether this is the first time that it is asked of the size. */
tinfer_status mention_once(walk *state, tinfer_dim size, bool *is_first);

/* In the notation, with a terminator. It lasts as long as the model. */
tinfer_status size_text(walk *state, tinfer_dim size, byte_string *text);

tinfer_status may_divide_by_zero(walk *state, tinfer_dim size, bool *may);

void forget_sizes(walk *state);

#endif
