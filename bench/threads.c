#include "threads.h"

#include <pthread.h>

typedef struct share {
    const contender *whole;
    long repeats;
} share;

static void *run_share(void *given)
{
    const share *own = given;
    const contender *alone = own->whole->state;

    alone->run(alone, own->repeats);
    return NULL;
}

static void run_on_two_threads(const contender *self, long repeats)
{
    share other = {self, repeats / 2}, own = {self, repeats - repeats / 2};
    pthread_t thread;

    if (pthread_create(&thread, NULL, run_share, &other))
        give_up("cannot start a thread");
    run_share(&own);
    pthread_join(thread, NULL);
}

contender on_two_threads(const char *name, contender *alone)
{
    return (contender){name, run_on_two_threads, alone->calls, alone, NULL};
}

static void run_idle_sums(const contender *self, long repeats)
{
    unsigned long sum = 0, mix = 0, count = 0;

    for (unsigned long i = 0; i < (unsigned long)repeats * self->calls.count; i++) {
        sum += i, mix ^= i, count += 3;
        __asm__ volatile("" : "+r"(sum), "+r"(mix), "+r"(count));
    }
}

contender idle_sums(call_list calls)
{
    return (contender){"control", run_idle_sums, calls, NULL, NULL};
}
