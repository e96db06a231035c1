#include "infer/context.h"

#include "infer/custom.h"
#include "types/dtype.h"
#include "types/status.h"
#include "types/symbols/table.h"

#include <stdlib.h>
#include <string.h>

const tinfer_context default_context = {.default_dtype = TINFER_F32};

tinfer_status tinfer_context_create(const char *target, tinfer_context **context,
                                    tinfer_error *error)
{
    *context = NULL;
    if (strcmp(target, "cpu") != 0)
        return tinfer_error_set(error, TINFER_INVALID,
                                "there is no target \"%.40s\"; the only one is \"cpu\"", target);
    *context = malloc(sizeof **context);
    if (!*context)
        return out_of_memory(error);
    **context = default_context;
    return TINFER_OK;
}

void tinfer_context_free(tinfer_context *context)
{
    if (!context)
        return;
    custom_ops_free(context);
    symbols_free(context->symbols);
    free(context);
}

tinfer_status tinfer_context_set_default_dtype(tinfer_context *context, tinfer_dtype dtype)
{
    if (!is_dtype(dtype) || !dtype_in(dtype, STANDARD_FLOATING_DTYPES))
        return TINFER_INVALID;
    context->default_dtype = dtype;
    return TINFER_OK;
}

tinfer_dtype tinfer_context_default_dtype(const tinfer_context *context)
{
    return context_or_default(context)->default_dtype;
}

void tinfer_context_assume_kernels(tinfer_context *context, bool assume)
{
    context->assume_kernels = assume;
}

void tinfer_context_set_fallback(tinfer_context *context, tinfer_callback *fallback, void *user)
{
    context->fallback = fallback;
    context->fallback_user = user;
}
