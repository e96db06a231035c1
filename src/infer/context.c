#include "infer/context.h"

#include "aten_tables.h"
#include "infer/custom.h"
#include "rules/targets/machine.h"
#include "rules/targets/target_text.h"
#include "types/dtype.h"
#include "types/status.h"
#include "types/symbols/table.h"

#include <stdlib.h>

/* It cannot change, so it asks the machine each time that an answer depends on a setting. */
const tinfer_context default_context = {
    .target = {.table = DEFAULT_TABLE,
               .release = DEFAULT_RELEASE,
               .tensors_choose = true,
               .served_devices = 1 << DEVICE_CPU | (FOLLOWERS_OF_CPU & ~DEVICES_WITH_TABLES),
               .settings = DEFAULT_SETTINGS,
               .reader = read_machine_setting},
    .default_dtype = TINFER_F32};

tinfer_status tinfer_context_create(const char *target, tinfer_context **context,
                                    tinfer_error *error)
{
    tinfer_context made = default_context;

    *context = NULL;
    if (target)
        TRY(read_target(target, &made.target, error));
    for (int i = 0; i < SETTING_COUNT; i++)
        made.target.settings[i] = target_setting(&made.target, i);
    made.target.reader = NULL;
    *context = malloc(sizeof made);
    if (!*context)
        return out_of_memory(error);
    **context = made;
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

tinfer_status open_symbols(tinfer_context *context, tinfer_error *error)
{
    return symbols_open(&context->symbols) ? TINFER_OK : out_of_memory(error);
}

void tinfer_context_copy_options(tinfer_context *context, const tinfer_context *source)
{
    source = context_or_default(source);
    context->target = source->target;
    context->default_dtype = source->default_dtype;
    tinfer_context_set_fallback(context, source->fallback, source->fallback_user);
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
    context->target.assumes_kernels = assume;
}

void tinfer_context_name_unknown_sizes(tinfer_context *context, bool name)
{
    context->names_unknown_sizes = name;
}

void tinfer_context_set_fallback(tinfer_context *context, tinfer_callback *fallback, void *user)
{
    context->fallback = fallback;
    context->fallback_user = user;
}

void tinfer_context_follow_settings(tinfer_context *context, tinfer_setting_reader *reader,
                                    void *user)
{
    context->target.reader = reader;
    context->target.reader_user = user;
}

int tinfer_context_setting(const tinfer_context *context, tinfer_setting setting)
{
    return (unsigned)setting < SETTING_COUNT
               ? target_setting(&context_or_default(context)->target, setting)
               : 0;
}

size_t tinfer_target_format(const tinfer_context *context, char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);

    write_target(&out, &context_or_default(context)->target);
    return text_finish(&out);
}

size_t tinfer_target_caveat_format(const tinfer_context *context, char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);

    write_target_caveat(&out, &context_or_default(context)->target);
    return text_finish(&out);
}
