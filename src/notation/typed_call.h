/* A call as it was typed or pasted, before it meets a schema. */
#ifndef TINFER_NOTATION_TYPED_CALL_H
#define TINFER_NOTATION_TYPED_CALL_H

#include "notation/op_name.h"
#include "types/limits.h"

/* Those by position, then those by name. */
typedef struct typed_arguments {
    tinfer_value values[MAX_PARAMETERS];
    word names[MAX_PARAMETERS];
    word bare_words[MAX_PARAMETERS]; /* of a value that is one word, and so may be a string */
    size_t count, positional;
    bool has_words; /* there is a string or a bare word, whose meaning the schema may change */
} typed_arguments;

/* Reads the whole text, and passes over what a graph or a log prints around a call. */
bool read_typed_call(scanner *in, const tinfer_context *context, named_op *named,
                     typed_arguments *typed);

#endif
