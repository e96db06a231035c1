/* The public interface to a context's symbols. */
#include "infer/context.h"
#include "rules/kit/call.h"
#include "types/dim_text.h"
#include "types/status.h"
#include "types/symbols/arithmetic.h"
#include "types/symbols/assumptions.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"
#include "types/symbols/deduction.h"
#include "types/symbols/simplify.h"

static const symbol_table *symbols_of(const tinfer_context *context)
{
    return context_or_default(context)->symbols;
}

static tinfer_status open_table(tinfer_context *context, tinfer_error *error)
{
    return symbols_open(&context->symbols) ? TINFER_OK : out_of_memory(error);
}

tinfer_status tinfer_dim_symbol(tinfer_context *context, const char *name, int64_t min, int64_t max,
                                tinfer_dim *dim, tinfer_error *error)
{
    range bounds = {min, max};

    if (min > max || min > LARGEST_SYMBOL || max < -LARGEST_SYMBOL)
        return tinfer_error_set(error, TINFER_INVALID,
                                "a symbol's bounds leave it no value within 2^56 of zero");
    if (name && (!*name || strlen(name) > MAX_NAME_BYTES))
        return tinfer_error_set(error, *name ? TINFER_OVER_LIMIT : TINFER_INVALID,
                                "a symbol's name must have 1 to %d bytes", MAX_NAME_BYTES);
    TRY(open_table(context, error));
    *dim = name ? named_symbol(context->symbols, name, strlen(name), bounds)
                : fresh_symbol(context->symbols, bounds);
    return take_trouble(context->symbols, error);
}

tinfer_status tinfer_dim_parse(tinfer_context *context, const char *source, size_t length,
                               tinfer_dim *dim, tinfer_error *error)
{
    scanner in;

    if (scanner_open(&in, source, length, error)) {
        in.symbols = &context->symbols;
        if (read_dim(&in, dim))
            scanner_require_end(&in);
    }
    return scanner_close(&in);
}

tinfer_status tinfer_dim_compute(tinfer_context *context, tinfer_dim_operation operation,
                                 tinfer_dim left, tinfer_dim right, tinfer_dim *dim,
                                 tinfer_error *error)
{
    if ((unsigned)operation > TINFER_DIM_GREATER)
        return tinfer_error_set(error, TINFER_INVALID, "there is no operation %d", (int)operation);
    TRY(open_table(context, error));
    if (!compute_symbolic(context->symbols, operation, left, right, dim))
        return tinfer_error_set(error, TINFER_INVALID, "the size overflows, or is divided by zero");
    return take_trouble(context->symbols, error);
}

tinfer_status tinfer_dim_simplify(tinfer_context *context, tinfer_dim *dim, tinfer_error *error)
{
    if (!expression_of(context->symbols, *dim))
        return TINFER_OK;
    *dim = simplified(context->symbols, *dim);
    return take_trouble(context->symbols, error);
}

size_t tinfer_dim_symbols(const tinfer_context *context, tinfer_dim dim, tinfer_dim *symbols,
                          size_t capacity)
{
    return gather_symbols(symbols_of(context), dim, symbols, 0, capacity);
}

void tinfer_dim_bounds(tinfer_context *context, tinfer_dim dim, int64_t *min, int64_t *max)
{
    range bounds = dim_range(context->symbols, dim);

    *min = bounds.least;
    *max = bounds.most;
}

const char *tinfer_dim_name(const tinfer_context *context, tinfer_dim dim)
{
    const expression *found = expression_of(symbols_of(context), dim);

    return found && found->kind == SYMBOL ? name_of(found) : NULL;
}

size_t tinfer_dim_format(const tinfer_context *context, tinfer_dim dim, char *buffer,
                         size_t capacity)
{
    text out = text_in(buffer, capacity);

    write_dim(&out, symbols_of(context), dim);
    return text_finish(&out);
}

typedef struct evaluation {
    const symbol_table *symbols;
    const tinfer_binding *bindings;
    size_t count;
    tinfer_error *error;
} evaluation;

static tinfer_status look_up(const evaluation *under, const expression *symbol, int64_t *number)
{
    for (size_t i = 0; i < under->count; i++) {
        if (strcmp(under->bindings[i].name, name_of(symbol)) != 0)
            continue;
        *number = under->bindings[i].value;
        if (*number >= symbol->declared.least && *number <= symbol->declared.most)
            return TINFER_OK;
        return tinfer_error_set(
            under->error, TINFER_INVALID, "%s is bound to %lld, outside its bounds [%lld, %lld]",
            name_of(symbol), (long long)*number, (long long)symbol->declared.least,
            (long long)symbol->declared.most);
    }
    return tinfer_error_set(under->error, TINFER_INVALID, "%s is not bound", name_of(symbol));
}

static tinfer_status apply(const evaluation *under, tinfer_dim_operation operation, int64_t *number,
                           int64_t operand)
{
    if (compute_number(operation, *number, operand, number))
        return TINFER_OK;
    return tinfer_error_set(under->error, TINFER_INVALID,
                            "the size overflows, or is divided by zero");
}

