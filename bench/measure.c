#include "measure.h"

#include <cJSON.h>
#include <stdlib.h>

enum { TURNS = 21 };

static double seconds_running(const contender *timed, long repeats, clockid_t clock)
{
    struct timespec start, end;

    clock_gettime(clock, &start);
    timed->run(timed, repeats);
    clock_gettime(clock, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static double seconds_for(const contender *timed, long repeats, clockid_t clock)
{
    double seconds = 0;

    if (!timed->tidy)
        return seconds_running(timed, repeats, clock);
    while (repeats--) {
        seconds += seconds_running(timed, 1, clock);
        timed->tidy(timed);
    }
    return seconds;
}

static long repeats_filling(const contender *timed, double seconds, clockid_t clock)
{
    long repeats = 1;
    double taken;

    seconds_for(timed, 1, clock);
    while ((taken = seconds_for(timed, repeats, clock)) < seconds / 4)
        repeats *= 2;
    return 1 + (long)((double)repeats * seconds / taken);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static void add_summary(cJSON *summary, double *times)
{
    qsort(times, TURNS, sizeof *times, ascending);
    cJSON_AddNumberToObject(summary, "ns", times[TURNS / 2]);
    cJSON_AddNumberToObject(summary, "spread",
                            (times[3 * TURNS / 4] - times[TURNS / 4]) / times[TURNS / 2]);
}

void compare(cJSON *group, const char *name, const contender *contenders, size_t count, turns taken)
{
    cJSON *entry = cJSON_CreateObject();
    double times[MAX_CONTENDERS][TURNS];
    long repeats[MAX_CONTENDERS];

    for (size_t i = 0; i < count; i++)
        repeats[i] =
            contenders[i].run ? repeats_filling(&contenders[i], taken.seconds, taken.clock) : 0;
    for (int turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < count; i++)
            if (repeats[i])
                times[i][turn] = 1e9 * seconds_for(&contenders[i], repeats[i], taken.clock) /
                                 ((double)repeats[i] * (double)contenders[i].calls.count);
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddNumberToObject(entry, "calls", (double)contenders->calls.count);
    for (size_t i = 0; i < count; i++)
        if (repeats[i])
            add_summary(cJSON_AddObjectToObject(entry, contenders[i].name), times[i]);
    cJSON_AddItemToArray(group, entry);
}
