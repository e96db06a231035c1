/* The engine's general path: bind the arguments, place the call on a device, ask the callback or
 * the rules, and then the fallback. */
#include "infer/general.h"

#include "infer/bind.h"
#include "infer/custom.h"
#include "infer/engine.h"
#include "infer/error.h"
#include "infer/itemwise.h"
#include "infer/onnx_node.h"
#include "infer/review.h"
#include "rules/kit/outputs.h"
#include "rules/onnx/registry.h"
#include "rules/targets/devices.h"
#include "rules/targets/size_questions.h"
#include "types/names.h"
#include "types/status.h"
#include "types/symbols/assumptions.h"

static tinfer_status bind_call(general_call *general, size_t count)
{
    rule_call *call = &general->call;

    call->symbols = context_or_default(general->context)->symbols;
    TRY(bind_arguments(call, count, &general->has));
    general->bound = call->args;
    REQUIRE(call->symbols || !(general->has & HAS_SYMBOLS),
            "a symbolic size does not belong to this context");
    if (general->has & HAS_SYMBOLS)
        call->symbols->names_unknown_sizes = general->context->names_unknown_sizes;
    else
        call->symbols = NULL;
    return general->has ? untag_symbols(call) : TINFER_OK;
}

static void choose_table(general_call *general, tinfer_device device)
{
    rule_call *call = &general->call;
    const tinfer_op *row;

    general->chosen = *call->target;
    row = aim_at_device(&general->chosen, device.type) ? row_in(call->op, general->chosen.table)
                                                       : NULL;
    if (row && handle_of(row) == handle_of(call->op)) {
        call->op = row;
        call->target = &general->chosen;
    } else {
        general->without_table = device;
    }
}

/* The dispatcher checks no custom operator's devices, and lists are checked item by item. */
static tinfer_status place_on_device(general_call *general, bool checks_devices)
{
    rule_call *call = &general->call;
    placement placed = place_call(call->op, call->args);

    call->device = placed.results;
    if (call->op->flags & OP_CUSTOM)
        return TINFER_OK;
    if (placed.stray != NO_ARGUMENT && checks_devices && call->op->shape)
        return refuse_stray(call, placed);
    if (!answers_for(call->target, placed.results))
        choose_table(general, placed.results);
    else if (!answers_for(call->target, placed.shared))
        choose_table(general, placed.shared);
    return TINFER_OK;
}

static COLD tinfer_status refuse_absent(rule_call *call)
{
    const typing_table *table = table_of(call->target);

    if (table->probed == call->target->release)
        return invalid(call, "{s} has no such operator", WORDS(table->name));
    return decline(call, "the nearest release that has a table has no such operator");
}

static COLD tinfer_status decline_device(general_call *general)
{
    const char *name = enumerator_name(TINFER_DEVICE, general->without_table.type);

    return decline(&general->call, "there is no table for {s}, whose kernels may differ",
                   WORDS(name ? name : "this device"));
}

/* A missing kernel is an error only once the shapes have passed, so it is returned with dtypes. */
static tinfer_status apply_dtype_rule(general_call *general)
{
    rule_call *call = &general->call;
    const tinfer_op *op = call->op;
    const condition *held = NULL;
    int verdict = TYPING_UNKNOWN;
    tinfer_status status = TINFER_OK;

    if (op->absent_from & call->target->table)
        return refuse_absent(call);
    if (general->without_table.type && !(op->flags & OP_PORTABLE))
        return decline_device(general);
    if (general->has & HAS_UNKNOWN_RANK)
        return decline(call, "the rank of an argument is not known");
    if (op->flags & OP_CUSTOM)
        verdict = custom_op_typing(op, call->args, call->default_dtype, call->dtypes);
    else if (op->typing)
        verdict = op->typing(call->args, call->default_dtype, call->dtypes);
    if (verdict == TYPING_UNKNOWN && !op->typing)
        return decline(
            call, op->rule_text[TINFER_RULE_MISSING] ? "it has no rule ({s})" : "it has no rule",
            WORDS(op_string(op, op->rule_text[TINFER_RULE_MISSING])));
    if (verdict == TYPING_LOOSE)
        return decline(call, "its dtype rule does not cover this call");
    if (general->has & HAS_SYMBOLS && !(op->flags & OP_CUSTOM))
        TRY(weigh_with_symbols(call, &held));
    else if (verdict != TYPING_ACCEPTED)
        held = condition_that_holds(op, call->args, call->default_dtype);
    if (held || verdict == TYPING_UNKNOWN)
        status = record_rejected_dtypes(call, held);
    if (status == TINFER_NO_KERNEL && verdict != TYPING_UNKNOWN && call->target->assumes_kernels)
        status = TINFER_OK;
    if (status == TINFER_NO_KERNEL && general->without_table.type)
        return decline_device(general);
    general->has_dtypes =
        status == TINFER_OK || (status == TINFER_NO_KERNEL && verdict != TYPING_UNKNOWN);
    return status;
}

