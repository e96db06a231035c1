#include "support/values.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tinfer_context *made[16];
static size_t made_count;

static tinfer_context *context_for(const char *target)
{
    cr_assert_eq(tinfer_context_create(target, &made[made_count], NULL), TINFER_OK, "%s", target);
    return made[made_count++];
}

static void set_up(void)
{
    unsetenv("MKL_NUM_THREADS");
    unsetenv("DNNL_MAX_CPU_ISA");
    setenv("MKL_DYNAMIC", "FALSE", true);
    setenv("OMP_NUM_THREADS", "3", true);
    setenv("ONEDNN_MAX_CPU_ISA", "SSE41", true);
}

static void tear_down(void)
{
    while (made_count)
        tinfer_context_free(made[--made_count]);
}

TestSuite(targets, .init = set_up, .fini = tear_down);

static const char *formatted(size_t (*format)(const tinfer_context *, char *, size_t),
                             const tinfer_context *context)
{
    static char text[400];

    cr_assert_lt(format(context, text, sizeof text), sizeof text);
    return text;
}

static const char *spelled(const char *target)
{
    return formatted(tinfer_target_format, context_for(target));
}

static void expect_refusal(const char *target, const char *words)
{
    tinfer_context *context;
    tinfer_error error;

    cr_expect_eq(tinfer_context_create(target, &context, &error), TINFER_INVALID, "%s", target);
    cr_expect_null(context);
    cr_expect(strstr(message_of(&error), words), "%s: %s", target, message_of(&error));
}

Test(targets, are_written_so_that_they_read_back)
{
    static const char *const targets[] = {
        "cpu-2.12,threads=4,isa=avx2",
        "auto-2.14,threads=1,isa=amx,onednn=off,nnpack=off,attention=math+cudnn,grad=off",
        "cpu-2.11,threads=64,isa=other,attention=none"};

    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        cr_expect_str_eq(spelled(targets[i]), targets[i]);
}

Test(targets, are_read_as_people_type_them)
{
    cr_expect_str_eq(spelled(" CPU-2.14.1+cpu , ISA = AVX512_CORE_BF16, threads=2, onednn=0\n"),
                     "cpu-2.14,threads=2,isa=avx512_bf16,onednn=off");
    cr_expect_str_eq(spelled("cpu,isa=avx,threads=2,threads=5,onednn=True"),
                     "cpu-2.13,threads=5,isa=avx");
}

Test(targets, that_are_unknown_get_a_list_of_the_known_ones)
{
    for (size_t i = 0; tinfer_known_target(i); i++) {
        expect_refusal("tpu", tinfer_known_target(i));
        expect_refusal("cpu-1.13", tinfer_known_target(i));
    }
    expect_refusal("", "there is no target");
    expect_refusal("cpu-", "there is no target");
    expect_refusal("cpu-2", "there is no target");
    expect_refusal("cpu-2.99999999999", "there is no target");
    expect_refusal("cpu,thread=2", "threads, isa, onednn");
    expect_refusal("cpu,", "no setting");
    expect_refusal("cpu,threads", "a number from 1");
    expect_refusal("cpu,threads=0", "a number from 1");
    expect_refusal("cpu,threads=-2", "a number from 1");
    expect_refusal("cpu,threads=4294967297", "a number from 1");
    expect_refusal("cpu,isa=neon", "avx2, avx2_vnni");
    expect_refusal("cpu,onednn=maybe", "on or off");
    expect_refusal("cpu,attention=math+", "math+flash");
}

