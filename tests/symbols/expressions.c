#include "support/expect.h"

#include <stdio.h>
#include <string.h>

static tinfer_context *context;

static void make_context(void)
{
    cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
}

static void free_context(void)
{
    tinfer_context_free(context);
}

TestSuite(expressions, .init = make_context, .fini = free_context);

static tinfer_dim parsed(const char *source)
{
    tinfer_dim dim = 0;
    tinfer_error error;

    cr_assert_eq(tinfer_dim_parse(context, source, strlen(source), &dim, &error), TINFER_OK,
                 "%s: %s", source, error.text);
    return dim;
}

static const char *written(tinfer_dim dim)
{
    static char line[1 << 14];

    cr_assert_lt(tinfer_dim_format(context, dim, line, sizeof line), sizeof line);
    return line;
}

static void expect_form(const char *source, const char *form)
{
    const char *got = written(parsed(source));

    cr_expect(!strcmp(got, form), "%s\n  expected: %s\n  got:      %s", source, form, got);
}

static void expect_refusal(const char *source, tinfer_status status, const char *words)
{
    tinfer_dim dim = 0;
    tinfer_error error;

    cr_expect_eq(tinfer_dim_parse(context, source, strlen(source), &dim, &error), status, "%.60s",
                 source);
    cr_expect(strstr(error.text, words), "%.60s: %s", source, error.text);
}

Test(expressions, cancel)
{
    expect_form("batch*seq*32 // (batch*4)", "8*seq");
    expect_form("seq + past - 0", "past+seq");
    expect_form("(a+1)*(a-1) - a*a", "-1");
    expect_form("(h+1)*(w+1)*n*6 // ((w+1)*4*(h+1))", "(3*n)//2");
    expect_form("((h+1)//2+1)//2", "(h+3)//4");
    expect_form("(4*h+6)//8", "(h+1)//2");
    expect_form("-(-h//3)", "(h+2)//3");
    expect_form("h + (7-h%7)%7", "7*((h+6)//7)");
    expect_form("(a*b+1)//(a*b+2)", "0");
    expect_form("a*b % b", "0");
    expect_form("(a*b+c)//b", "a+c//b");
    expect_form("h//-2", "-((h+1)//2)");
}

Test(expressions, use_what_is_known_of_ranges)
{
    expect_form("max(seq, 1)", "seq");
    expect_form("min(past+seq, past)", "past");
    expect_form("min(a*b, a)", "a");
    expect_form("max(h//2, h)", "h");
    expect_form("h%7//7", "0");
    expect_form("min(h%w, w)", "h%w");
    expect_form("min(min(h,9),5)", "min(h,5)");
    expect_form("min(2*a+2, 2*b+2)", "2*min(a,b)+2");
    expect_form("min(max(a,b), min(a,c))", "min(a,c)");
    expect_form("min(a*b*c, 9223372036854775807)", "a*b*c");
}

Test(expressions, are_written_as_people_write_them)
{
    const char *const forms[] = {"(height+1)//2", "h%7", "7-h",      "a-b+1",          "2*(h%3)",
                                 "a+(h+1)%4",     "?",   "min(s,8)", "\"batch size\"", "a//(b*c)"};

    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        expect_form(forms[i], forms[i]);
    expect_form(" Max( z , y, 2 ) ", "max(max(y,z),2)");
}

Test(expressions, are_read_as_sympy_prints_them)
{
    expect_form("s0**2 - 2**3**2 + -2**2", "s0*s0-516");
    expect_form("Mod(s1, 2) + PythonMod(s1, 2)", "2*(s1%2)");
    expect_form("Max(1, s2) * Min(s2, 1)", "s2");
    expect_form("FloorDiv(s3, 2) + CeilDiv(s4, 3)", "s3//2+(s4+2)//3");
    expect_form("floor(W/2 - 1/2) + 1", "(W+1)//2");
    expect_form("ceiling(3*a/4)", "(3*a+3)//4");
    expect_form("CeilToInt(IntTrueDiv(a, 7))", "(a+6)//7");
    expect_form("TruncToInt(-7/2) + TruncToInt(ToFloat(a)/2) + Abs(-a)", "a+a//2-3");
    expect_refusal("a**b", TINFER_INVALID, "exponent");
    expect_refusal("floor(a/0)", TINFER_INVALID, "zero");
    expect_refusal("Mod(a/2, 2)", TINFER_INVALID, "'//'");
    expect_refusal("log(a)", TINFER_INVALID, "no function 'log'");
}

