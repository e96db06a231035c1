/* An answer as a line of JSON. */
#include <stdio.h>

#include <cJSON.h>

#include "cli/answer.h"

static void *allocate(size_t bytes)
{
    return resize(NULL, bytes);
}

/* Frees the tree. */
static char *text_of(cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);

    cJSON_Delete(json);
    return text;
}

static const char *spell(session *s, tinfer_value value)
{
    FORMAT_INTO(&s->text, tinfer_value_format, s->context, value);
    return s->text.bytes;
}

/* A number is given as text, since cJSON's own numbers are doubles. */
static cJSON *dim_json(session *s, tinfer_dim dim)
{
    if (dim == TINFER_DIM_UNKNOWN)
        return cJSON_CreateNull();

    const char *spelling = spell(s, tinfer_symint(dim));
    return dim < TINFER_DIM_MIN ? cJSON_CreateString(spelling) : cJSON_CreateRaw(spelling);
}

static cJSON *dims_json(session *s, const tinfer_dim *dims, int32_t rank, bool known)
{
    cJSON *array = known ? cJSON_CreateArray() : cJSON_CreateNull();

    for (int32_t i = 0; known && i < rank; i++)
        cJSON_AddItemToArray(array, dim_json(s, dims[i]));
    return array;
}

static cJSON *dtype_json(tinfer_dtype dtype)
{
    return dtype ? cJSON_CreateString(dtype_name(dtype)) : cJSON_CreateNull();
}

static void add_tensor(session *s, cJSON *json, const tinfer_tensor *tensor)
{
    bool ranked = tensor->rank != TINFER_RANK_UNKNOWN;
    bool strided = ranked && !(tensor->flags & TINFER_TENSOR_STRIDES_UNKNOWN);

    cJSON_AddItemToObject(json, "sizes", dims_json(s, tensor->sizes, tensor->rank, ranked));
    cJSON_AddItemToObject(json, "strides", dims_json(s, tensor->strides, tensor->rank, strided));
    cJSON_AddItemToObject(json, "offset", dim_json(s, tensor->offset));
    if (tensor->device.type)
        cJSON_AddStringToObject(json, "device", spell(s, tinfer_device_value(tensor->device)));
}

static cJSON *output_json(session *s, const tinfer_output *output)
{
    static const char *const kinds[] = {"fresh", "view", "argument", "undefined", "value"};
    cJSON *json = cJSON_CreateObject();

    if (output->return_index == TINFER_NOT_RETURNED)
        cJSON_AddNullToObject(json, "return");
    else
        cJSON_AddNumberToObject(json, "return", output->return_index);
    cJSON_AddStringToObject(json, "kind", kinds[output->kind]);
    if (output->kind == TINFER_OUTPUT_UNDEFINED)
        return json;
    cJSON_AddItemToObject(json, "dtype", dtype_json(output->tensor.dtype));
    if (output->kind == TINFER_OUTPUT_VALUE) {
        if (output->value)
            cJSON_AddStringToObject(json, "value", spell(s, *output->value));
        return json;
    }
    add_tensor(s, json, &output->tensor);
    if (output->kind == TINFER_OUTPUT_FRESH) {
        cJSON_AddItemToObject(json, "storage_bytes", dim_json(s, output->tensor.storage_bytes));
        return json;
    }

    tinfer_parameter shared = tinfer_op_argument(s->op, output->argument);
    cJSON_AddStringToObject(json, "argument", shared.name);
    if (shared.flags & TINFER_PARAMETER_LIST)
        cJSON_AddNumberToObject(json, "item", output->item);
    return json;
}

static void add_outputs(session *s, cJSON *json)
{
    FORMAT_INTO(&s->text, tinfer_result_format, s->context, s->op, &s->result);
    cJSON_AddStringToObject(json, "result", s->text.bytes);

    cJSON *outputs = cJSON_AddArrayToObject(json, "outputs");
    for (size_t i = 0; i < s->result.count; i++) {
        /* As text, a long list of outputs takes a small part of the memory that its tree would. */
        char *output = text_of(output_json(s, &s->result.outputs[i]));

        cJSON_AddItemToArray(outputs, cJSON_CreateRaw(output));
        cJSON_free(output);
    }
}

static void add_dtypes(const session *s, cJSON *json)
{
    cJSON *dtypes = cJSON_AddArrayToObject(json, "dtypes");

    for (size_t i = 0; i < tinfer_op_return_count(s->op); i++)
        cJSON_AddItemToArray(dtypes, dtype_json(s->dtypes[i]));
}

static void add_to_list(cJSON *json, const char *name, const char *text)
{
    cJSON *list = cJSON_GetObjectItem(json, name);

    cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(json, name),
                         cJSON_CreateString(text));
}

static void add_assumptions(session *s, cJSON *json)
{
    static const char *const lists[TINFER_REASON_GIVEN + 1] = {[TINFER_REASON_GUARD] = "guards",
                                                               [TINFER_REASON_GUESS] = "guesses",
                                                               [TINFER_REASON_BOUND] = "bounds"};

    for (size_t i = s->first_assumption; i < tinfer_assumption_count(s->context); i++) {
        const char *text = spell_assumption(s, i),
                   *list = lists[tinfer_assumption_reason(s->context, i)];

        add_to_list(json, "assumptions", text);
        if (list)
            add_to_list(json, list, text);
    }
}

static void add_op(const session *s, cJSON *json)
{
    cJSON_AddStringToObject(json, "domain", tinfer_op_domain(s->op));
    cJSON_AddStringToObject(json, "name", tinfer_op_name(s->op));
    cJSON_AddStringToObject(json, "overload", tinfer_op_overload(s->op));
    if (s->status != TINFER_NO_RULE)
        cJSON_AddStringToObject(json, "source", source_name(s->result.source));
    if (s->explain && condition_held(s))
        cJSON_AddStringToObject(json, "condition", condition_held(s));
    if (s->explain) {
        const tinfer_op *row = tinfer_op_in(s->context, s->op);

        cJSON_AddStringToObject(json, "dtype_rule", tinfer_op_rule(row, TINFER_RULE_DTYPE));
        cJSON_AddStringToObject(json, "shape_rule", tinfer_op_rule(row, TINFER_RULE_SHAPE));
    }
}

/* Of a call that was read, and that the kernel would reject. */
static void add_exception(const session *s, cJSON *json)
{
    static const char *const names[] = {"RuntimeError",    "IndexError",          "ValueError",
                                        "TypeError",       "NotImplementedError", "LinAlgError",
                                        "OutOfMemoryError"};

    if (s->op && (s->status == TINFER_INVALID || s->status == TINFER_NO_KERNEL))
        cJSON_AddStringToObject(json, "exception", names[s->result.error.exception]);
}

void print_answer_as_json(session *s)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate});

    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", tinfer_status_name(s->status));
    if (s->op)
        add_op(s, json);
    if (!has_result(s)) {
        FORMAT_INTO(&s->text, tinfer_error_format, s->context, &s->result.error);
        cJSON_AddStringToObject(json, "message", s->text.bytes);
        add_exception(s, json);
    }
    if (has_result(s) && s->dtypes_only)
        add_dtypes(s, json);
    else if (has_result(s) || (s->status == TINFER_NO_RULE && s->result.count))
        add_outputs(s, json);
    if (has_result(s))
        add_assumptions(s, json);

    char *line = text_of(json);
    puts(line);
    cJSON_free(line);
}