static tinfer_status apply_shape_rule(general_call *general)
{
    rule_call *call = &general->call;
    const tinfer_op *op = call->op;

    if (general->has & HAS_UNKNOWN_DIMS)
        return decline(call, "a size or stride of an argument is not known");
    if (op->flags & OP_ITEMWISE)
        return finish_outputs(call, infer_itemwise(call, general->context));
    if (!op->shape)
        return decline(call, "it has no shape rule");
    return finish_outputs(call, run_shape_rule(call));
}

static tinfer_status apply_rules(general_call *general)
{
    tinfer_status dtype_status = apply_dtype_rule(general), shape_status;

    if (!general->has_dtypes)
        return dtype_status;
    shape_status = apply_shape_rule(general);
    if (dtype_status == TINFER_OK || shape_status == TINFER_INVALID ||
        shape_status == TINFER_BUFFER_TOO_SMALL)
        return shape_status;
    return apply_dtype_rule(general);
}

static tinfer_status ask_callback(general_call *general, tinfer_callback *callback, void *user)
{
    rule_call *call = &general->call;
    tinfer_result *result = call->result;
    tinfer_status status;

    result->count = 0;
    result->unused = call->unused;
    tinfer_error_set(&result->error, TINFER_OK, "its callback gave no reason");
    status = callback(user, general->context, handle_of(call->op), general->bound,
                      call->op->argument_count, result);
    call->next_output = result->outputs + result->count;
    call->unused = result->unused;
    if (is_answer(status) && finish_added_outputs(call) != TINFER_OK)
        status = TINFER_FAILED;
    if (!is_answer(status))
        drop_outputs_from(call, result->outputs);
    return status;
}

static tinfer_status output_dtypes_alone(general_call *general)
{
    rule_call *call = &general->call;

    for (int i = 0; general->has_dtypes && i < call->op->return_count; i++) {
        if (!call->dtypes[i]) {
            drop_outputs_from(call, call->result->outputs);
            break;
        }
        TRY(op_return(call->op, (size_t)i)->kind == KIND_TENSOR
                ? output_data_dependent(call, NO_LIST)
                : output_unknown_value(call));
        last_output(call)->tensor.dtype = call->dtypes[i];
        last_output(call)->return_index = (uint8_t)i;
    }
    return TINFER_NO_RULE;
}

static tinfer_status ask_fallback(general_call *general)
{
    const tinfer_context *options = context_or_default(general->context);
    rule_call *call = &general->call;

    drop_outputs_from(call, call->result->outputs);
    if (options->fallback && !general->has) {
        tinfer_status status = ask_callback(general, options->fallback, options->fallback_user);

        general->source = TINFER_SOURCE_FALLBACK;
        /* The table's dtypes are the real kernel's, which the fallback's may not be. */
        if (status == TINFER_OK && general->has_dtypes)
            stamp_dtypes(call);
        if (status != TINFER_NO_RULE)
            return status;
    }
    general->source = TINFER_SOURCE_NONE;
    return output_dtypes_alone(general);
}

tinfer_status answer_declined(const rule_call *declined, tinfer_context *context)
{
    general_call general = {
        .call = *declined, .context = context, .bound = declined->args, .has_dtypes = true};
    tinfer_status status = ask_fallback(&general);

    return end_call(&general.call, general.source, status);
}

/* A call without symbols runs without their table, until it turns out to need a fresh one. */
static COLD tinfer_status name_unknown_sizes(general_call *general)
{
    rule_call *call = &general->call;

    TRY(open_symbols(general->context, &call->result->error));
    call->symbols = general->context->symbols;
    call->symbols->names_unknown_sizes = true;
    call->notes = 0;
    drop_outputs_from(call, call->result->outputs);
    return apply_rules(general);
}

