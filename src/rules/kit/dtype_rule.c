#include "rules/kit/dtype_rule.h"

#include "rules/kit/dtype_vocabulary.h"
#include "types/ascii.h"

enum {
    WORD_CONSTANT,
    WORD_DEFAULT,
    WORD_ARGUMENT,
    WORD_FIRST,
    WORD_UNARY,
    WORD_EITHER,
    WORD_PROMOTE,
    WORD_PROMOTE_TYPES
};

#define UNARY_NAME(name, result) #name,
#define UNARY_FUNCTION(name, result) rule_##name,
static const char unary_names[][20] = {EACH_UNARY_RULE(UNARY_NAME)};
static tinfer_dtype (*const unary_functions[])(tinfer_dtype,
                                               tinfer_dtype) = {EACH_UNARY_RULE(UNARY_FUNCTION)};

typedef struct parser {
    const tinfer_op *op;
    const char *cursor;
    dtype_rule *rule;
    int names_read; /* in this rule, which bounds both its length and its depth */
    tinfer_error *error;
} parser;

typedef struct name {
    const char *bytes;
    size_t length;
} name;

static bool spells(name word, const char *spelling)
{
    return strlen(spelling) == word.length && memcmp(word.bytes, spelling, word.length) == 0;
}

static bool take(parser *in, char mark)
{
    while (is_space(*in->cursor))
        in->cursor++;
    if (*in->cursor != mark)
        return false;
    in->cursor += mark != '\0';
    return true;
}

static name take_name(parser *in)
{
    while (is_space(*in->cursor))
        in->cursor++;

    name word = {in->cursor, 0};
    while (is_name_part(word.bytes[word.length]))
        word.length++;
    in->cursor += word.length;
    return word;
}

static tinfer_status expected(const parser *in, const char *what)
{
    if (!*in->cursor)
        return tinfer_error_set(in->error, TINFER_INVALID,
                                "expected %s at the end of the dtype rule", what);
    return tinfer_error_set(in->error, TINFER_INVALID, "expected %s in the dtype rule at \"%.40s\"",
                            what, in->cursor);
}

static tinfer_status refuse(const parser *in, name word, const char *reason)
{
    return tinfer_error_set(in->error, TINFER_INVALID, "\"%.*s\" in the dtype rule %s",
                            word.length < 80 ? (int)word.length : 80, word.bytes, reason);
}

static tinfer_status emit(parser *in, int kind, size_t value)
{
    in->rule->words[in->rule->length++] = (struct rule_word){(uint8_t)kind, (uint8_t)value};
    return TINFER_OK;
}

static tinfer_status read_leaf(parser *in, name word)
{
    for (size_t i = 0; i < in->op->argument_count; i++) {
        const parameter *argument = op_parameter(in->op, i);
        bool typed = argument->kind == KIND_TENSOR || argument->kind == KIND_SCALAR ||
                     argument->kind == KIND_DTYPE;

        if (spells(word, op_string(in->op, argument->name)))
            return typed ? emit(in, WORD_ARGUMENT, i)
                         : refuse(in, word, "is not a Tensor, Scalar or ScalarType argument");
    }
    if (spells(word, "default"))
        return emit(in, WORD_DEFAULT, 0);

    tinfer_dtype dtype = dtype_from_text(word.bytes, word.length);
    return dtype ? emit(in, WORD_CONSTANT, dtype) : refuse(in, word, "is no argument and no dtype");
}

static bool ends_in_list(const parser *in)
{
    struct rule_word last = in->rule->words[in->rule->length - 1];

    return last.kind == WORD_ARGUMENT &&
           (op_parameter(in->op, last.value)->flags & TINFER_PARAMETER_LIST);
}

static tinfer_status read_function(parser *in, name word, size_t operand_count)
{
    if (spells(word, "promote"))
        return emit(in, WORD_PROMOTE, operand_count);
    if (spells(word, "promote_types"))
        return emit(in, WORD_PROMOTE_TYPES, operand_count);
    if (spells(word, "either"))
        return operand_count > 1 ? emit(in, WORD_EITHER, operand_count)
                                 : refuse(in, word, "takes two operands or more");
    if (spells(word, "first"))
        return operand_count == 1 && ends_in_list(in) ? emit(in, WORD_FIRST, 0)
                                                      : refuse(in, word, "takes one list argument");
    for (size_t i = 0; i < sizeof unary_names / sizeof *unary_names; i++)
        if (spells(word, unary_names[i]))
            return operand_count == 1 ? emit(in, WORD_UNARY, i)
                                      : refuse(in, word, "takes one operand");
    return refuse(in, word, "is not a known function");
}

