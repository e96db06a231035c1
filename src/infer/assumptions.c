/* The public interface to a context's assumptions. */
#include "infer/context.h"
#include "types/dim_text.h"
#include "types/status.h"
#include "types/symbols/decisions.h"
#include "types/symbols/deduction.h"

size_t tinfer_assumption_count(const tinfer_context *context)
{
    return symbols_of(context) ? context->symbols->listed_count : 0;
}

static const fact *listed_fact(const tinfer_context *context, size_t index)
{
    static const fact none = {.reason = TINFER_REASON_GIVEN};

    return index < tinfer_assumption_count(context)
               ? &context->symbols->facts[context->symbols->listed[index]]
               : &none;
}

tinfer_assumption tinfer_assumption_get(const tinfer_context *context, size_t index)
{
    return listed_fact(context, index)->stated;
}

tinfer_reason tinfer_assumption_reason(const tinfer_context *context, size_t index)
{
    return (tinfer_reason)listed_fact(context, index)->reason;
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
        keep_facts(context->symbols, facts_before_listed(context->symbols, count));
}

static const char *refusal(symbol_table *symbols, tinfer_assumption assumption, verdict found)
{
    if (found == VERDICT_OPEN)
        return "it is about an unknown size";
    return known_verdict(symbols, assumption) == VERDICT_OPEN &&
                   hinted_verdict(symbols, assumption) == VERDICT_NO
               ? "it does not hold at the hints"
               : "it cannot hold";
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
    TRY(open_symbols(context, error));
    found = impose_given(context->symbols, assumption);
    status = take_trouble(context->symbols, error);
    if (status == TINFER_OK && found != VERDICT_YES)
        status = tinfer_error_set(error, TINFER_INVALID, "%s",
                                  refusal(context->symbols, assumption, found));
    if (status != TINFER_OK)
        tinfer_assumptions_keep(context, before);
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
