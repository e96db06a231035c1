/* Reading a call: its arguments are put in the order of a schema, which they may also choose. */
#include <stdio.h>
#include <tinfer/notation.h>

#include "infer/bind.h"
#include "notation/typed_call.h"
#include "types/status.h"
#include "types/value.h"
#include "types/value_reader.h"

/* Letter case decides only between names that differ in nothing else. */
static size_t find_keyword(const tinfer_op *op, word name)
{
    size_t found = NO_ARGUMENT;

    for (size_t i = 0; i < op->argument_count; i++) {
        const char *spelling = op_string(op, op_parameter(op, i)->name);
        if (word_is(name, spelling) &&
            (found == NO_ARGUMENT || memcmp(name.bytes, spelling, name.length) == 0))
            found = i;
    }
    return found;
}

static size_t count_positional(const tinfer_op *op)
{
    size_t count = op->argument_count;

    while (count && (op_parameter(op, count - 1)->flags & TINFER_PARAMETER_KEYWORD_ONLY))
        count--;
    return count;
}

static size_t place_of(const tinfer_op *op, const typed_arguments *typed, size_t index)
{
    if (index >= typed->positional)
        return find_keyword(op, typed->names[index]);
    return index < count_positional(op) ? index : NO_ARGUMENT;
}

static tinfer_status arrange(const tinfer_op *op, const typed_arguments *typed, tinfer_value *args,
                             tinfer_error *error)
{
    uint64_t given = 0;

    if (typed->positional > count_positional(op))
        return tinfer_error_set(error, TINFER_INVALID,
                                "expected at most %zu arguments by position, got %zu",
                                count_positional(op), typed->positional);
    for (size_t i = 0; i < typed->count; i++) {
        word name = typed->names[i];
        size_t place = place_of(op, typed, i);
        if (place == NO_ARGUMENT || ((given >> place) & 1))
            return tinfer_error_set(error, TINFER_INVALID,
                                    place == NO_ARGUMENT ? "there is no argument '%.*s'"
                                                         : "the argument '%.*s' is given twice",
                                    quoted_length(name), name.bytes);
        given |= UINT64_C(1) << place;
        args[place] = typed->values[i];
    }
    for (size_t i = typed->positional; i < op->argument_count; i++) {
        const parameter *wanted = op_parameter(op, i);
        if ((given >> i) & 1)
            continue;
        if (wanted->default_value == NO_DEFAULT)
            return tinfer_error_set(error, TINFER_INVALID, "the argument '%s' is missing",
                                    op_string(op, wanted->name));
        args[i] = op->table->constants[wanted->default_value];
    }
    return TINFER_OK;
}

/* The fit of the argument that fits worst. */
static argument_fit fit_call(const tinfer_op *op, const typed_arguments *typed, tinfer_value *args)
{
    argument_fit worst = arrange(op, typed, args, NULL) == TINFER_OK ? FIT_GOOD : FIT_NONE;

    for (size_t i = 0; worst != FIT_NONE && i < op->argument_count; i++) {
        argument_fit fit = fit_argument(op_parameter(op, i), args[i]);
        worst = fit < worst ? fit : worst;
    }
    return worst;
}

/* The default overload if it fits; else the first that fits, at best with no wrapped number. */
static const tinfer_op *choose_overload(const tinfer_context *context, const tinfer_op *first,
                                        const typed_arguments *typed, tinfer_value *args)
{
    const tinfer_op *chosen = NULL;
    argument_fit best = FIT_NONE;

    for (const tinfer_op *op = first; op; op = next_overload(context, op)) {
        argument_fit fit = fit_call(op, typed, args);
        if (fit != FIT_NONE && !*op_string(op, op->overload))
            return op;
        if (fit > best) {
            best = fit;
            chosen = op;
        }
    }
    return chosen;
}

/* An argument that fits counts for more than the right number of arguments. */
static int closeness(const tinfer_op *op, const typed_arguments *typed, tinfer_value *args)
{
    int score = arrange(op, typed, args, NULL) == TINFER_OK;

    for (size_t i = 0; i < typed->count; i++) {
        size_t place = place_of(op, typed, i);
        if (place != NO_ARGUMENT &&
            fit_argument(op_parameter(op, place), typed->values[i]) != FIT_NONE)
            score += 2;
    }
    return score;
}

static bool refuse_arguments(scanner *in, const tinfer_context *context, const tinfer_op *first,
                             const typed_arguments *typed, tinfer_value *args)
{
    const tinfer_op *closest = first;
    tinfer_error fault;
    char reason[200];

    for (const tinfer_op *op = first; op; op = next_overload(context, op))
        if (closeness(op, typed, args) > closeness(closest, typed, args))
            closest = op;
    if (arrange(closest, typed, args, &fault) == TINFER_OK) {
        const parameter *wanted = op_parameter(closest, 0);
        for (size_t i = 0; fit_argument(wanted, args[i]) != FIT_NONE;)
            wanted = op_parameter(closest, ++i);
        tinfer_error_set(&fault, TINFER_INVALID, "expected %s for %s",
                         op_string(closest, wanted->type), op_string(closest, wanted->name));
    }
    (void)snprintf(reason, sizeof reason, "the arguments fit no overload (%.50s: %.110s)",
                   overload_or_default(closest), fault.text);
    return refuse_overloads(in, context, first, reason);
}

