/* Times the calls of some files, and prints the figures as JSON for report.py. */
#include "ours.h"
#include "peers.h"
#include "recording.h"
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
    tinfer_status status = status_of(NULL, *made);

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

static bool is_answered(tinfer_context *context, call made)
{
    return status_of(context, made) == TINFER_OK;
}

/* Keeps the calls that the meta device answers as the rules do, and tells how many it does not. */
static call_list answered_alike(cJSON *figures, const char *name, call_list calls)
{
    cJSON *left_out = cJSON_AddObjectToObject(cJSON_GetObjectItem(figures, "left_out"), name);
    size_t kept = 0, unanswered = 0, tally[PEER_ABSENT + 1] = {0};

    for (size_t i = 0; i < calls.count; i++) {
        if (!is_answered(NULL, calls.items[i])) {
            unanswered++;
            continue;
        }

        peer_answer answer = ask_peer(BOXED_META, calls.items[i]);

        tally[answer]++;
        if (answer == PEER_AGREES || answer == PEER_ABSENT)
            calls.items[kept++] = calls.items[i];
    }
    cJSON_AddNumberToObject(left_out, "rules_give_no_sizes", (double)unanswered);
    cJSON_AddNumberToObject(left_out, "meta_fails", (double)tally[PEER_FAILS]);
    cJSON_AddNumberToObject(left_out, "meta_differs", (double)tally[PEER_DIFFERS]);
    return (call_list){calls.items, kept};
}

static void time_trace(cJSON *figures, call_list recorded)
{
    call_list trace = answered_alike(figures, "trace", recorded);
    const contender contenders[] = {full_answers(trace), lazy_recording_with_writes(trace),
                                    peer_contender(BOXED_META, trace)};

    compare(cJSON_AddArrayToObject(figures, "trace"), "training steps", contenders, 3, long_turn);
}

static size_t overload_count(call_list calls)
{
    size_t count = 0;

    for (size_t i = 0, first; i < calls.count; i++) {
        for (first = 0; calls.items[first].op != calls.items[i].op;)
            first++;
        count += first == i;
    }
    return count;
}

static void time_cold(cJSON *figures, call_list recorded)
{
    call_list varied = answered_alike(figures, "cold", recorded);
    const contender pair[] = {full_answers(varied), peer_contender(BOXED_META, varied)};

    compare(cJSON_AddArrayToObject(figures, "cold"), "varied calls", pair, 2, long_turn);
    cJSON_AddNumberToObject(figures, "cold_overloads", (double)overload_count(varied));
}

/* Each call with numbers is followed by its twin with symbols. */
static void time_symbolic(cJSON *group, tinfer_context *context, call_list twins)
{
    call_list plain = {allocate(twins.count, sizeof(call)), 0};
    call_list symbolic = {allocate(twins.count, sizeof(call)), 0};

    for (size_t i = 0; i + 1 < twins.count; i += 2) {
        if (!is_answered(context, twins.items[i + 1]))
            give_up("%s: no answer with symbols", text_of(twins.items[i]));
        if (ask_peer(BOXED_META, twins.items[i]) == PEER_AGREES) {
            plain.items[plain.count++] = twins.items[i];
            symbolic.items[symbolic.count++] = twins.items[i + 1];
        }
    }
    compare(group, "a transformer's step",
            (const contender[]){full_answers(plain), symbolic_answers(context, symbolic),
                                peer_contender(BOXED_META, plain)},
            3, long_turn);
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
    made = parse_call(new_context(), text);
    one = alone(&made, true);
    compare(group, label,
            (const contender[]){full_answers(one), rival(BOXED_META, one, PEER_AGREES)}, 2,
            short_turn);
}

/* As a first program would make the call: with no strides, and no default given. */
static void time_terse_call(cJSON *group)
{
    call made = parse_call(new_context(), "add.Tensor(i32[2,3], f32[3])");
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
    tinfer_context *context = new_context();
    call_list micro;

    if (count != 4 && count != 7)
        give_up("usage: %s MICRO INVALID LAZY_SHAPE [TRACE VARIED SYMBOLIC]", paths[0]);
    /* First, while the heap has no holes that would scatter the arguments of so many calls. */
    if (count == 7) {
        cJSON_AddObjectToObject(figures, "left_out");
        time_cold(figures, read_calls(context, paths[5]));
    }
    micro = read_calls(context, paths[1]);
    time_micro(cJSON_AddArrayToObject(figures, "micro"), micro);
    time_each(cJSON_AddArrayToObject(figures, "errors"), read_calls(context, paths[2]), BOXED_META,
              false);
    time_each(cJSON_AddArrayToObject(figures, "lazy_shapes"), read_calls(context, paths[3]),
              LAZY_SHAPE, true);
    if (count == 7) {
        time_trace(figures, read_calls(context, paths[4]));
        time_symbolic(cJSON_AddArrayToObject(figures, "symbolic"), context,
                      read_calls(context, paths[6]));
    }
    time_terse_call(cJSON_AddArrayToObject(figures, "terse"));
    growth = cJSON_AddArrayToObject(figures, "growth");
    for (int times = 4; times <= 40; times += 12)
        time_growth(growth, "add at rank", "add.Tensor(f32[%s], f32[%s])", "2", times);
    for (int times = 4; times <= 40; times += 12)
        time_growth(growth, "cat of length", "cat([%s], 1)", "f32[8,64]", times);
    time_threads(cJSON_AddArrayToObject(figures, "threads"), micro);
    return puts(cJSON_Print(figures)) < 0;
}
