#include "notation/schema_reader.h"

#include "infer/bind.h"
#include "types/value_reader.h"

enum { REDUCTION_MEAN = 1 };

static const struct schema_type {
    const char *name;
    parameter_kind kind;
} schema_types[] = {{"Tensor", KIND_TENSOR},
                    {"int", KIND_INT},
                    {"DeviceIndex", KIND_INT},
                    {"SymInt", KIND_SYMINT},
                    {"float", KIND_FLOAT},
                    {"SymFloat", KIND_FLOAT},
                    {"bool", KIND_BOOL},
                    {"SymBool", KIND_BOOL},
                    {"Scalar", KIND_SCALAR},
                    {"complex", KIND_SCALAR},
                    {"str", KIND_STRING},
                    {"ScalarType", KIND_DTYPE},
                    {"Device", KIND_DEVICE},
                    {"Layout", KIND_LAYOUT},
                    {"MemoryFormat", KIND_MEMORY_FORMAT},
                    {"Generator", KIND_GENERATOR},
                    {"Any", KIND_OPAQUE},
                    {"Dimname", KIND_OPAQUE},
                    {"PyObject", KIND_OPAQUE},
                    {"QScheme", KIND_OPAQUE},
                    {"Storage", KIND_OPAQUE},
                    {"Stream", KIND_OPAQUE},
                    {"NoneType", KIND_OPAQUE},
                    {"Capsule", KIND_OPAQUE},
                    {"AnyEnumType", KIND_OPAQUE},
                    {"AnyClassType", KIND_OPAQUE}};

/* These take other types in parentheses. A tuple has no name. */
static const char *const container_types[] = {"", "Dict", "Union", "Future", "RRef", "Await"};

static bool append(scanner *in, op_draft *draft, const char *string)
{
    return draft_append(in, draft, string, strlen(string));
}

static word word_since(const scanner *in, const char *start)
{
    const char *end = in->at;

    while (end > start && is_space(end[-1]))
        end--;
    return (word){start, (size_t)(end - start)};
}

static word scan_dotted_name(scanner *in)
{
    word name = scan_name(in);

    while (name.length && scanner_ahead(in, 0) == '.' && is_name_start(scanner_ahead(in, 1))) {
        in->at++;
        name.length += 1 + scan_name(in).length;
    }
    return name;
}

static bool read_names(scanner *in, op_draft *draft)
{
    word domain = scan_dotted_name(in), overload = {"", 0};

    if (!domain.length || !scanner_accept_text(in, "::"))
        return scanner_fail(in, TINFER_INVALID, "a schema begins with NAMESPACE::NAME");

    word name = scan_name(in);
    if (!name.length)
        return scanner_expected(in, "the operator's name");
    if (scanner_accept(in, '.') && !(overload = scan_name(in)).length)
        return scanner_expected(in, "the overload's name");
    if (word_is(overload, "default"))
        overload.length = 0;
    if (domain.length + name.length + overload.length > MAX_NAME_BYTES)
        return scanner_fail(in, TINFER_OVER_LIMIT, "the name is over the limit of %d bytes",
                            MAX_NAME_BYTES);
    return draft_add_string(in, draft, domain, &draft->op.domain) &&
           draft_add_string(in, draft, name, &draft->op.name) &&
           draft_add_string(in, draft, overload, &draft->op.overload);
}

/* No rule looks into one, so its text is kept as it is. */
static bool read_container(scanner *in, op_draft *draft, const char *start)
{
    if (!scanner_skip_brackets(in, '(', ')'))
        return false;
    for (const char *at = start; at < in->at; at++) {
        if (!is_name_part(*at) && !strchr(" ,.()[]?!*->|", *at)) {
            in->at = at;
            return scanner_expected(in, "a type");
        }
    }
    return draft_append(in, draft, start, (size_t)(in->at - start));
}

static bool read_base_type(scanner *in, op_draft *draft, parameter *read)
{
    word name = scan_dotted_name(in), class_name = name;

    for (size_t i = 0; i < sizeof schema_types / sizeof *schema_types; i++) {
        if (word_is(name, schema_types[i].name)) {
            read->kind = schema_types[i].kind;
            read->flags |= read->kind == KIND_TENSOR ? TINFER_PARAMETER_TENSOR : 0;
            return append(in, draft, schema_types[i].name);
        }
    }
    read->kind = KIND_OPAQUE;
    for (size_t i = 0; i < sizeof container_types / sizeof *container_types; i++)
        if (word_is(name, container_types[i]) && scanner_peek(in) == '(')
            return read_container(in, draft, name.bytes);
    /* The `t` of a generic operator is any type. */
    if (word_is(name, "t") || skip_prefix(&class_name.bytes, &class_name.length, "__torch__."))
        return draft_append(in, draft, name.bytes, name.length);
    in->at = name.bytes;
    return scanner_expected(in, "a type");
}

