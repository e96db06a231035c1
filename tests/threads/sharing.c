#include "support/values.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 200 };

static void *ask_again_and_again(void *context)
{
    bool right = true;

    for (int i = 0; i < ROUNDS; i++)
        right &= !strcmp(answer_in(context, "my::twice(i32[2,3])"), "f32[2,3]") &&
                 !strcmp(answer_in(context, "mm(f64[2,3], f64[3,5])"), "f64[2,5]") &&
                 strstr(answer_in(context, "mm(f64[2,3], f64[4,5])"), "error: aten::mm: ");
    return right ? context : NULL;
}

Test(threads, share_a_context_that_none_changes)
{
    tinfer_op_rules rules = {.dtype = "float(x)", .shape = "unary(x)"};
    pthread_t threads[THREADS];

    cr_assert_eq(tinfer_context_register(test_context(), "my::twice(Tensor x) -> Tensor", &rules,
                                         NULL, NULL),
                 TINFER_OK);
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, ask_again_and_again, test_context()), 0);
    for (int i = 0; i < THREADS; i++) {
        void *outcome = NULL;

        pthread_join(threads[i], &outcome);
        cr_expect_not_null(outcome);
    }
}