Test(targets, take_the_threads_that_pytorch_would)
{
    const tinfer_context *before = context_for("cpu");

    cr_expect_eq(tinfer_context_setting(NULL, TINFER_SETTING_THREADS), 3);
    setenv("MKL_NUM_THREADS", "5", true);
    cr_expect_eq(tinfer_context_setting(context_for(NULL), TINFER_SETTING_THREADS), 5);
    cr_expect_eq(tinfer_context_setting(before, TINFER_SETTING_THREADS), 3);
    setenv("MKL_NUM_THREADS", "many", true);
    cr_expect_eq(tinfer_context_setting(NULL, TINFER_SETTING_THREADS), 3);
    unsetenv("MKL_DYNAMIC");
    setenv("OMP_NUM_THREADS", "60000", true);
    cr_expect_leq(tinfer_context_setting(NULL, TINFER_SETTING_THREADS),
                  sysconf(_SC_NPROCESSORS_ONLN));
    unsetenv("OMP_NUM_THREADS");
    cr_expect_geq(tinfer_context_setting(NULL, TINFER_SETTING_THREADS), 1);
}

#ifdef __x86_64__
Test(targets, take_the_isa_that_onednn_would)
{
    cr_expect_str_eq(spelled(NULL), "auto-2.13,threads=3,isa=sse41");
    setenv("ONEDNN_MAX_CPU_ISA", "avx2", true);
    cr_expect_eq(tinfer_context_setting(NULL, TINFER_SETTING_ISA) == TINFER_ISA_AVX2,
                 !!__builtin_cpu_supports("avx2"));
    setenv("ONEDNN_MAX_CPU_ISA", "ALL", true);
    cr_expect_eq(tinfer_context_setting(NULL, TINFER_SETTING_ISA) >= TINFER_ISA_AVX512,
                 !!__builtin_cpu_supports("avx512vl"));
}
#endif

static int read_threads(void *user, tinfer_setting setting, int otherwise)
{
    return setting == TINFER_SETTING_THREADS ? ++*(int *)user : otherwise;
}

Test(targets, follow_a_reader_in_what_they_leave_out)
{
    tinfer_context *open = context_for("cpu,isa=avx2"), *fixed = context_for("cpu,threads=7");
    int threads = 10;

    tinfer_context_follow_settings(open, read_threads, &threads);
    tinfer_context_follow_settings(fixed, read_threads, &threads);
    cr_expect_eq(tinfer_context_setting(open, TINFER_SETTING_THREADS), 11);
    cr_expect_eq(tinfer_context_setting(fixed, TINFER_SETTING_THREADS), 7);
    cr_expect_str_eq(answer_in(open, "mm(f32[2,3], f32[3,5])"), "f32[2,5]");
    cr_expect_eq(threads, 11, "a call that picks no kernel asked for a setting");
}

static tinfer_status status_in(const char *target, const tinfer_op *op, const char *arguments,
                               tinfer_error *error)
{
    tinfer_value args = parsed(arguments);
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;
    tinfer_status status;

    tinfer_result_init(&result, memory, sizeof memory);
    status = tinfer_infer(context_for(target), op, args.as.items, args.length, &result);
    *error = result.error;
    return status;
}

/* PyTorch 2.14 dropped qr, added linalg_polar, and renamed an argument of _cdist_backward. */
Test(targets, know_the_operators_of_their_release)
{
    const tinfer_op *qr = tinfer_op_find(NULL, "aten", "qr", NULL, 0);
    const tinfer_op *polar = tinfer_op_find(NULL, "aten", "linalg_polar", NULL, 0);
    tinfer_context *newer = context_for("cpu-2.14");
    tinfer_error error;

    cr_assert(qr && polar);
    cr_expect_null(tinfer_op_find(newer, "aten", "qr", NULL, 0));
    cr_expect_eq(tinfer_op_find(newer, "aten", "linalg_polar", NULL, 0), polar);
    cr_expect_eq(status_in("cpu-2.13", qr, "(f32[3,3], True)", &error), TINFER_OK);
    cr_expect_eq(status_in("cpu-2.15", qr, "(f32[3,3], True)", &error), TINFER_NO_RULE);
    cr_expect_eq(status_in("cpu-2.14", qr, "(f32[3,3], True)", &error), TINFER_INVALID);
    cr_expect_str_eq(message_of(&error), "aten::qr: cpu-2.14 has no such operator");
    cr_expect_str_eq(
        tinfer_op_argument(tinfer_op_find(newer, "aten", "_cdist_backward", NULL, 0), 0).name,
        "grad_output");
    cr_expect_eq(status_in("cpu-2.14", tinfer_op_find(NULL, "aten", "_cdist_backward", NULL, 0),
                           "(f32[2,3], f32[2,4], f32[3,4], 2.0, f32[2,3])", &error),
                 TINFER_OK);
}