/* Reads `(a!)` or `(a -> *)`, from after its first parenthesis. */
static bool read_alias_mark(scanner *in, op_draft *draft, parameter *read)
{
    const char *start = in->at - 1;

    read->flags |= TINFER_PARAMETER_ALIASED;
    for (char c; (c = scanner_ahead(in, 0)) && (is_name_part(c) || strchr(" !*->|", c)); in->at++)
        if (c == '!' && read->kind == KIND_TENSOR)
            read->flags |= TINFER_PARAMETER_WRITTEN;
    if (scanner_ahead(in, 0) != ')')
        return scanner_expected(in, "')' after the alias mark");
    in->at++;
    return draft_append(in, draft, start, (size_t)(in->at - start));
}

/* Reads `[]` or `[2]`, from after its first bracket. */
static bool read_list_suffix(scanner *in, op_draft *draft, parameter *read)
{
    int64_t length = 0;
    bool is_fixed = is_digit(scanner_peek(in));
    const char *start = in->at;

    if (is_fixed && !scan_integer(in, false, &length))
        return false;
    if (length > UINT8_MAX)
        return scanner_fail(in, TINFER_OVER_LIMIT, "a fixed length is over the limit of %d",
                            UINT8_MAX);
    read->fixed_length = (uint8_t)length;
    /* The engine knows lists one level deep, so deeper items go unchecked. */
    if (read->flags & TINFER_PARAMETER_LIST) {
        read->kind = KIND_OPAQUE;
        read->flags &= ~TINFER_PARAMETER_TENSOR;
    }
    if (read->flags & TINFER_PARAMETER_OPTIONAL)
        read->flags = (read->flags & ~TINFER_PARAMETER_OPTIONAL) | PARAMETER_OPTIONAL_ITEMS;
    read->flags |= TINFER_PARAMETER_LIST;
    return append(in, draft, "[") && draft_append(in, draft, start, (size_t)(in->at - start)) &&
           scanner_require(in, ']') && append(in, draft, "]");
}

static bool read_type(scanner *in, op_draft *draft, parameter *read)
{
    read->type = (uint32_t)draft->used.strings;

    bool good = read_base_type(in, draft, read);
    while (good) {
        if (scanner_accept(in, '(')) {
            good = read_alias_mark(in, draft, read);
        } else if (scanner_accept(in, '[')) {
            good = read_list_suffix(in, draft, read);
        } else if (scanner_accept(in, '?')) {
            read->flags |= TINFER_PARAMETER_OPTIONAL;
            good = append(in, draft, "?");
        } else {
            return draft_end_string(in, draft);
        }
    }
    return false;
}

/* PyTorch prints an enumerator as its number, and a list of equal ints as one of them. */
static bool give_default_its_type(scanner *in, const parameter *read, tinfer_value *value)
{
    bool of_integers = read->kind == KIND_INT || read->kind == KIND_SYMINT;

    if (of_integers && value->tag == TINFER_LIST && !value->length)
        value->tag = TINFER_INT_LIST;
    if (value->tag != TINFER_INT)
        return true;

    int64_t number = value->as.integer;
    if (of_integers && read->fixed_length) {
        int64_t *items = scanner_allocate(in, read->fixed_length * sizeof *items);

        for (int i = 0; items && i < read->fixed_length; i++)
            items[i] = number;
        *value = tinfer_int_list(items, read->fixed_length);
        return items;
    }
    if (read->kind == KIND_FLOAT)
        *value = tinfer_double((double)number);
    else if (read->kind == KIND_DTYPE && number >= 0 && number <= INT8_MAX)
        *value = tinfer_dtype_value(tinfer_dtype_from_torch((int)number));
    else if (read->kind == KIND_LAYOUT)
        value->tag = TINFER_LAYOUT;
    else if (read->kind == KIND_MEMORY_FORMAT)
        value->tag = TINFER_MEMORY_FORMAT;
    return true;
}