static tinfer_status evaluate(const evaluation *under, tinfer_dim dim, int64_t *number)
{
    static const tinfer_dim_operation operations[] = {[QUOTIENT] = TINFER_DIM_DIVIDE,
                                                      [MINIMUM] = TINFER_DIM_LESSER,
                                                      [MAXIMUM] = TINFER_DIM_GREATER};
    const expression *found = expression_of(under->symbols, dim);
    int64_t operand = 0;

    *number = found ? 0 : dim;
    if (!found)
        return is_number(dim)
                   ? TINFER_OK
                   : tinfer_error_set(under->error, TINFER_INVALID, "the size is unknown");
    if (found->kind == SYMBOL)
        return look_up(under, found, number);
    if (found->kind != SUM) {
        TRY(evaluate(under, found->body[0], number));
        TRY(evaluate(under, found->body[1], &operand));
        if (found->kind <= MAXIMUM)
            return apply(under, operations[found->kind], number, operand);
        *number = case_of_numbers((expression_kind)found->kind, *number, operand);
        return TINFER_OK;
    }
    for (const term *next = terms_of(found); next < terms_of(found) + found->term_count; next++) {
        int64_t product = next->coefficient;

        for (int i = 0; i < term_degree(next); i++) {
            TRY(evaluate(under, atom_dim(next->factors[i]), &operand));
            TRY(apply(under, TINFER_DIM_MULTIPLY, &product, operand));
        }
        TRY(apply(under, TINFER_DIM_ADD, number, product));
    }
    return TINFER_OK;
}

tinfer_status tinfer_dim_evaluate(const tinfer_context *context, tinfer_dim dim,
                                  const tinfer_binding *bindings, size_t count, int64_t *number,
                                  tinfer_error *error)
{
    return evaluate(&(evaluation){symbols_of(context), bindings, count, error}, dim, number);
}

size_t tinfer_assumption_count(const tinfer_context *context)
{
    return symbols_of(context) ? context->symbols->fact_count : 0;
}

tinfer_assumption tinfer_assumption_get(const tinfer_context *context, size_t index)
{
    return index < tinfer_assumption_count(context) ? context->symbols->facts[index].stated
                                                    : (tinfer_assumption){0};
}

size_t tinfer_assumption_format(const tinfer_context *context, tinfer_assumption assumption,
                                char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);

    write_dim(&out, symbols_of(context), assumption.left);
    text_string(&out, assumption.relation == TINFER_EQUAL       ? " == "
                      : assumption.relation == TINFER_NOT_EQUAL ? " != "
                                                                : " <= ");
    write_dim(&out, symbols_of(context), assumption.right);
    return text_finish(&out);
}

void tinfer_assumptions_keep(tinfer_context *context, size_t count)
{
    if (context->symbols)
        keep_facts(context->symbols, count);
}

tinfer_status tinfer_assumption_add(tinfer_context *context, tinfer_assumption assumption,
                                    tinfer_error *error)
{
    size_t before = tinfer_assumption_count(context);
    tinfer_status status;
    verdict found;

    if ((unsigned)assumption.relation > TINFER_AT_MOST)
        return tinfer_error_set(error, TINFER_INVALID, "there is no relation %d",
                                (int)assumption.relation);
    TRY(open_table(context, error));
    found = assume_and_deduce(context->symbols, assumption);
    status = take_trouble(context->symbols, error);
    if (status == TINFER_OK && found != VERDICT_YES)
        status = tinfer_error_set(error, TINFER_INVALID,
                                  found == VERDICT_NO ? "it cannot hold"
                                                      : "it is about an unknown size");
    if (status != TINFER_OK)
        keep_facts(context->symbols, before);
    return status;
}

/* As in Python, comparisons may be chained. */
static void assume_comparisons(scanner *in, tinfer_context *context)
{
    tinfer_assumption comparison;
    tinfer_dim last;

    if (!read_dim(in, &last))
        return;
    while (read_comparison(in, &last, &comparison)) {
        in->status = tinfer_assumption_add(context, comparison, in->error);
        if (in->status != TINFER_OK || !scanner_peek(in))
            return;
    }
}

tinfer_status tinfer_assume(tinfer_context *context, const char *source, size_t length,
                            tinfer_error *error)
{
    size_t before = tinfer_assumption_count(context);
    scanner in;

    if (scanner_open(&in, source, length, error)) {
        in.symbols = &context->symbols;
        assume_comparisons(&in, context);
    }
    if (in.status != TINFER_OK)
        tinfer_assumptions_keep(context, before);
    return scanner_close(&in);
}

tinfer_status tinfer_assumptions_restate(tinfer_context *context, size_t first, tinfer_error *error)
{
    if (first >= tinfer_assumption_count(context))
        return TINFER_OK;
    restate_facts(context->symbols, first);
    return take_trouble(context->symbols, error);
}
