/* Timing several contenders on the same calls, in turns. */
#ifndef TINFER_BENCH_MEASURE_H
#define TINFER_BENCH_MEASURE_H

#include "calls.h"

#include <time.h>

struct cJSON;

/* `run` makes all the calls, in order, `repeats` times. A null one takes no part. `tidy`, if there
 * is one, comes after each repeat, and is not timed. */
typedef struct contender {
    const char *name;
    void (*run)(const struct contender *self, long repeats);
    call_list calls;
    void *state;
    void (*tidy)(const struct contender *self);
} contender;

typedef struct turns {
    double seconds;
    clockid_t clock;
} turns;

enum { MAX_CONTENDERS = 8 };

/* Appends to the array `group` an object with `name`, and for each contender its median time for a
 * call in nanoseconds and its spread: the interquartile range over the median. */
void compare(struct cJSON *group, const char *name, const contender *contenders, size_t count,
             turns taken);

#endif
