#include "cli/answer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* libtorch takes long to load, so this waits for the first call that no rule answers. */
static bool load_fallback(tinfer_context *context)
{
    /* The Python package's launcher sets this where its PyTorch is absent or does not fit. */
    const char *trouble = getenv("TINFER_NO_FALLBACK");
    void *library = trouble ? NULL : dlopen("libtinfer-torch.so.0", RTLD_LAZY);
    void *symbol = library ? dlsym(library, "tinfer_torch_meta_fallback") : NULL;
    tinfer_callback *fallback = NULL;

    if (!symbol) {
        complain("going on with rules alone: %s", trouble ? trouble : dlerror());
        return false;
    }
    memcpy(&fallback, &symbol, sizeof fallback);
    tinfer_context_set_fallback(context, fallback, NULL);
    return true;
}

static bool lend_memory(session *s, size_t bytes)
{
    void *memory = realloc(s->memory, bytes);

    if (!memory) {
        s->status = tinfer_error_set(&s->result.error, TINFER_NO_MEMORY, "out of memory");
        return false;
    }
    s->memory = memory;
    tinfer_result_init(&s->result, memory, bytes);
    return true;
}

static bool prepare_retry(session *s)
{
    if (s->status == TINFER_BUFFER_TOO_SMALL)
        return lend_memory(s, s->result.needed);
    if (s->status != TINFER_NO_RULE || !s->may_load_fallback)
        return false;
    s->may_load_fallback = false;
    return load_fallback(s->context);
}

static void infer_outputs(session *s, const tinfer_value *args)
{
    if (!s->memory && !lend_memory(s, TINFER_RESULT_BYTES))
        return;
    do
        s->status = tinfer_infer(s->context, s->op, args->as.items, args->length, &s->result);
    while (prepare_retry(s));
}

/* Where no dtype rule answers, a shape rule or the fallback still may. */
static void infer_dtypes(session *s, const tinfer_value *args)
{
    s->status = tinfer_infer_dtypes(s->context, s->op, args->as.items, args->length, s->dtypes,
                                    &s->result.error);
    s->result.source = TINFER_SOURCE_RULE;
    if (s->status != TINFER_NO_RULE)
        return;
    infer_outputs(s, args);
    memset(s->dtypes, TINFER_DTYPE_UNKNOWN, sizeof s->dtypes);
    for (size_t i = 0; has_result(s) && i < s->result.count; i++) {
        const tinfer_output *output = &s->result.outputs[i];
        if (output->return_index == TINFER_NOT_RETURNED)
            continue;

        tinfer_dtype *shared = &s->dtypes[output->return_index];
        bool first = i == 0 || output[-1].return_index != output->return_index;
        *shared =
            first || *shared == output->tensor.dtype ? output->tensor.dtype : TINFER_DTYPE_UNKNOWN;
    }
}

void answer_call(session *s, const char *call, size_t length)
{
    tinfer_value *args = NULL;

    s->result.count = 0;
    s->result.source = TINFER_SOURCE_NONE;
    s->status = tinfer_call_parse(s->context, call, length, &s->op, &args, &s->result.error);
    if (s->status != TINFER_OK)
        return;
    if (s->dtypes_only)
        infer_dtypes(s, args);
    else
        infer_outputs(s, args);
    tinfer_value_free(args);
}

void finish_call(session *s)
{
    if (!s->keeps_symbols)
        tinfer_symbols_rewind(s->context, s->start);
    else if (has_result(s))
        s->first_assumption = tinfer_assumption_count(s->context);
}

const char *spell_assumption(session *s, size_t index)
{
    FORMAT_INTO(&s->text, tinfer_assumption_format, s->context,
                tinfer_assumption_get(s->context, index));
    return s->text.bytes;
}

const char *source_name(tinfer_source source)
{
    if (source == TINFER_SOURCE_FALLBACK)
        return "fallback";
    return source == TINFER_SOURCE_CALLBACK ? "callback" : "rule";
}

const char *dtype_name(tinfer_dtype dtype)
{
    const char *name = tinfer_dtype_name(dtype, TINFER_NAME_NOTATION);

    return name ? name : "?";
}
