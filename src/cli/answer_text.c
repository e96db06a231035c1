/* An answer as a line of the notation. */
#include <stdio.h>

#include "cli/answer.h"

static void print_text(const session *s)
{
    fwrite(s->text.bytes, 1, s->text.length, stdout);
}

static void print_outputs(session *s)
{
    FORMAT_INTO(&s->text, tinfer_result_format, s->context, s->op, &s->result);
    print_text(s);
}

static void print_dtypes(const session *s)
{
    size_t count = tinfer_op_return_count(s->op);

    fputs(count == 1 ? "" : "(", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", stdout);
        fputs(dtype_name(s->dtypes[i]), stdout);
    }
    fputs(count == 1 ? "" : ")", stdout);
}

static void print_failure(session *s)
{
    fputs(s->status == TINFER_NO_RULE ? "no rule: " : "error: ", stdout);
    FORMAT_INTO(&s->text, tinfer_error_format, s->context, &s->result.error);
    print_text(s);
    if (s->status == TINFER_NO_RULE && s->result.count) {
        fputs("; the result is ", stdout);
        print_outputs(s);
    }
}

static void print_rule(const tinfer_op *op, const char *label, tinfer_rule_kind kind)
{
    const char *rule = tinfer_op_rule(op, kind);

    if (*rule)
        printf("; %s ", label);
    for (; *rule; rule++)
        if (*rule == '\n')
            fputs(" | ", stdout);
        else
            putchar(*rule);
}

static void print_assumptions(session *s)
{
    for (size_t i = s->first_assumption; i < tinfer_assumption_count(s->context); i++) {
        fputs(i > s->first_assumption ? ", " : "; assuming ", stdout);
        fputs(spell_assumption(s, i), stdout);
        if (tinfer_assumption_reason(s->context, i) == TINFER_REASON_GUARD)
            fputs(" (guard)", stdout);
    }
}

static void print_explanation(session *s)
{
    const char *overload = tinfer_op_overload(s->op);

    printf("  # %s::%s%s%s", tinfer_op_domain(s->op), tinfer_op_name(s->op), *overload ? "." : "",
           overload);
    if (s->status != TINFER_NO_RULE)
        printf(" by %s", source_name(s->result.source));
    if (condition_held(s))
        printf("; condition %s", condition_held(s));
    if (s->status == TINFER_NO_RULE || s->result.source == TINFER_SOURCE_FALLBACK)
        return;
    print_rule(tinfer_op_in(s->context, s->op), "dtype", TINFER_RULE_DTYPE);
    if (!s->dtypes_only)
        print_rule(tinfer_op_in(s->context, s->op), "shape", TINFER_RULE_SHAPE);
    if (has_result(s))
        print_assumptions(s);
}

void print_answer(session *s)
{
    if (!has_result(s))
        print_failure(s);
    else if (s->dtypes_only)
        print_dtypes(s);
    else
        print_outputs(s);
    if (s->explain && s->op)
        print_explanation(s);
    putchar('\n');
}