static tinfer_status read_rule(parser *in) /* NOLINT(misc-no-recursion): see `names_read` */
{
    name word = take_name(in);

    if (!word.length)
        return expected(in, "a name");
    if (++in->names_read > MAX_RULE_WORDS)
        return tinfer_error_set(in->error, TINFER_OVER_LIMIT,
                                "a dtype rule may have at most %d names", MAX_RULE_WORDS);
    if (!take(in, '('))
        return read_leaf(in, word);

    size_t operand_count = 0;
    do {
        tinfer_status status = read_rule(in);

        if (status != TINFER_OK)
            return status;
        operand_count++;
    } while (take(in, ','));
    return take(in, ')') ? read_function(in, word, operand_count) : expected(in, "',' or ')'");
}

tinfer_status dtype_rules_parse(const tinfer_op *op, const char *text, dtype_rule *rules,
                                tinfer_error *error)
{
    dtype_rule rule;
    parser in = {op, text, &rule, 0, error};
    size_t count = 0;

    do {
        rule = (dtype_rule){0};
        in.names_read = 0;

        tinfer_status status = read_rule(&in);
        if (status != TINFER_OK)
            return status;
        if (count < op->return_count)
            rules[count] = rule;
        count++;
    } while (take(&in, ','));
    if (!take(&in, '\0'))
        return expected(&in, "',' or the end");
    if (count != 1 && count != op->return_count)
        return tinfer_error_set(error, TINFER_INVALID, "%zu dtype rules were given for %d returns",
                                count, op->return_count);
    for (; count < op->return_count; count++)
        rules[count] = rule;
    return TINFER_OK;
}

/* A dtype, and the arguments that it came from. */
typedef struct operand {
    uint64_t sources;
    tinfer_dtype dtype;
    bool is_argument;
} operand;

static operand promote_operands(struct rule_word word, const operand *operands,
                                const tinfer_value *args, tinfer_dtype default_dtype)
{
    bool by_rank = word.kind == WORD_PROMOTE;
    promotion state = {0};
    uint64_t given = 0;
    operand result = {0};

    for (const operand *each = operands; each < operands + word.value; each++) {
        result.sources |= each->sources;
        if (each->is_argument)
            given |= each->sources;
        else
            state = with_derived(state, each->dtype, args, by_rank ? each->sources : 0);
    }
    result.dtype = by_rank ? rule_promote(state, args, given, default_dtype)
                           : rule_promote_types(state, args, given);
    return result;
}

static operand argument_operand(const tinfer_value *args, size_t index)
{
    const tinfer_value *value = &args[index];

    return (operand){UINT64_C(1) << index,
                     value->tag == TINFER_LIST ? shared_dtype(value) : value_dtype(value), true};
}

tinfer_dtype dtype_rule_evaluate(const dtype_rule *rule, const tinfer_value *args,
                                 tinfer_dtype default_dtype)
{
    operand stack[MAX_RULE_WORDS + 1];
    operand *top = stack;

    *top = (operand){0};
    for (const struct rule_word *word = rule->words; word < rule->words + rule->length; word++) {
        /* NOLINTBEGIN(clang-analyzer-core.*): the parser puts every operand before its function. */
        switch (word->kind) {
        case WORD_CONSTANT:
        case WORD_DEFAULT:
            *++top = (operand){0, word->kind == WORD_DEFAULT ? default_dtype : word->value, false};
            break;
        case WORD_ARGUMENT:
            *++top = argument_operand(args, word->value);
            break;
        case WORD_FIRST:
            *top = (operand){top->sources, first_dtype(&args[word[-1].value]), false};
            break;
        case WORD_UNARY:
            top->dtype = unary_functions[word->value](top->dtype, default_dtype);
            top->is_argument = false;
            break;
        case WORD_EITHER:
            for (int i = 1; i < word->value; i++, top--)
                top[-1] = (operand){top[-1].sources | top->sources,
                                    rule_either(top[-1].dtype, top->dtype), false};
            break;
        default:
            top -= word->value - 1;
            *top = promote_operands(*word, top, args, default_dtype);
        }
        /* NOLINTEND(clang-analyzer-core.*) */
    }
    return top->dtype;
}

int dtype_rules_apply(const tinfer_op *op, const dtype_rule *rules, const tinfer_value *args,
                      tinfer_dtype default_dtype, tinfer_dtype *dtypes)
{
    for (size_t i = 0; i < op->return_count; i++) {
        dtypes[i] = dtype_rule_evaluate(&rules[i], args, default_dtype);
        if (!dtypes[i] && !(op_return(op, i)->flags & TINFER_PARAMETER_LIST))
            return TYPING_UNKNOWN;
    }
    return TYPING_ACCEPTED;
}