Test(expressions, refuse_bad_text)
{
    char long_text[1000] = {0};
    tinfer_value *value = NULL;
    tinfer_error error;

    expect_refusal("a/2", TINFER_INVALID, "'//'");
    expect_refusal("a//0", TINFER_INVALID, "zero");
    expect_refusal("a+", TINFER_INVALID, "the text ends");
    expect_refusal("min(a)", TINFER_INVALID, "','");
    expect_refusal("\"\"", TINFER_INVALID, "empty");
    expect_refusal("9223372036854775807+1", TINFER_INVALID, "overflows");
    expect_refusal(memset(long_text, '(', sizeof long_text - 1), TINFER_OVER_LIMIT, "nesting");
    expect_refusal(memset(long_text, 'x', sizeof long_text - 1), TINFER_OVER_LIMIT, "name");
    cr_expect_eq(tinfer_value_parse(NULL, "f32[n]", 6, &value, &error), TINFER_INVALID);
    cr_expect(strstr(error.text, "needs a context"));
}

Test(expressions, become_unknown_past_the_size_limit)
{
    tinfer_dim nested = parsed("a");
    int steps = 0;

    expect_form("(a+b)*(c+d)*(e+f)*(g+h)*(i+j)*(k+l)", "?");
    expect_form("a*a*a*a*a*a*a*a*a*a*a", "?");
    expect_form("a*4611686018427387904*4", "?");
    for (; nested != TINFER_DIM_UNKNOWN; steps++) {
        cr_assert_eq(parsed(written(nested)), nested);
        tinfer_dim_compute(context, TINFER_DIM_MULTIPLY, nested, 3, &nested, NULL);
        tinfer_dim_compute(context, TINFER_DIM_DIVIDE, nested, parsed("b"), &nested, NULL);
    }
    cr_expect_eq(steps, 33);
}

Test(expressions, have_the_bounds_of_their_symbols)
{
    tinfer_dim found = 0, again = 0, fixed = 0;
    int64_t min = 0, max = 0;

    parsed("unk0");
    cr_assert_eq(tinfer_dim_symbol(context, NULL, 0, 20, &found, NULL), TINFER_OK);
    cr_expect_str_eq(tinfer_dim_name(context, found), "unk1");
    tinfer_dim_bounds(context, parsed("3*unk1//2+1"), &min, &max);
    cr_expect(min == 1 && max == 31);
    expect_form("min(unk1, 20)", "unk1");
    cr_expect_null(tinfer_dim_name(context, parsed("unk1+1")));
    cr_assert_eq(tinfer_dim_symbol(context, "unk1", 5, 6, &again, NULL), TINFER_OK);
    cr_expect_eq(again, found);
    cr_assert_eq(tinfer_dim_symbol(context, "past", 0, 0, &fixed, NULL), TINFER_OK);
    expect_form("past+seq", "seq");
    cr_expect_eq(tinfer_dim_symbol(context, "x", 2, 1, &found, NULL), TINFER_INVALID);
    cr_expect_eq(tinfer_dim_symbol(context, "", 1, 2, &found, NULL), TINFER_INVALID);
}