static bool names_a_symbol(tinfer_value value)
{
    return value.tag == TINFER_SYMINT || value.tag == TINFER_STRING;
}

/* Logs quote each item of a list: ['2', 'None']. */
static bool unquote_items(scanner *in, tinfer_value *list)
{
    size_t bytes = list->length * sizeof *list->as.items;
    tinfer_value *items = scanner_keep(in, list->as.items, bytes, bytes);

    for (uint32_t i = 0; items && i < list->length; i++)
        if (items[i].tag == TINFER_STRING && !read_quoted(in, items[i], &items[i]))
            return false;
    return items && make_list(in, items, list->length, list);
}

/* FX quotes tensors and devices, and logs leave the quotes off strings. Only the parameter tells
 * that from a string or a symbol. This changes a value that does not fit, if it then does. */
static bool respell(scanner *in, const parameter *wanted, word source, tinfer_value *value)
{
    tinfer_value other = *value;
    bool good = true;

    if (fit_argument(wanted, *value) != FIT_NONE)
        return true;
    if (wanted->kind == KIND_STRING && source.length)
        other = tinfer_string(source.bytes, source.length);
    else if (value->tag == TINFER_STRING)
        good = read_quoted(in, *value, &other) && !names_a_symbol(other);
    else if (value->tag == TINFER_LIST && wanted->kind != KIND_STRING)
        good = unquote_items(in, &other);
    if (good && fit_argument(wanted, other) != FIT_NONE)
        *value = other;
    /* A string that holds no value is only an argument that does not fit. */
    if (in->status == TINFER_INVALID)
        in->status = TINFER_OK;
    return in->status == TINFER_OK;
}

static bool respell_arguments(scanner *in, const tinfer_op *op, typed_arguments *typed)
{
    for (size_t i = 0; i < typed->count; i++) {
        size_t place = place_of(op, typed, i);

        if (place != NO_ARGUMENT &&
            !respell(in, op_parameter(op, place), typed->bare_words[i], &typed->values[i]))
            return false;
    }
    return true;
}

/* The first overload that the arguments fit once they are respelled, as they then stay. */
static const tinfer_op *choose_respelling(scanner *in, const tinfer_context *context,
                                          const tinfer_op *first, typed_arguments *typed,
                                          tinfer_value *args)
{
    for (const tinfer_op *op = first; op; op = next_overload(context, op)) {
        typed_arguments respelled = *typed;

        if (!respell_arguments(in, op, &respelled))
            break;
        if (fit_call(op, &respelled, args) != FIT_NONE) {
            *typed = respelled;
            return choose_overload(context, first, typed, args);
        }
    }
    return NULL;
}

/* Null after a failure. */
static const tinfer_op *settle_overload(scanner *in, const tinfer_context *context, named_op named,
                                        typed_arguments *typed, tinfer_value *args)
{
    /* With nothing to choose from, inference tells better than a list which argument is wrong. */
    if (named.exact || !next_overload(context, named.op))
        return !typed->has_words || respell_arguments(in, named.op, typed) ? named.op : NULL;

    const tinfer_op *chosen = choose_overload(context, named.op, typed, args);
    if (!chosen && typed->has_words)
        chosen = choose_respelling(in, context, named.op, typed, args);
    if (!chosen && in->status == TINFER_OK)
        refuse_arguments(in, context, named.op, typed, args);
    return chosen;
}

static bool keep_value(scanner *in, tinfer_value value, tinfer_value **kept)
{
    *kept = tinfer_value_copy(value);
    if (!*kept)
        in->status = out_of_memory(in->error);
    return *kept;
}

static bool read_call(scanner *in, const tinfer_context *context, const tinfer_op **op,
                      tinfer_value **kept)
{
    named_op named;
    typed_arguments typed;
    tinfer_value args[MAX_PARAMETERS];

    if (!read_typed_call(in, context, &named, &typed))
        return false;

    const tinfer_op *chosen = settle_overload(in, context, named, &typed, args);
    if (!chosen)
        return false;
    in->status = arrange(chosen, &typed, args, in->error);
    if (in->status != TINFER_OK) {
        if (in->error)
            in->error->op = chosen;
        return false;
    }
    if (!keep_value(in, tinfer_tuple(args, chosen->argument_count), kept))
        return false;
    *op = chosen;
    return true;
}

static bool open_in_context(scanner *in, tinfer_context *context, const char *source, size_t length,
                            tinfer_error *error)
{
    bool opened = scanner_open(in, source, length, error);

    in->symbols = context ? &context->symbols : NULL;
    in->device = context_device(context);
    in->default_dtype = tinfer_context_default_dtype(context);
    return opened;
}

tinfer_status tinfer_call_parse(tinfer_context *context, const char *source, size_t length,
                                const tinfer_op **op, tinfer_value **args, tinfer_error *error)
{
    scanner in;

    *op = NULL;
    *args = NULL;
    if (open_in_context(&in, context, source, length, error))
        read_call(&in, context_or_default(context), op, args);
    return scanner_close(&in);
}

tinfer_status tinfer_value_parse(tinfer_context *context, const char *source, size_t length,
                                 tinfer_value **value, tinfer_error *error)
{
    scanner in;
    tinfer_value read;

    *value = NULL;
    if (open_in_context(&in, context, source, length, error) && read_value(&in, &read) &&
        scanner_require_end(&in))
        keep_value(&in, read, value);
    return scanner_close(&in);
}
