#ifndef TINFER_INFER_CONTEXT_H
#define TINFER_INFER_CONTEXT_H

#include "rules/targets/target.h"

typedef struct custom_op custom_op;
typedef struct symbol_table symbol_table;

struct tinfer_context {
    target target; /* first, for context_with */
    tinfer_dtype default_dtype;
    bool names_unknown_sizes;
    tinfer_callback *fallback;
    void *fallback_user;
    custom_op *custom_ops;
    symbol_table *symbols; /* null until the first symbol */
};

extern const tinfer_context default_context;

/* A null context stands for the default one. */
static inline const tinfer_context *context_or_default(const tinfer_context *context)
{
    return context ? context : &default_context;
}

static inline const symbol_table *symbols_of(const tinfer_context *context)
{
    return context_or_default(context)->symbols;
}

/* Makes the context's table of symbols, if it has none. */
tinfer_status open_symbols(tinfer_context *context, tinfer_error *error);

/* The way back from a context's own target, as the caller gave it. */
static inline tinfer_context *context_with(const target *own)
{
    return own == &default_context.target ? NULL : (tinfer_context *)own;
}

/* The device of a tensor that is written without one. */
static inline tinfer_device context_device(const tinfer_context *context)
{
    return (tinfer_device){context_or_default(context)->target.device, 0};
}

#endif
