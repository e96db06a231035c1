#include "infer/custom.h"

#include "notation/binding_reader.h"
#include "notation/schema_reader.h"
#include "rules/kit/dtype_rule.h"
#include "rules/onnx/registry.h"
#include "types/status.h"
#include "types/text.h"
#include "types/value.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { KEY_BYTES = MAX_NAME_BYTES + sizeof "::." };

/* The start of one block, which also holds all that the row points to. */
struct custom_op {
    tinfer_op op;
    op_table table;
    const dtype_rule *dtype_rules; /* one for each return, or null */
    tinfer_callback *callback;
    void *user;
    UT_hash_handle hh;
    char key[KEY_BYTES];
};

typedef struct registration {
    tinfer_op_rules rules;
    scanner schema, binding;
    op_draft draft;
    dtype_rule dtype_rules[MAX_PARAMETERS];
} registration;

static const custom_op *custom_op_of(const tinfer_op *op)
{
    return (const custom_op *)op;
}

static size_t write_key(char *key, const char *domain, const char *name, const char *overload)
{
    text out = text_in(key, KEY_BYTES);

    text_string(&out, domain);
    text_string(&out, "::");
    text_string(&out, name);
    text_string(&out, ".");
    text_string(&out, overload);
    return text_finish(&out);
}

const tinfer_op *custom_op_find(const tinfer_context *context, const char *domain, const char *name,
                                const char *overload)
{
    char key[KEY_BYTES];
    size_t length = write_key(key, domain, name, overload);
    custom_op *found = NULL;

    if (length < sizeof key)
        HASH_FIND(hh, context->custom_ops, key, length, found);
    return found ? &found->op : NULL;
}

const tinfer_op *custom_op_next(const tinfer_context *context, const tinfer_op *op)
{
    const custom_op *next = op ? custom_op_of(op)->hh.next : context->custom_ops;

    return next ? &next->op : NULL;
}

void custom_ops_free(tinfer_context *context)
{
    custom_op *next = context->custom_ops;

    HASH_CLEAR(hh, context->custom_ops);
    while (next) {
        custom_op *freed = next;

        next = next->hh.next;
        free(freed);
    }
}

int custom_op_typing(const tinfer_op *op, const tinfer_value *args, tinfer_dtype default_dtype,
                     tinfer_dtype *dtypes)
{
    const dtype_rule *rules = custom_op_of(op)->dtype_rules;

    return rules ? dtype_rules_apply(op, rules, args, default_dtype, dtypes) : TYPING_UNKNOWN;
}

tinfer_callback *custom_op_callback(const tinfer_op *op, void **user)
{
    if (!(op->flags & OP_CUSTOM))
        return NULL;
    *user = custom_op_of(op)->user;
    return custom_op_of(op)->callback;
}

static void *place(char **cursor, const void *source, size_t bytes)
{
    *cursor += padded(bytes);
    return memcpy(*cursor - padded(bytes), source, bytes);
}

static custom_op *pack(const registration *read)
{
    const op_draft *draft = &read->draft;
    tinfer_value constants = tinfer_list(draft->constants, draft->constant_count);
    size_t parameter_bytes = draft->parameter_count * sizeof *draft->parameters;
    size_t index_bytes = draft->index_count * sizeof *draft->indices;
    size_t rule_bytes = draft->op.return_count * sizeof *read->dtype_rules;
    custom_op *packed =
        malloc(sizeof *packed + value_deep_size(constants) + padded(parameter_bytes) +
               padded(index_bytes) + padded(rule_bytes) + padded(draft->string_bytes));

    if (!packed)
        return NULL;

    char *cursor = (char *)(packed + 1);
    *packed = (custom_op){.op = draft->op,
                          .table = {.ops = &packed->op, .op_count = 1},
                          .callback = read->rules.callback,
                          .user = read->rules.user};
    packed->op.table = &packed->table;
    packed->table.constants = value_copy_into(constants, &cursor).as.items;
    packed->table.parameters = place(&cursor, draft->parameters, parameter_bytes);
    packed->table.indices = place(&cursor, draft->indices, index_bytes);
    packed->table.strings = place(&cursor, draft->strings, draft->string_bytes);
    if (read->rules.dtype)
        packed->dtype_rules = place(&cursor, read->dtype_rules, rule_bytes);
    return packed;
}