static tinfer_status answer(general_call *general)
{
    void *user = NULL;
    tinfer_callback *callback = custom_op_callback(general->call.op, &user);
    tinfer_status status = callback ? ask_callback(general, callback, user) : apply_rules(general);

    if (status == TINFER_DATA_DEPENDENT && !callback && !general->call.symbols &&
        context_or_default(general->context)->names_unknown_sizes)
        status = name_unknown_sizes(general);
    general->source = callback ? TINFER_SOURCE_CALLBACK : TINFER_SOURCE_RULE;
    return status == TINFER_NO_RULE ? ask_fallback(general) : status;
}

static void collect_dtypes(const rule_call *call, tinfer_dtype *dtypes)
{
    memcpy(dtypes, call->dtypes, call->op->return_count);
    for (tinfer_output *output = call->result->outputs; output < call->next_output; output++) {
        bool is_first =
            output == call->result->outputs || output[-1].return_index != output->return_index;

        if (output->return_index >= call->op->return_count)
            continue;
        if (is_first || dtypes[output->return_index] != output->tensor.dtype)
            dtypes[output->return_index] = is_first ? output->tensor.dtype : TINFER_DTYPE_UNKNOWN;
    }
}

static tinfer_status answer_dtypes(general_call *general, tinfer_dtype *dtypes)
{
    rule_call *call = &general->call;
    void *user = NULL;
    tinfer_callback *callback = custom_op_callback(call->op, &user);
    tinfer_status status = callback ? ask_callback(general, callback, user)
                           : call->op->flags & OP_TYPED_BY_SHAPE ? apply_rules(general)
                                                                 : apply_dtype_rule(general);

    if (!is_answer(status))
        return status;
    collect_dtypes(call, dtypes);
    return TINFER_OK;
}

/* A call that gets no answer leaves no assumption behind. */
static tinfer_status settle_symbols(symbol_table *symbols, size_t facts_before,
                                    tinfer_status status, tinfer_error *error)
{
    if (symbols->trouble)
        status = take_trouble(symbols, error);
    if (!is_answer(status))
        keep_facts(symbols, facts_before);
    return status;
}

static tinfer_status answer_onnx(rule_call *call, const request *asked, size_t facts_before)
{
    symbol_table stand_in = {.is_closed = true};
    tinfer_status status;

    call->symbols = asked->context ? symbols_open(&asked->context->symbols) : &stand_in;
    if (!call->symbols)
        return out_of_memory(&call->result->error);
    status = infer_onnx_node(call, asked->count);
    status = settle_symbols(call->symbols, facts_before, status, &call->result->error);
    call->symbols = NULL;
    if (!asked->dtypes || !is_answer(status))
        return status;
    collect_dtypes(call, asked->dtypes);
    return TINFER_OK;
}

tinfer_status answer_aten(general_call *general, const request *asked)
{
    tinfer_status status;

    general->context = asked->context;
    general->has = 0;
    general->has_dtypes = false;
    general->source = TINFER_SOURCE_RULE;
    general->without_table = (tinfer_device){0};
    if ((status = bind_call(general, asked->count)) != TINFER_OK) {
        general->source = status == TINFER_NO_RULE ? TINFER_SOURCE_NONE : TINFER_SOURCE_RULE;
        return status;
    }
    if (!all_lie_on(asked->op, general->bound, (tinfer_device){0}))
        TRY(place_on_device(general, !asked->dtypes));
    return asked->dtypes ? answer_dtypes(general, asked->dtypes) : answer(general);
}

tinfer_status answer_generally(const request *asked, tinfer_result *result, size_t *bytes_used)
{
    size_t facts_before = symbols_of(asked->context) ? asked->context->symbols->fact_count : 0;
    general_call general;
    rule_call *call = &general.call;
    tinfer_status status;

    begin_call(call, asked->context, asked->op, asked->args, result);
    memset(call->dtypes, 0, sizeof call->dtypes);
    if (is_onnx_op(asked->op)) {
        general.source = TINFER_SOURCE_RULE;
        status = answer_onnx(call, asked, facts_before);
    } else {
        status = answer_aten(&general, asked);
        if (UNLIKELY(!is_answer(status)) && call->symbols && general.has & HAS_SYMBOLS &&
            !asked->dtypes)
            status = review_failure(&general, asked, facts_before, status);
    }
    if (call->symbols)
        status = settle_symbols(asked->context->symbols, facts_before, status, &result->error);
    *bytes_used = (size_t)(result->end - (char *)result->outputs) - room_left(call);
    return end_call(call, general.source, status);
}
