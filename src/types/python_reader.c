#include "types/python_reader.h"

#include "types/printed_tensor.h"
#include "types/tensor_reader.h"
#include "types/value.h"
#include "types/value_reader.h"

#include <math.h>

bool is_python_module(word name)
{
    return word_is(name, "torch") || word_is(name, "_C") || word_is(name, "math") ||
           word_is(name, "np") || word_is(name, "numpy");
}

bool module_constant(word name, tinfer_value *value)
{
    static const struct {
        char name[4];
        double number;
    } constants[] = {
        {"inf", INFINITY}, {"nan", NAN}, {"pi", 3.141592653589793}, {"e", 2.718281828459045}};

    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        if (word_is(name, constants[i].name)) {
            *value = tinfer_double(constants[i].number);
            return true;
        }
    }
    return false;
}

static bool refuse_operand(scanner *in, const char *wanted)
{
    return scanner_fail(in, TINFER_INVALID, "expected %s in the parentheses before this", wanted);
}

static bool unquote(scanner *in, tinfer_value *value)
{
    return value->tag != TINFER_STRING || read_quoted(in, *value, value);
}

static bool to_real(scanner *in, tinfer_value given, double *real)
{
    if (!unquote(in, &given))
        return false;
    *real = given.tag == TINFER_DOUBLE ? given.as.real : (double)given.as.integer;
    return given.tag == TINFER_DOUBLE || given.tag == TINFER_INT || given.tag == TINFER_BOOL ||
           refuse_operand(in, "a real number");
}

static bool make_float(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    *made = tinfer_double(0);
    return to_real(in, given[0], &made->as.real);
}

static bool make_complex_number(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    tinfer_complex parts = {0, 0};

    if (!to_real(in, given[0], &parts.real) ||
        (given[1].tag != TINFER_NONE && !to_real(in, given[1], &parts.imag)))
        return false;
    *made = tinfer_complex_value(scanner_keep(in, &parts, sizeof parts, sizeof parts));
    return made->as.complex_number;
}

static bool make_int(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    *made = given[0];
    return made->tag == TINFER_INT || made->tag == TINFER_SYMINT || refuse_operand(in, "an int");
}

static bool make_size(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    *made = given[0];
    return is_int_sequence(*made) || refuse_operand(in, "a list of sizes");
}

static bool make_device(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    *made = given[0];
    if (!to_device(in, made))
        return false;
    if (given[1].tag == TINFER_NONE)
        return true;
    return given[1].tag == TINFER_INT ? set_device_index(in, given[1].as.integer, &made->as.device)
                                      : refuse_operand(in, "an int for the index");
}

static bool make_generator(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    (void)in, (void)given;
    *made = tinfer_generator(NULL);
    return true;
}

static bool make_parameter(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    *made = given[0];
    return made->tag == TINFER_TENSOR || refuse_operand(in, "a tensor");
}

enum { MOST_OPERANDS = PRINTED_OPERANDS };

/* `make` gets a value for each of the parameters, which are parted by spaces; None if left out. */
static const struct constructor {
    const char *name, *parameters;
    bool (*make)(scanner *in, const tinfer_value *given, tinfer_value *made);
} constructors[] = {{"device", "type index", make_device},
                    {"Size", "iterable", make_size},
                    {"float", "x", make_float},
                    {"float16", "x", make_float},
                    {"float32", "x", make_float},
                    {"float64", "x", make_float},
                    {"complex", "real imag", make_complex_number},
                    {"int", "x", make_int},
                    {"int32", "x", make_int},
                    {"int64", "x", make_int},
                    {"Sym", "x", make_int},
                    {"Generator", "device", make_generator},
                    {"Parameter", "data", make_parameter},
                    {"tensor", PRINTED_PARAMETERS, make_printed_tensor},
                    {"FakeTensor", PRINTED_PARAMETERS, make_printed_tensor},
                    {"TensorMetadata", PRINTED_PARAMETERS, make_printed_tensor}};
typedef struct constructor constructor;

static const constructor *find_constructor(word name)
{
    for (size_t i = 0; i < sizeof constructors / sizeof *constructors; i++)
        if (word_is(name, constructors[i].name))
            return &constructors[i];
    return NULL;
}

bool is_python_constructor(word name)
{
    return find_constructor(name);
}

/* By its name, or with none by its position; -1 when there is no such parameter. */
static int find_parameter(const constructor *called, word name, int position)
{
    const char *next = called->parameters;

    for (int place = 0; *next; place++) {
        size_t length = strcspn(next, " ");

        if (name.length ? length == name.length && !memcmp(next, name.bytes, length)
                        : place == position)
            return place;
        next += length + (next[length] == ' ');
    }
    return -1;
}

static bool read_operand(scanner *in, const constructor *called, int position, tinfer_value *given)
{
    word name = scan_name(in);

    if (!name.length || !scanner_accept(in, '=')) {
        in->at = name.bytes;
        name.length = 0;
    }

    int place = find_parameter(called, name, position);
    if (place < 0) {
        in->at = name.bytes;
        return scanner_fail(in, TINFER_INVALID, "%s takes no such argument here", called->name);
    }
    /* A tensor without contents prints this in their place. */
    return scanner_accept_text(in, "...") || read_value(in, &given[place]);
}

bool read_python_constructor(scanner *in, word name, tinfer_value *value)
{
    const constructor *called = find_constructor(name);
    tinfer_value given[MOST_OPERANDS] = {0};

    if (!scanner_require(in, '(') || !scanner_enter(in))
        return false;
    for (int position = 0; !scanner_accept(in, ')'); position += position < MOST_OPERANDS)
        if (!read_operand(in, called, position, given) || !read_separator(in, ')'))
            return false;
    scanner_leave(in);
    return called->make(in, given, value);
}

bool at_negated_float(scanner *in)
{
    const char *start = in->at++;
    word name = scan_name(in);
    bool found = (scanner_peek(in) == '.' && is_python_module(name)) ||
                 (scanner_peek(in) == '(' && word_is(name, "float"));

    in->at = start;
    return found;
}

bool read_negated_float(scanner *in, tinfer_value *value)
{
    const char *start = ++in->at;

    if (!read_value(in, value))
        return false;
    if (value->tag == TINFER_DOUBLE) {
        value->as.real = -value->as.real;
        return true;
    }
    in->at = start;
    return scanner_expected(in, "a float");
}

bool read_python_object(scanner *in, tinfer_value *value)
{
    const char *start = in->at;
    bool is_dict = *start == '{';

    *value = scanner_accept_text(in, "<torch._C.Generator ") ? tinfer_generator(NULL)
                                                             : tinfer_opaque(NULL);
    in->at = start;
    return scanner_skip_brackets(in, *start, is_dict ? '}' : '>');
}

bool read_labelled(scanner *in, tinfer_value *value)
{
    while (scanner_peek(in) == '$' || scanner_peek(in) == '%' || is_name_part(scanner_peek(in)))
        in->at++;
    if (!scanner_accept(in, ':'))
        return scanner_fail(in, TINFER_INVALID,
                            "a name says nothing of its tensor; write f32[2,3] in its place");
    if (!scanner_enter(in) || !read_value(in, value) || !unquote(in, value))
        return false;
    scanner_leave(in);
    return true;
}