static tinfer_status add_to_context(tinfer_context *context, const registration *read,
                                    const tinfer_op **op, tinfer_error *error)
{
    const tinfer_op *row = &read->draft.op;
    const char *domain = tinfer_op_domain(row), *name = tinfer_op_name(row);
    char key[KEY_BYTES];
    size_t key_length = write_key(key, domain, name, tinfer_op_overload(row));
    const tinfer_op *taken = tinfer_op_find(context, domain, name, tinfer_op_overload(row), 0);

    if (taken && !is_runtime_op(taken))
        return tinfer_error_set(error, TINFER_INVALID, "%.*s is already registered",
                                (int)key_length - !row->overload, key);

    custom_op *added = pack(read);
    if (added) {
        memcpy(added->key, key, key_length);
        HASH_ADD(hh, context->custom_ops, key, key_length, added);
    }
    /* When memory runs out, uthash leaves the item with no table. */
    if (!added || !added->hh.tbl) {
        free(added);
        return out_of_memory(error);
    }
    if (op)
        *op = &added->op;
    return TINFER_OK;
}

static bool keep_rule_text(registration *read, tinfer_rule_kind kind, const char *rule)
{
    return !rule || draft_add_string(&read->schema, &read->draft, (word){rule, strlen(rule)},
                                     &read->draft.op.rule_text[kind]);
}

/* Sets `*place` to say which text a failure lies in, where its message does not. */
static tinfer_status read_texts(registration *read, const char **place, tinfer_error *error)
{
    const tinfer_op_rules *rules = &read->rules;

    *place = "in the schema, ";
    if (read->schema.status || !draft_begin(&read->schema, &read->draft) ||
        !read_schema(&read->schema, &read->draft))
        return read->schema.status;
    *place = "in the shape rule, ";
    if (read->binding.status || (rules->shape && !read_binding(&read->binding, &read->draft)))
        return read->binding.status;
    *place = "";
    if (rules->dtype) {
        tinfer_status status =
            dtype_rules_parse(&read->draft.op, rules->dtype, read->dtype_rules, error);

        if (status != TINFER_OK)
            return status;
    }
    if (keep_rule_text(read, TINFER_RULE_DTYPE, rules->dtype))
        keep_rule_text(read, TINFER_RULE_SHAPE, rules->shape);
    return read->schema.status;
}

tinfer_status tinfer_context_register(tinfer_context *context, const char *schema,
                                      const tinfer_op_rules *rules, const tinfer_op **op,
                                      tinfer_error *error)
{
    registration read = {.rules = rules ? *rules : (tinfer_op_rules){0}};
    tinfer_error reason;
    const char *place = NULL;

    if (op)
        *op = NULL;
    if (!context)
        return tinfer_error_set(error, TINFER_INVALID, "a custom operator needs a context");
    if (read.rules.callback && (read.rules.dtype || read.rules.shape))
        return tinfer_error_set(error, TINFER_INVALID, "give named rules or a callback, not both");
    if (read.rules.shape && !read.rules.dtype)
        return tinfer_error_set(error, TINFER_INVALID, "a shape rule needs a dtype rule");

    scanner_open(&read.schema, schema, strlen(schema), &reason);
    scanner_open(&read.binding, read.rules.shape, read.rules.shape ? strlen(read.rules.shape) : 0,
                 &reason);

    tinfer_status status = read_texts(&read, &place, &reason);
    if (status == TINFER_OK)
        status = add_to_context(context, &read, op, error);
    else
        tinfer_error_set(error, status, "%s%s", status == TINFER_NO_MEMORY ? "" : place,
                         reason.text);
    scanner_close(&read.schema);
    scanner_close(&read.binding);
    return status;
}