Test(expressions, need_a_whole_binding_within_bounds)
{
    tinfer_binding bindings[] = {{"a", 3}, {"b", 0}};
    int64_t number = 0;
    tinfer_error error;

    cr_expect_eq(tinfer_dim_evaluate(context, parsed("a+c"), bindings, 2, &number, &error),
                 TINFER_INVALID);
    cr_expect_str_eq(error.text, "c is not bound");
    cr_expect_eq(tinfer_dim_evaluate(context, parsed("b"), bindings, 2, &number, &error),
                 TINFER_INVALID);
    cr_expect(strstr(error.text, "outside its bounds"));
    cr_expect_eq(tinfer_dim_evaluate(context, parsed("7//(a-3)"), bindings, 2, &number, NULL),
                 TINFER_INVALID);
    cr_expect_eq(tinfer_dim_evaluate(context, parsed("?"), bindings, 2, &number, NULL),
                 TINFER_INVALID);
}

static void assume(const char *fact)
{
    cr_assert_eq(tinfer_assume(context, fact, strlen(fact), NULL), TINFER_OK, "%s", fact);
}

static const char *simplified(const char *source)
{
    tinfer_dim dim = parsed(source);

    cr_assert_eq(tinfer_dim_simplify(context, &dim, NULL), TINFER_OK);
    return written(dim);
}

Test(expressions, simplify_under_what_the_caller_assumes)
{
    tinfer_dim early = parsed("min(a,9)+max(b,c)"), symbols[4];
    char text[32];

    cr_expect_str_eq(simplified("h//4-h//8"), "(h+4)//8");
    cr_expect_str_eq(simplified("a+b-max(a,b)"), "min(a,b)");
    cr_expect_str_eq(simplified("max(h//2,3)//2"), "max(h//4,1)");
    assume("w % 8 == 0");
    cr_expect_str_eq(simplified("4*((w+3)//4)*h + (w+9)//8 + (w+1)//3"), "h*w+w//8+(w+1)//3+1");
    tinfer_assumptions_keep(context, 0);
    cr_expect_str_eq(simplified("8*(w//8)"), "8*(w//8)");
    assume("2 < a < 6");
    assume("a >= 4");
    assume("b >= c");
    cr_assert_eq(tinfer_dim_simplify(context, &early, NULL), TINFER_OK);
    cr_expect_str_eq(written(early), "a+b");
    cr_expect_eq(tinfer_dim_symbols(context, parsed("a*b+a//2"), symbols, 4), 2);
    cr_expect_eq(tinfer_assume(context, "1 < c < 1", 9, NULL), TINFER_INVALID);
    cr_assert_eq(tinfer_assumptions_restate(context, 0, NULL), TINFER_OK);
    cr_expect_eq(tinfer_assumption_count(context), 3);
    tinfer_assumption_format(context, tinfer_assumption_get(context, 0), text, sizeof text);
    cr_expect_str_eq(text, "a <= 5");
}

enum { SAMPLES = 12, SYMBOLS = 3 };

/* An expression beside its values under some bindings, worked out with no help from the library. */
typedef struct sampled {
    tinfer_dim dim;
    int64_t values[SAMPLES];
    bool defined[SAMPLES];
} sampled;

static tinfer_binding samples[SAMPLES][SYMBOLS];

static int next_random(int limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)limit);
}

static int64_t python_result(int operation, int64_t a, int64_t b)
{
    int64_t remainder = b ? (a % b + b) % b : 0;
    const int64_t results[] = {a + b,     a - b,         a * b,        b ? (a - remainder) / b : 0,
                               remainder, a < b ? a : b, a > b ? a : b};

    return results[operation];
}

