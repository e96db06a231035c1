/* The stated limits. None is frozen into a public struct, so a release may raise them. */
#ifndef TINFER_TYPES_LIMITS_H
#define TINFER_TYPES_LIMITS_H

enum {
    MAX_RANK = 64,
    MAX_PARAMETERS = 64, /* the arguments of a schema, and also its returns */
    MAX_OUTPUTS = 1 << 18,
    MAX_LIST_LENGTH = 1 << 20,
    MAX_NESTING = 32,
    MAX_NAME_BYTES = 255, /* an operator's domain, name and overload together */
    MAX_TERMS = 32,       /* in one sum of a symbolic size */
    MAX_FACTORS = 10,     /* in one term */
    MAX_EXPRESSION_LEAVES = 512,
    MAX_SYMBOL_BYTES = 1 << 28,   /* all the expressions of a context */
    MAX_CONTENTS = 2 * MAX_RANK,  /* the elements of a tensor that ONNX's rules work out */
    MAX_READ_CONTENTS = 1024,     /* those of a constant that are read */
    MAX_MODEL_BYTES = 0x7fffffff, /* protobuf's own */
    MAX_GRAPH_DEPTH = 32,         /* subgraphs and calls of functions, within each other */
    MAX_TYPE_DEPTH = 16,          /* sequences, optionals and maps */
    MAX_EXTRA_STEPS = 1 << 22, /* a walk takes one for each byte of the model, and this many more */
    MAX_LINE_BYTES = 1 << 24
};

#endif
