#include "infer/custom.h"

#include "rules/onnx/registry.h"
#include "types/limits.h"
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
    custom_rules rules;
    UT_hash_handle hh;
    char key[KEY_BYTES];
};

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

size_t custom_op_count(const tinfer_context *context)
{
    return HASH_COUNT(context->custom_ops);
}

void custom_ops_keep(tinfer_context *context, size_t count)
{
    custom_op *item, *next;
    size_t seen = 0;

    HASH_ITER(hh, context->custom_ops, item, next)
    {
        if (seen++ < count)
            continue;
        HASH_DEL(context->custom_ops, item);
        free(item);
    }
}

void custom_ops_free(tinfer_context *context)
{
    custom_ops_keep(context, 0);
}

int custom_op_typing(const tinfer_op *op, const tinfer_value *args, tinfer_dtype default_dtype,
                     tinfer_dtype *dtypes)
{
    const dtype_rule *rules = custom_op_of(op)->rules.dtypes;

    return rules ? dtype_rules_apply(op, rules, args, default_dtype, dtypes) : TYPING_UNKNOWN;
}

tinfer_callback *custom_op_callback(const tinfer_op *op, void **user)
{
    if (!(op->flags & OP_CUSTOM))
        return NULL;
    *user = custom_op_of(op)->rules.user;
    return custom_op_of(op)->rules.callback;
}

static void *place(char **cursor, const void *source, size_t bytes)
{
    *cursor += padded(bytes);
    return memcpy(*cursor - padded(bytes), source, bytes);
}

static tinfer_status run_users_shape_rule(rule_call *call, const tinfer_value *args,
                                          const uint16_t *bound)
{
    const custom_rules *rules = &custom_op_of(call->op)->rules;
    tinfer_status status;

    (void)bound;
    tinfer_error_set(&call->result->error, TINFER_OK, "its rule gave no reason");
    status = rules->shape((tinfer_rule_call *)call, args, rules->user);
    /* Only an output that depends on contents makes a call so. */
    return status == TINFER_DATA_DEPENDENT ? TINFER_OK : status;
}

static custom_op *pack(const tinfer_op *row, pool_sizes sizes, custom_rules rules)
{
    const op_table *pools = row->table;
    tinfer_value constants = tinfer_list(pools->constants, sizes.constants);
    size_t parameter_bytes = sizes.parameters * sizeof *pools->parameters;
    size_t index_bytes = sizes.indices * sizeof *pools->indices;
    size_t rule_bytes = row->return_count * sizeof *rules.dtypes;
    custom_op *packed =
        malloc(sizeof *packed + value_deep_size(constants) + padded(parameter_bytes) +
               padded(index_bytes) + padded(rule_bytes) + padded(sizes.strings));

    if (!packed)
        return NULL;

    char *cursor = (char *)(packed + 1);
    *packed = (custom_op){.op = *row, .table = {.ops = &packed->op, .op_count = 1}, .rules = rules};
    packed->op.table = &packed->table;
    packed->table.constants = value_copy_into(constants, &cursor).as.items;
    packed->table.parameters = place(&cursor, pools->parameters, parameter_bytes);
    packed->table.indices = place(&cursor, pools->indices, index_bytes);
    packed->table.strings = place(&cursor, pools->strings, sizes.strings);
    if (rules.dtypes)
        packed->rules.dtypes = place(&cursor, rules.dtypes, rule_bytes);
    if (rules.shape)
        packed->op.shape = run_users_shape_rule;
    return packed;
}

tinfer_status custom_op_add(tinfer_context *context, const tinfer_op *row, pool_sizes sizes,
                            custom_rules rules, const tinfer_op **op, tinfer_error *error)
{
    const char *domain = tinfer_op_domain(row), *name = tinfer_op_name(row);
    char key[KEY_BYTES];
    size_t key_length = write_key(key, domain, name, tinfer_op_overload(row));
    const tinfer_op *taken = tinfer_op_find(context, domain, name, tinfer_op_overload(row), 0);

    if (taken && !is_runtime_op(taken))
        return tinfer_error_set(error, TINFER_INVALID, "%.*s is already registered",
                                (int)key_length - !row->overload, key);

    custom_op *added = pack(row, sizes, rules);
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
