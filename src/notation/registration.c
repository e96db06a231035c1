/* Making a custom operator's row from the texts of its schema and rules. */
#include "notation/binding_reader.h"
#include "notation/schema_reader.h"

typedef struct registration {
    const char *dtype_text, *shape_text;
    custom_rules rules;
    scanner schema, binding;
    op_draft draft;
    dtype_rule dtype_rules[MAX_PARAMETERS];
} registration;

static bool keep_rule_text(registration *read, tinfer_rule_kind kind, const char *rule)
{
    return !rule || draft_add_string(&read->schema, &read->draft, (word){rule, strlen(rule)},
                                     &read->draft.op.rule_text[kind]);
}

static bool read_shape_rule(registration *read)
{
    if (read->binding.status || (read->shape_text && !read_binding(&read->binding, &read->draft)))
        return false;
    return !(read->shape_text || read->rules.shape) ||
           find_destinations(&read->binding, &read->draft.op);
}

/* Sets `*place` to say which text a failure lies in, where its message does not. */
static tinfer_status read_texts(registration *read, const char **place, tinfer_error *error)
{
    *place = "in the schema, ";
    if (read->schema.status || !draft_begin(&read->schema, &read->draft) ||
        !read_schema(&read->schema, &read->draft))
        return read->schema.status;
    *place = "in the shape rule, ";
    if (!read_shape_rule(read))
        return read->binding.status;
    *place = "";
    if (read->dtype_text) {
        tinfer_status status =
            dtype_rules_parse(&read->draft.op, read->dtype_text, read->dtype_rules, error);

        if (status != TINFER_OK)
            return status;
        read->rules.dtypes = read->dtype_rules;
    }
    if (keep_rule_text(read, TINFER_RULE_DTYPE, read->dtype_text))
        keep_rule_text(read, TINFER_RULE_SHAPE, read->shape_text);
    return read->schema.status;
}

static tinfer_status add_operator(tinfer_context *context, const char *schema, registration *read,
                                  const tinfer_op **op, tinfer_error *error)
{
    const char *shape = read->shape_text, *place = NULL;
    tinfer_error reason;

    if (op)
        *op = NULL;
    if (!context)
        return tinfer_error_set(error, TINFER_INVALID, "a custom operator needs a context");
    if (read->rules.callback && (read->dtype_text || shape))
        return tinfer_error_set(error, TINFER_INVALID, "give named rules or a callback, not both");
    if ((shape || read->rules.shape) && !read->dtype_text)
        return tinfer_error_set(error, TINFER_INVALID, "a shape rule needs a dtype rule");

    scanner_open(&read->schema, schema, strlen(schema), &reason);
    scanner_open(&read->binding, shape, shape ? strlen(shape) : 0, &reason);

    tinfer_status status = read_texts(read, &place, &reason);
    if (status == TINFER_OK)
        status = custom_op_add(context, &read->draft.op, read->draft.used, read->rules, op, error);
    else
        tinfer_error_set(error, status, "%s%s", status == TINFER_NO_MEMORY ? "" : place,
                         reason.text);
    scanner_close(&read->schema);
    scanner_close(&read->binding);
    return status;
}

tinfer_status tinfer_context_register(tinfer_context *context, const char *schema,
                                      const tinfer_op_rules *rules, const tinfer_op **op,
                                      tinfer_error *error)
{
    tinfer_op_rules given = rules ? *rules : (tinfer_op_rules){0};
    registration read = {.dtype_text = given.dtype,
                         .shape_text = given.shape,
                         .rules = {.callback = given.callback, .user = given.user}};

    return add_operator(context, schema, &read, op, error);
}

tinfer_status tinfer_context_register_rule(tinfer_context *context, const char *schema,
                                           const char *dtype, tinfer_shape_rule *shape, void *user,
                                           const tinfer_op **op, tinfer_error *error)
{
    registration read = {.dtype_text = dtype, .rules = {.shape = shape, .user = user}};

    return add_operator(context, schema, &read, op, error);
}
