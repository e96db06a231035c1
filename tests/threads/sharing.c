/* Threads that share a context, and a trace. This is a plain program, since Criterion's runner maps
 * its memory at addresses that TSan has reserved. */
#include "tensor/machine.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 300 };

static machine shared_machine;
static tinfer_lazy *_Atomic handed_over;

/* `work` returns its argument when all went right. */
static bool succeeds_on_each_thread(void *(*work)(void *), void *shared)
{
    pthread_t threads[THREADS];
    int started = 0, right = 0;

    while (started < THREADS && !pthread_create(&threads[started], NULL, work, shared))
        started++;
    for (int i = 0; i < started; i++) {
        void *outcome = NULL;

        right += !pthread_join(threads[i], &outcome) && outcome;
    }
    return right == THREADS;
}

static void *ask_again_and_again(void *context)
{
    bool right = true;

    for (int i = 0; i < ROUNDS; i++)
        right &= !strcmp(answer_in(context, "my::twice(i32[2,3])"), "f32[2,3]") &&
                 !strcmp(answer_in(context, "mm(f64[2,3], f64[3,5])"), "f64[2,5]") &&
                 strstr(answer_in(context, "mm(f64[2,3], f64[4,5])"), "error: aten::mm: ");
    return right ? context : NULL;
}

static bool threads_share_a_context_that_none_changes(void)
{
    tinfer_op_rules rules = {.dtype = "float(x)", .shape = "unary(x)"};

    return tinfer_context_register(test_context(), "my::twice(Tensor x) -> Tensor", &rules, NULL,
                                   NULL) == TINFER_OK &&
           succeeds_on_each_thread(ask_again_and_again, test_context());
}

/* Each thread also releases what the others made, at times while they run calls. */
static void *add_up_and_hand_over(void *one)
{
    bool right = true;

    for (int i = 0; i < ROUNDS; i++) {
        tinfer_lazy *sum = chain(&shared_machine, one, 3);

        right &= i % 2 || element(sum, 0) == 4;
        tinfer_lazy_release(atomic_exchange(&handed_over, sum));
    }
    return right ? one : NULL;
}

static bool threads_share_a_trace_and_release_each_others_tensors(void)
{
    start(&shared_machine);

    tinfer_lazy *one = filled(&shared_machine, 2, 1);
    bool right = succeeds_on_each_thread(add_up_and_hand_over, one);

    RELEASE(one, handed_over);
    right &= tinfer_trace_pending(shared_machine.trace) == 0;
    tinfer_trace_free(shared_machine.trace);
    return right && shared_machine.buffers == 0;
}

#define FAILS(test) (!(test)() && fputs(#test " fails\n", stderr))

int main(void)
{
    return FAILS(threads_share_a_context_that_none_changes) ||
           FAILS(threads_share_a_trace_and_release_each_others_tensors);
}
