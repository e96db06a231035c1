/* Times the calls of four files, and prints the figures as JSON for report.py. */
#include "ours.h"
#include "peers.h"
#include "threads.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A thread's own clock leaves out the time in which other programs run. */
static const turns short_turn = {0.001, CLOCK_THREAD_CPUTIME_ID};
static const turns long_turn = {0.02, CLOCK_THREAD_CPUTIME_ID};
static const turns shared_turn = {0.05, CLOCK_MONOTONIC};

static const char *text_of(call made)
{
    static char text[4096];

    tinfer_call_format(NULL, made.op, made.args, made.count, text, sizeof text);
    return text;
}

/* A call that the rules answer, or reject, as the benchmark means them to. */
static call_list alone(call *made, bool valid)
{
    tinfer_status status = status_of(*made);

    if (valid ? status != TINFER_OK && status != TINFER_DATA_DEPENDENT : status != TINFER_INVALID)
        give_up("%s: the status is %s", text_of(*made), tinfer_status_name(status));
    return (call_list){made, 1};
}

/* A peer takes part only where it gives the same answer. */
static contender rival(peer asked, call_list one, peer_answer wanted)
{
    peer_answer answer = ask_peer(asked, *one.items);

    if (answer != wanted && answer != PEER_ABSENT && asked != LAZY_SHAPE)
        give_up("%s: peer %d does not give the rules' answer", text_of(*one.items), asked);
    return answer == wanted ? peer_contender(asked, one) : (contender){.calls = one};
}

static void time_micro(cJSON *group, call_list calls)
{
    for (size_t i = 0; i < calls.count; i++) {
        call_list one = alone(&calls.items[i], true);
        const contender contenders[] = {
            full_answers(one),
            dtypes_alone(one),
            lazy_recording(one),
            rival(BOXED_META, one, PEER_AGREES),
            rival(DIRECT_META, one, PEER_AGREES),
            rival(OUR_TENSORIMPL, one, PEER_AGREES),
            rival(META_TENSORIMPL, one, PEER_AGREES),
            rival(OUR_FALLBACK, one, PEER_AGREES),
        };

        compare(group, text_of(*one.items), contenders, sizeof contenders / sizeof *contenders,
                short_turn);
    }
}

static void time_each(cJSON *group, call_list calls, peer other, bool valid)
{
    for (size_t i = 0; i < calls.count; i++) {
        call_list one = alone(&calls.items[i], valid);
        const contender pair[] = {full_answers(one),
                                  rival(other, one, valid ? PEER_AGREES : PEER_FAILS)};

        compare(group, text_of(*one.items), pair, 2, short_turn);
    }
}

static void time_trace(cJSON *figures, call_list trace)
{
    size_t kept = 0, tally[PEER_ABSENT + 1] = {0};

    for (size_t i = 0; i < trace.count; i++) {
        peer_answer answer = ask_peer(BOXED_META, *alone(&trace.items[i], true).items);

        tally[answer]++;
        if (answer == PEER_AGREES || answer == PEER_ABSENT)
            trace.items[kept++] = trace.items[i];
    }
    cJSON_AddNumberToObject(figures, "trace_calls_meta_fails", (double)tally[PEER_FAILS]);
    cJSON_AddNumberToObject(figures, "trace_calls_meta_differs", (double)tally[PEER_DIFFERS]);
    trace.count = kept;
    compare(cJSON_AddArrayToObject(figures, "trace"), "training steps",
            (const contender[]){full_answers(trace), peer_contender(BOXED_META, trace)}, 2,
            long_turn);
}

/* Each %s of `pattern` becomes `item`, that many times. */
static void time_growth(cJSON *group, const char *name, const char *pattern, const char *item,
                        int times)
{
    char items[1024] = "", text[4096], label[64];
    call made;
    call_list one;

    for (int i = 0, length = 0; i < times; i++)
        length += snprintf(items + length, sizeof items - (size_t)length, "%s,", item);
    snprintf(text, sizeof text, pattern, items, items);
    snprintf(label, sizeof label, "%s %d", name, times);
    made = parse_call(text);
    one = alone(&made, true);
    compare(group, label,
            (const contender[]){full_answers(one), rival(BOXED_META, one, PEER_AGREES)}, 2,
            short_turn);
}

/* As a first program would make the call: with no strides, and no default given. */
static void time_terse_call(cJSON *group)
{
    call made = parse_call("add.Tensor(i32[2,3], f32[3])");
    call_list one = alone(&made, true);
    const contender pair[] = {full_answers(one), rival(BOXED_META, one, PEER_AGREES)};

    made.count = 2;
    for (size_t i = 0; i < made.count; i++)
        ((tinfer_tensor *)made.args[i].as.tensor)->strides = NULL;
    compare(group, "add of two dtypes, tersely", pair, 2, short_turn);
}

static void time_threads(cJSON *group, call_list calls)
{
    contender ours = full_answers(calls), control = idle_sums(calls);
    const contender contenders[] = {ours, on_two_threads("two_threads", &ours), control,
                                    on_two_threads("control_on_two", &control)};

    compare(group, "all the micro calls", contenders, 4, shared_turn);
}

int main(int count, char **paths)
{
    cJSON *figures = cJSON_CreateObject(), *growth;
    call_list micro;

    if (count != 4 && count != 5)
        give_up("usage: %s MICRO_CALLS INVALID_CALLS LAZY_SHAPE_CALLS [TRACE]", paths[0]);
    micro = read_calls(paths[1]);
    time_micro(cJSON_AddArrayToObject(figures, "micro"), micro);
    time_each(cJSON_AddArrayToObject(figures, "errors"), read_calls(paths[2]), BOXED_META, false);
    time_each(cJSON_AddArrayToObject(figures, "lazy_shapes"), read_calls(paths[3]), LAZY_SHAPE,
              true);
    if (count == 5)
        time_trace(figures, read_calls(paths[4]));
    time_terse_call(cJSON_AddArrayToObject(figures, "terse"));
    growth = cJSON_AddArrayToObject(figures, "growth");
    for (int times = 4; times <= 40; times += 12)
        time_growth(growth, "add at rank", "add.Tensor(f32[%s], f32[%s])", "2", times);
    for (int times = 4; times <= 40; times += 12)
        time_growth(growth, "cat of length", "cat([%s], 1)", "f32[8,64]", times);
    time_threads(cJSON_AddArrayToObject(figures, "threads"), micro);
    return puts(cJSON_Print(figures)) < 0;
}