static bool have_one_schema(const tinfer_op *one, const tinfer_op *other)
{
    char text[2000], other_text[sizeof text];

    tinfer_op_format(one, text, sizeof text);
    tinfer_op_format(other, other_text, sizeof other_text);
    return !strcmp(text, other_text);
}

Test(targets, share_one_handle_for_each_schema)
{
    size_t own_rows = 0;

    for (size_t i = 0; tinfer_known_target(i); i++) {
        const tinfer_context *context = context_for(tinfer_known_target(i));

        for (const tinfer_op *op = NULL; (op = tinfer_op_next(context, op));) {
            const char *domain = tinfer_op_domain(op), *name = tinfer_op_name(op);
            const tinfer_op *early =
                tinfer_op_find(NULL, domain, name, tinfer_op_overload(op), tinfer_op_version(op));

            if (!early || have_one_schema(early, op) != (early == op) ||
                tinfer_op_in(context, early) != tinfer_op_in(context, op))
                cr_assert_fail("%s::%s in %s", domain, name, tinfer_known_target(i));
            own_rows += tinfer_op_in(context, op) != op;
        }
    }
    cr_expect_gt(own_rows, 0);
}

static bool have_same_dtype_rules(const tinfer_op *one, const tinfer_op *other)
{
    tinfer_status status;

    for (size_t i = 0;; i++) {
        const char *text = tinfer_op_condition(one, i, &status);
        const char *other_text = tinfer_op_condition(other, i, &status);

        if (!text || !other_text || strcmp(text, other_text) != 0)
            return !text && !other_text &&
                   !strcmp(tinfer_op_rule(one, TINFER_RULE_DTYPE),
                           tinfer_op_rule(other, TINFER_RULE_DTYPE));
    }
}

Test(targets, between_two_tables_keep_only_the_rows_that_both_have)
{
    const tinfer_context *older = context_for("cpu-2.10"), *newer = context_for("cpu-2.12");
    const tinfer_context *between = context_for("cpu-2.11");
    size_t kept = 0, left_out = 0;

    for (const tinfer_op *op = NULL; (op = tinfer_op_next(between, op));) {
        const tinfer_op *row = tinfer_op_in(between, op);

        left_out += !!strstr(tinfer_op_rule(row, TINFER_RULE_MISSING), "differ");
        if (!*tinfer_op_rule(row, TINFER_RULE_DTYPE))
            continue;
        kept++;
        if (!have_same_dtype_rules(row, tinfer_op_in(older, op)) ||
            !have_same_dtype_rules(row, tinfer_op_in(newer, op)))
            cr_assert_fail("%s", tinfer_op_name(op));
    }
    cr_expect_gt(left_out, 0);
    cr_expect_gt(kept, left_out);
    cr_expect(strstr(formatted(tinfer_target_caveat_format, between), "cpu-2.10 and cpu-2.12"));
}

Test(targets, say_when_their_release_has_no_table)
{
    cr_expect_str_eq(formatted(tinfer_target_caveat_format, NULL), "");
    cr_expect_str_eq(formatted(tinfer_target_caveat_format, context_for("cpu-2.14")), "");
    cr_expect(strstr(formatted(tinfer_target_caveat_format, context_for("cpu-2.40")),
                     "PyTorch 2.40, so it uses the rows of cpu-2.14. To make one, run"));
    expect_on("cpu-2.40", "mm(f32[2,3], f32[3,5])", "f32[2,5]");
}