static sampled random_expression(int depth)
{
    sampled left, right;
    int operation = next_random(TINFER_DIM_GREATER + 1);
    bool divides = operation == TINFER_DIM_DIVIDE || operation == TINFER_DIM_REMAINDER;

    if (!depth || !next_random(5)) {
        int symbol = next_random(SYMBOLS + 2), number = next_random(11) - 2;

        left.dim = symbol < SYMBOLS ? parsed(samples[0][symbol].name) : number;
        for (int i = 0; i < SAMPLES; i++) {
            left.values[i] = symbol < SYMBOLS ? samples[i][symbol].value : number;
            left.defined[i] = true;
        }
        return left;
    }
    left = random_expression(depth - 1);
    right = random_expression(next_random(depth));
    if (tinfer_dim_compute(context, operation, left.dim, right.dim, &left.dim, NULL) != TINFER_OK)
        return right;
    for (int i = 0; i < SAMPLES; i++) {
        left.defined[i] &= right.defined[i] && (!divides || right.values[i]);
        left.values[i] = python_result(operation, left.values[i], right.values[i]);
    }
    return left;
}

static bool has_sampled_values(tinfer_dim dim, const sampled *expected)
{
    int64_t min = 0, max = 0, number = 0;

    tinfer_dim_bounds(context, dim, &min, &max);
    for (int i = 0; i < SAMPLES; i++)
        if (expected->defined[i] &&
            (tinfer_dim_evaluate(context, dim, samples[i], SYMBOLS, &number, NULL) != TINFER_OK ||
             number != expected->values[i] || number < min || number > max))
            return false;
    return true;
}

Test(expressions, keep_their_values_through_simplifying_and_writing)
{
    const char *const names[SYMBOLS] = {"a", "b", "c"};
    int known = 0, trials = 6000;
    char line[1 << 14];

    for (int i = 0; i < SAMPLES; i++)
        for (int j = 0; j < SYMBOLS; j++)
            samples[i][j] = (tinfer_binding){names[j], 1 + next_random(1 + 3 * i)};
    for (int trial = 0; trial < trials; trial++) {
        sampled made = random_expression(5);
        tinfer_dim again = 0;
        size_t length = tinfer_dim_format(context, made.dim, line, sizeof line);

        if (made.dim == TINFER_DIM_UNKNOWN)
            continue;
        known++;
        if (!has_sampled_values(made.dim, &made) ||
            tinfer_dim_parse(context, line, length, &again, NULL) != TINFER_OK ||
            !has_sampled_values(again, &made))
            cr_assert_fail("trial %d: %s", trial, line);
    }
    cr_expect_gt(known, trials * 99 / 100);
}

/* Assumes of a random expression what holds at one sample, and checks another at that one. */
Test(expressions, keep_their_values_under_assumptions)
{
    const char *const names[SYMBOLS] = {"a", "b", "c"};
    tinfer_dim symbol = 0;

    for (int j = 0; j < SYMBOLS; j++) {
        tinfer_dim_symbol(context, names[j], 0, INT64_MAX, &symbol, NULL);
        for (int i = 0; i < SAMPLES; i++)
            samples[i][j] = (tinfer_binding){names[j], next_random(2 + i)};
    }
    for (int trial = 0; trial < 3000; trial++) {
        sampled made = random_expression(4), left = random_expression(3),
                right = random_expression(1);
        int at = trial % SAMPLES,
            order = (left.values[at] > right.values[at]) - (left.values[at] < right.values[at]);
        tinfer_assumption fact = {order > 0 ? right.dim : left.dim,
                                  order > 0 ? left.dim : right.dim,
                                  order ? TINFER_AT_MOST : TINFER_EQUAL};
        int64_t number = 0;

        if (!made.defined[at] || !left.defined[at] || !right.defined[at] ||
            made.dim == TINFER_DIM_UNKNOWN || left.dim == TINFER_DIM_UNKNOWN)
            continue;
        cr_assert_eq(tinfer_assumption_add(context, fact, NULL), TINFER_OK, "trial %d", trial);
        tinfer_dim_simplify(context, &made.dim, NULL);
        if (tinfer_dim_evaluate(context, made.dim, samples[at], SYMBOLS, &number, NULL) !=
                TINFER_OK ||
            number != made.values[at])
            cr_assert_fail("trial %d: %s", trial, written(made.dim));
        tinfer_assumptions_keep(context, 0);
    }
}
