/* The public interface to a context's symbolic dims. */
#include "infer/context.h"
#include "rules/kit/call.h"
#include "types/dim_text.h"
#include "types/status.h"
#include "types/symbols/arithmetic.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"
#include "types/symbols/decisions.h"
#include "types/symbols/simplify.h"
#include "types/symbols/substitution.h"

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
    TRY(open_symbols(context, error));
    *dim = name ? named_symbol(context->symbols, name, strlen(name), bounds)
                : fresh_symbol(context->symbols, bounds);
    return take_trouble(context->symbols, error);
}

tinfer_status tinfer_dim_set_hint(tinfer_context *context, tinfer_dim symbol, int64_t value,
                                  tinfer_error *error)
{
    expression *found = expression_of(context->symbols, symbol);

    /* A symbol whose bounds meet is a number. */
    if (is_number(symbol))
        return symbol == value ? TINFER_OK
                               : tinfer_error_set(error, TINFER_INVALID,
                                                  "the hint %lld is given to a size that is %lld",
                                                  (long long)value, (long long)symbol);
    if (!found || found->kind != SYMBOL)
        return tinfer_error_set(error, TINFER_INVALID, "only a lone symbol takes a hint");
    if (value < found->declared.least || value > found->declared.most)
        return tinfer_error_set(error, TINFER_INVALID,
                                "the hint %lld of %s is outside its bounds [%lld, %lld]",
                                (long long)value, name_of(found), (long long)found->declared.least,
                                (long long)found->declared.most);
    if (!set_hint(context->symbols, found, value))
        return tinfer_error_set(error, TINFER_INVALID, "the hint %lld of %s breaks an assumption",
                                (long long)value, name_of(found));
    return TINFER_OK;
}

bool tinfer_dim_hint(tinfer_context *context, tinfer_dim dim, int64_t *value)
{
    tinfer_dim hint = hint_of(context->symbols, dim);

    if (is_number(hint))
        *value = hint;
    return is_number(hint);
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
    TRY(open_symbols(context, error));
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
            return apply(under, operation_of(found), number, operand);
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

tinfer_mark tinfer_symbols_mark(const tinfer_context *context)
{
    const symbol_table *symbols = symbols_of(context);

    return symbols
               ? (tinfer_mark){{symbols->generation_count, symbols->count, symbols->fresh_count}}
               : (tinfer_mark){{0}};
}

/* Each fact begins a generation, so the later facts are those of the later generations. */
void tinfer_symbols_rewind(tinfer_context *context, tinfer_mark mark)
{
    symbol_table *symbols = context->symbols;

    if (!symbols)
        return;
    while (symbols->generation > mark.counts[0])
        keep_facts(symbols, symbols->fact_count - 1);
    keep_expressions(symbols, mark.counts[1]);
    symbols->fresh_count = mark.counts[2];
}
