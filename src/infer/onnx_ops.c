/* Finding ONNX's operators, and reading what their schemas have beyond op.h. */
#include "rules/onnx/registry.h"

#include <string.h>
#include <tinfer/onnx_ops.h>

static const char *full_domain(const char *domain)
{
    return *domain ? domain : "ai.onnx";
}

int tinfer_onnx_opset(const char *domain)
{
    for (int i = 0; i < ONNX_DOMAIN_COUNT; i++)
        if (!strcmp(tinfer_op_domain(onnx_tables[i].ops), full_domain(domain)))
            return onnx_registry.opsets[i];
    return 0;
}

tinfer_status tinfer_onnx_op_find(const char *domain, const char *name, int max_version,
                                  const tinfer_op **op, tinfer_error *error)
{
    const tinfer_op *oldest;

    domain = full_domain(domain);
    *op = NULL;
    if (!tinfer_onnx_opset(domain))
        return tinfer_error_set(error, TINFER_INVALID, "ONNX has no domain %.100s", domain);
    *op = tinfer_op_find(NULL, domain, name, NULL, max_version);
    if (*op)
        return TINFER_OK;
    oldest = tinfer_op_find(NULL, domain, name, NULL, 0);
    if (!oldest)
        return tinfer_error_set(error, TINFER_INVALID, "there is no operator %s::%.100s", domain,
                                name);
    while (oldest > oldest->table->ops && oldest[-1].name == oldest->name)
        oldest--;
    return tinfer_error_set(error, TINFER_INVALID, "%s::%s came with opset %d, after %d", domain,
                            name, oldest->version, max_version);
}

const tinfer_op *tinfer_onnx_op_next(const tinfer_op *op, bool history)
{
    const op_table *last = &onnx_tables[ONNX_DOMAIN_COUNT - 1];
    const tinfer_op *end = last->ops + last->op_count;

    if (op && !is_onnx_op(op))
        return NULL;
    op = op ? op + 1 : onnx_tables->ops;
    while (op < end && (is_runtime_op(op) || (!history && op + 1 < end && op[1].name == op->name &&
                                              op[1].table == op->table)))
        op++;
    return op < end ? op : NULL;
}

static tinfer_onnx_formal describe(const tinfer_op *op, size_t index)
{
    const onnx_formal *formal = &onnx_formals(op)[index];

    return (tinfer_onnx_formal){.variable = op_string(op, formal->variable_name),
                                .types = allowed_types(formal)->text,
                                .dtypes = allowed_types(formal)->dtypes[TYPE_TENSOR],
                                .differentiability = formal->marks & FORMAL_DIFFERENTIABLE
                                                         ? TINFER_DIFFERENTIABLE
                                                     : formal->marks & FORMAL_NONDIFFERENTIABLE
                                                         ? TINFER_NOT_DIFFERENTIABLE
                                                         : TINFER_DIFFERENTIABILITY_UNKNOWN,
                                .heterogeneous = formal->marks & FORMAL_HETEROGENEOUS};
}

tinfer_onnx_formal tinfer_onnx_input(const tinfer_op *op, size_t index)
{
    return is_onnx_op(op) && index < onnx_input_count(op) ? describe(op, index)
                                                          : (tinfer_onnx_formal){0};
}

tinfer_onnx_formal tinfer_onnx_output(const tinfer_op *op, size_t index)
{
    return is_onnx_op(op) && index < op->return_count ? describe(op, onnx_input_count(op) + index)
                                                      : (tinfer_onnx_formal){0};
}
