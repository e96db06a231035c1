#include "symbols/listing.h"

#include <stdio.h>
#include <string.h>

/* All but the last relation hold together, in whatever order they come. */
static void expect_contradiction(const char *const *relations, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        for (size_t i = 0; i < count; i++) {
            const char *relation = relations[(first + i) % count];

            cr_expect_eq(assume(relation), i + 1 < count ? TINFER_OK : TINFER_INVALID,
                         "%s, after %s", relation, assumptions_in(test_context()));
        }
        tinfer_assumptions_keep(test_context(), 0);
    }
}

#define CONTRADICT(...)                                                                            \
    expect_contradiction((const char *[]){__VA_ARGS__},                                            \
                         sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

Test(contradictions, show_by_bounds)
{
    CONTRADICT("n+65 == m", "m == 2");
    CONTRADICT("a <= b", "b <= c", "c <= 5", "a >= 6");
    CONTRADICT("a*b <= 10", "a >= 4", "b >= 3");
    CONTRADICT("a+b == c", "c <= 9", "a >= 5", "b >= 5");
    CONTRADICT("a//4 == 2", "a <= b", "b <= 7");
    CONTRADICT("2 <= a <= 3", "a != 2", "a != 3");
    CONTRADICT("min(a,b) == 4", "a+c <= 4");
}

Test(contradictions, show_by_substitution)
{
    CONTRADICT("a == b", "b == c", "a != c");
    CONTRADICT("a == b", "b == c", "c == a+1");
    CONTRADICT("a == 2*b", "a == 2*c+1");
    CONTRADICT("a == b*c", "b == d", "a < c*d");
    CONTRADICT("a*b == 7", "a == 2");
    CONTRADICT("a == 2*b", "a%2 == 1");
    CONTRADICT("a <= b", "b <= a", "a*c != b*c");
    CONTRADICT("a%8 == 0", "a == 12");
}

Test(contradictions, make_a_call_an_error_that_leaves_nothing)
{
    answer_in(test_context(), "mm(f32[2,n+65], f32[m,3])");
    cr_expect(strstr(answer_in(test_context(), "mm(f32[k,m], f32[2,3])"), "error: "));
    cr_expect_str_eq(assumptions_in(test_context()), "n+65 == m");
    expect_error("bmm(f32[n+65,3,m], f32[m,2,3])", "mat2");
}

Test(contradictions, are_not_chosen)
{
    assume("a == b");
    assume("b == 1");
    cr_expect_str_eq(answer_in(test_context(), "squeeze(f32[a])"), "f32[]@self");
    cr_expect_eq(tinfer_assumption_count(test_context()), 2);
}

Test(contradictions, show_at_the_ends_of_a_long_chain)
{
    enum { LINKS = 2000 };
    char text[64];

    for (int i = 0; i <= LINKS; i++) {
        snprintf(text, sizeof text, "s%d", i);
        dim_of(text);
    }
    for (int i = LINKS; i; i--) {
        snprintf(text, sizeof text, "s%d == s%d", i, i - 1);
        cr_assert_eq(assume(text), TINFER_OK);
    }
    cr_expect_eq(assume("s0 < s2000"), TINFER_INVALID);
}

enum { SYMBOLS = 3, VALUES = 7, POINTS = VALUES * VALUES * VALUES };

static int next_random(int limit)
{
    static uint64_t state = 11;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)limit);
}

static tinfer_dim random_dim(const tinfer_dim *symbols, int depth)
{
    tinfer_dim_operation operation = (tinfer_dim_operation)next_random(TINFER_DIM_GREATER + 1);
    bool divides = operation == TINFER_DIM_DIVIDE || operation == TINFER_DIM_REMAINDER;
    tinfer_dim left, right, result = 0;

    if (!depth || !next_random(3))
        return next_random(4) ? symbols[next_random(SYMBOLS)] : next_random(9) - 2;
    left = random_dim(symbols, depth - 1);
    right = divides ? 2 + next_random(3) : random_dim(symbols, depth - 1);
    tinfer_dim_compute(test_context(), operation, left, right, &result, NULL);
    return result;
}

static bool holds_at(tinfer_assumption relation, int point)
{
    const tinfer_binding bindings[SYMBOLS] = {
        {"x", point % VALUES}, {"y", point / VALUES % VALUES}, {"z", point / VALUES / VALUES - 2}};
    int64_t left = 0, right = 0;

    tinfer_dim_evaluate(test_context(), relation.left, bindings, SYMBOLS, &left, NULL);
    tinfer_dim_evaluate(test_context(), relation.right, bindings, SYMBOLS, &right, NULL);
    return relation.relation == TINFER_AT_MOST
               ? left <= right
               : (left == right) == (relation.relation == TINFER_EQUAL);
}

typedef struct tally {
    int impossible, refused;
} tally;

/* What is listed must say just what was given, and only what no point meets may be refused. */
static bool add_and_check(tinfer_assumption given, bool *is_left, tally *counts)
{
    size_t first = tinfer_assumption_count(test_context());
    bool is_refused = tinfer_assumption_add(test_context(), given, NULL) != TINFER_OK, any = false;

    for (int point = 0; point < POINTS; point++) {
        bool meets_list = !is_refused;

        if (!is_left[point])
            continue;
        for (size_t i = first; i < tinfer_assumption_count(test_context()); i++)
            meets_list &= holds_at(tinfer_assumption_get(test_context(), i), point);
        is_left[point] = holds_at(given, point);
        any |= is_left[point];
        if (meets_list != is_left[point]) {
            char text[200];

            tinfer_assumption_format(test_context(), given, text, sizeof text);
            cr_assert_fail("%s at point %d: %s", text, point, assumptions_in(test_context()));
        }
    }
    counts->impossible += !any;
    counts->refused += is_refused;
    return any;
}

Test(contradictions, agree_with_trying_every_binding)
{
    tinfer_dim symbols[SYMBOLS];
    tally counts = {0};

    tinfer_dim_symbol(test_context(), "x", 0, VALUES - 1, &symbols[0], NULL);
    tinfer_dim_symbol(test_context(), "y", 0, VALUES - 1, &symbols[1], NULL);
    tinfer_dim_symbol(test_context(), "z", -2, VALUES - 3, &symbols[2], NULL);

    tinfer_mark start = tinfer_symbols_mark(test_context());

    for (int round = 0; round < 1000; round++) {
        tinfer_assumption given;
        bool is_left[POINTS];

        memset(is_left, true, sizeof is_left);
        do {
            given.left = random_dim(symbols, 2);
            given.right = random_dim(symbols, 2);
            given.relation = (tinfer_relation)next_random(3);
        } while (add_and_check(given, is_left, &counts));
        tinfer_symbols_rewind(test_context(), start);
    }
    cr_expect_geq(counts.refused, counts.impossible * 9 / 10, "%d of %d are found", counts.refused,
                  counts.impossible);
}
