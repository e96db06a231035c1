#include "support/values.h"

#include <stdio.h>
#include <string.h>

static const tinfer_op *registered(const char *schema)
{
    const tinfer_op *op = NULL;
    tinfer_error error;

    if (tinfer_context_register(test_context(), schema, NULL, &op, &error) != TINFER_OK)
        cr_assert_fail("%s: %s", schema, message_of(&error));
    return op;
}

static const char *schema_of(const tinfer_op *op)
{
    static char schema[4096];

    cr_assert_lt(tinfer_op_format(op, schema, sizeof schema), sizeof schema);
    return schema;
}

static bool same_parameter(tinfer_parameter left, tinfer_parameter right)
{
    if (strcmp(left.name, right.name) != 0 || strcmp(left.type, right.type) != 0 ||
        left.flags != right.flags)
        return false;
    return left.default_value && right.default_value
               ? tinfer_value_equal(*left.default_value, *right.default_value)
               : left.default_value == right.default_value;
}

/* The built-in rows come from another reader, the generator's. */
Test(custom_schemas, each_of_aten_is_read_as_the_table_has_it)
{
    int count = 0;

    for (const tinfer_op *op = NULL; (op = tinfer_op_next(NULL, op));) {
        char schema[4096];

        if (strcmp(tinfer_op_domain(op), "aten") != 0)
            continue;
        snprintf(schema, sizeof schema, "my.%.4000s", schema_of(op));

        const tinfer_op *twin = registered(schema);
        bool same = !strcmp(schema_of(twin), schema);
        for (size_t i = 0; same && i < tinfer_op_argument_count(op); i++)
            same = same_parameter(tinfer_op_argument(op, i), tinfer_op_argument(twin, i));
        for (size_t i = 0; same && i < tinfer_op_return_count(op); i++)
            same = same_parameter(tinfer_op_return(op, i), tinfer_op_return(twin, i));
        if (!same)
            cr_expect_fail("%s\n%s", schema, schema_of(twin));
        count++;
    }
    cr_expect_gt(count, 3000);
}

Test(custom_schemas, spaces_and_the_words_of_native_functions_are_taken)
{
    const tinfer_op *op =
        registered(" my :: loss . default ( Tensor ? [ ] x , int [ 2 ] pad = 3,\n"
                   "int reduction=Mean, * , ScalarType? dtype=long, float eps=1, int[][] deep=[],"
                   "MemoryFormat format=channels_last, __torch__.torch.classes.my.Box? box=None,"
                   ") -> ( Tensor total )");

    cr_expect_str_eq(schema_of(op),
                     "my::loss(Tensor?[] x, int[2] pad=3, int reduction=Mean, *, ScalarType? "
                     "dtype=long, float eps=1, int[][] deep=[], MemoryFormat format=channels_last, "
                     "__torch__.torch.classes.my.Box? box=None) -> Tensor total");
    cr_expect_str_eq(written(*tinfer_op_argument(op, 1).default_value), "[3, 3]");
    cr_expect_str_eq(written(*tinfer_op_argument(op, 2).default_value), "1");
    cr_expect_str_eq(written(*tinfer_op_argument(op, 3).default_value), "i64");
    cr_expect_str_eq(written(*tinfer_op_argument(op, 4).default_value), "1.0");
}

static void expect_refusal(const char *schema, tinfer_status status, const char *words)
{
    const tinfer_op *op = NULL;
    tinfer_error error;

    cr_assert_eq(tinfer_context_register(test_context(), schema, NULL, &op, &error), status, "%s",
                 schema);
    cr_expect_null(op);
    cr_expect(strstr(message_of(&error), words), "%.200s: %s", schema, message_of(&error));
}

Test(custom_schemas, a_refusal_names_the_column_and_the_cause)
{
    expect_refusal("f(Tensor x) -> Tensor", TINFER_INVALID, "begins with NAMESPACE::NAME");
    expect_refusal("my::(Tensor x) -> Tensor", TINFER_INVALID, "the operator's name");
    expect_refusal("my::f.(Tensor x) -> Tensor", TINFER_INVALID, "the overload's name");
    expect_refusal("my::f(Tenser x) -> Tensor", TINFER_INVALID,
                   "in the schema, column 7: expected a type, got 'Tenser'");
    expect_refusal("my::f(Tensor) -> Tensor", TINFER_INVALID, "the argument's name");
    expect_refusal("my::f(Tensor x, int x) -> ()", TINFER_INVALID, "two arguments are named 'x'");
    expect_refusal("my::f(Tensor(a! x, int y) -> ()", TINFER_INVALID, "after the alias mark");
    expect_refusal("my::f(int x=1.5) -> ()", TINFER_INVALID, "the default of 'x' is no int");
    expect_refusal("my::f(int x=None) -> ()", TINFER_INVALID, "the default of 'x' is no int");
    expect_refusal("my::f(Tensor x=f32[2]) -> ()", TINFER_INVALID, "is no Tensor");
    expect_refusal("my::f(Tensor x)", TINFER_INVALID, "expected '->' and the returns");
    expect_refusal("my::f(Tensor x) -> Tensor, Tensor", TINFER_INVALID, "expected nothing more");
    expect_refusal("aten::relu(Tensor x) -> Tensor", TINFER_INVALID,
                   "aten::relu is already registered");
}

Test(custom_schemas, limits)
{
    registered(repeated("my::wide() -> (", "Tensor,", 64, ")"));
    registered(repeated("my::", "n", 253, "() -> ()"));
    expect_refusal(repeated("my::f() -> (", "Tensor,", 65, ")"), TINFER_OVER_LIMIT, "64 returns");
    expect_refusal(repeated("my::", "n", 254, "() -> ()"), TINFER_OVER_LIMIT, "255 bytes");
    expect_refusal("my::f(int[256] x) -> ()", TINFER_OVER_LIMIT, "255");
}

Test(custom_schemas, operators_are_found_and_listed_in_their_context_alone)
{
    const tinfer_op *first = registered("my::f.one(Tensor x) -> Tensor");
    const tinfer_op *second = registered("my::f(int x) -> Tensor"), *op = NULL;

    cr_expect_eq(tinfer_op_find(test_context(), "my", "f", "one", 0), first);
    cr_expect_eq(tinfer_op_find(test_context(), "my", "f", NULL, 0), second);
    cr_expect_null(tinfer_op_find(test_context(), "my", "f.one", NULL, 0));
    cr_expect_null(tinfer_op_find(test_context(), "my", repeated("", "f", 1000, ""), NULL, 0));
    cr_expect_null(tinfer_op_find(NULL, "my", "f", "one", 0));
    while ((op = tinfer_op_next(test_context(), op)) && op != first)
        cr_assert_neq(op, second);
    cr_expect_eq(op, first);
    cr_expect_eq(tinfer_op_next(test_context(), first), second);
    cr_expect_null(tinfer_op_next(test_context(), second));
    expect_refusal("my::f.default(Tensor x) -> ()", TINFER_INVALID, "my::f is already registered");
}
