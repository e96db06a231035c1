/* The types that a model declares, and putting two types together. What these make lies in the
 * scratch memory, and may borrow from what they were given. */
#ifndef TINFER_ONNX_TYPES_H
#define TINFER_ONNX_TYPES_H

#include "onnx/walk.h"

extern const tinfer_tensor unknown_tensor;
#define UNKNOWN_TYPE tinfer_tensor_value(&unknown_tensor)

typedef enum reading {
    AS_INPUT,    /* of the model: a size of 0 is that, and not a placeholder */
    AS_DECLARED, /* of any other value */
    AS_WRITTEN   /* the same, but a label is whatever expression it spells */
} reading;

tinfer_status read_type(walk *state, byte_string declared, reading mode, tinfer_value *type);

typedef enum writing {
    WRITE_NUMBERS, /* in the place of names */
    WRITE_GAPS,    /* those, and all that is missing or a placeholder */
    WRITE_ANEW     /* over all, but a dtype that is not known */
} writing;

/* Writes into the declared type, which may be empty. The new bytes go into `memory`. */
tinfer_status write_type(walk *state, arena *memory, tinfer_value type, writing mode,
                         byte_string *declared);

/* Fills the gaps of `*type` from `declared`. `*agrees` tells whether both can be true. */
tinfer_status refine_type(walk *state, tinfer_value *type, tinfer_value declared, bool *agrees);

/* Makes `*type` true of `other` too. */
tinfer_status widen_type(walk *state, tinfer_value *type, tinfer_value other);

/* As widen_type, but where two sizes, lengths or integer elements differ, `a` and `b`, it gives
 * a + weight * (b - a). */
tinfer_status blend_types(walk *state, tinfer_value *type, tinfer_value other, tinfer_dim weight);

/* In row order; unknown where the contents give no integer. */
tinfer_dim integer_at(tensor self, size_t index);

/* A copy whose sizes, with room for `spare` more, the caller may change. */
tinfer_status copy_tensor(walk *state, tensor original, int spare, tinfer_tensor **copy,
                          tinfer_dim **sizes);

/* A copy of the tuple of a CONTAINER. */
tinfer_status keep_container(walk *state, tinfer_value container, tinfer_value *kept);

/* Whether both are tensors, sequences, optionals, or maps with one dtype of keys. */
bool are_alike(tinfer_value one, tinfer_value other);

/* What any container holds. */
tinfer_status held_type(walk *state, tinfer_value container, tinfer_value *held);

/* As common_item. */
tinfer_status item_type(walk *state, tinfer_value sequence, tinfer_value *item);

#endif