static bool read_default(scanner *in, op_draft *draft, parameter *read)
{
    tinfer_value value = tinfer_int(REDUCTION_MEAN);

    scanner_peek(in);

    const char *start = in->at;
    if (!scanner_accept_text(in, "Mean") && !read_value(in, &value))
        return false;

    word written = word_since(in, start);
    if (!give_default_its_type(in, read, &value))
        return false;
    if (fit_argument(read, value) != FIT_GOOD || value.tag == TINFER_TENSOR) {
        in->at = start;
        return scanner_fail(in, TINFER_INVALID, "the default of '%.60s' is no %.60s",
                            op_string(&draft->op, read->name), op_string(&draft->op, read->type));
    }
    read->default_value = draft_add_constant(draft, value);
    return draft_add_string(in, draft, written, &read->default_text);
}

/* Reads the type and the name, which may be empty. */
static parameter *read_parameter(scanner *in, op_draft *draft, uint8_t *count, const char *role)
{
    if (*count == MAX_PARAMETERS) {
        scanner_fail(in, TINFER_OVER_LIMIT, "the schema is over the limit of %d %s", MAX_PARAMETERS,
                     role);
        return NULL;
    }

    parameter *read = &draft->parameters[draft->used.parameters];
    draft->indices[draft->used.indices++] = (uint16_t)draft->used.parameters++;
    ++*count;
    read->default_value = NO_DEFAULT;
    return read_type(in, draft, read) && draft_add_string(in, draft, scan_name(in), &read->name)
               ? read
               : NULL;
}

static bool read_argument(scanner *in, op_draft *draft, bool keyword_only)
{
    parameter *read = read_parameter(in, draft, &draft->op.argument_count, "arguments");

    if (!read)
        return false;
    if (!read->name)
        return scanner_expected(in, "the argument's name");

    const char *name = op_string(&draft->op, read->name);
    for (const parameter *earlier = draft->parameters; earlier < read; earlier++)
        if (!strcmp(op_string(&draft->op, earlier->name), name))
            return scanner_fail(in, TINFER_INVALID, "two arguments are named '%.60s'", name);
    read->flags |= keyword_only ? TINFER_PARAMETER_KEYWORD_ONLY : 0;
    return !scanner_accept(in, '=') || read_default(in, draft, read);
}

static bool read_arguments(scanner *in, op_draft *draft)
{
    bool keyword_only = false;

    if (!scanner_require(in, '('))
        return false;
    while (!scanner_accept(in, ')')) {
        if (!keyword_only && scanner_accept(in, '*'))
            keyword_only = true;
        else if (!read_argument(in, draft, keyword_only))
            return false;
        if (!read_separator(in, ')'))
            return false;
    }
    return true;
}

static bool read_returns(scanner *in, op_draft *draft)
{
    uint8_t *count = &draft->op.return_count;

    if (!scanner_accept_text(in, "->"))
        return scanner_expected(in, "'->' and the returns");
    if (!scanner_accept(in, '('))
        return read_parameter(in, draft, count, "returns");
    while (!scanner_accept(in, ')'))
        if (!read_parameter(in, draft, count, "returns") || !read_separator(in, ')'))
            return false;
    return true;
}

static bool write_returns(scanner *in, op_draft *draft)
{
    tinfer_op *op = &draft->op;
    bool alone = op->return_count == 1;

    op->returns_text = (uint32_t)draft->used.strings;

    bool good = append(in, draft, alone ? "" : "(");
    for (size_t i = 0; good && i < op->return_count; i++) {
        const parameter *returned = op_return(op, i);

        good = append(in, draft, i ? ", " : "") &&
               append(in, draft, op_string(op, returned->type)) &&
               append(in, draft, returned->name ? " " : "") &&
               append(in, draft, op_string(op, returned->name));
    }
    return good && append(in, draft, alone ? "" : ")") && draft_end_string(in, draft);
}

static void note_special_arguments(tinfer_op *op)
{
    for (int i = op->argument_count - 1; i >= 0; i--) {
        const parameter *argument = op_parameter(op, (size_t)i);
        bool is_list = argument->flags & TINFER_PARAMETER_LIST;

        if (argument->flags & TINFER_PARAMETER_TENSOR)
            op->tensor_arguments |= UINT64_C(1) << i;
        else if (argument->kind == KIND_DEVICE && !is_list)
            op->device_argument = (uint8_t)i;
        else if (argument->kind == KIND_LAYOUT && !is_list)
            op->layout_argument = (uint8_t)i;
    }
}

bool read_schema(scanner *in, op_draft *draft)
{
    if (!read_names(in, draft) || !read_arguments(in, draft) || !read_returns(in, draft) ||
        !scanner_require_end(in))
        return false;
    note_special_arguments(&draft->op);
    return write_returns(in, draft);
}
