#include "onnx/control.h"

#include "onnx/subgraph.h"

/* A branch with a conflict is taken never to run, and its notes become warnings. */
static void excuse_conflicts(walk *state, size_t first_note, size_t conflicts_before)
{
    for (size_t i = first_note; i < state->note_count; i++)
        state->notes[i].status = TINFER_NO_RULE;
    state->conflict_count = conflicts_before;
}

/* What a branch that may not run assumes does not hold outside it. */
static tinfer_status run_branches(const control_node *at, subgraph *branches[2])
{
    static const char *const names[] = {"else_branch", "then_branch"};
    walk *state = at->state;
    tinfer_dim condition = scalar_in(at->inputs[0]);
    size_t assumed = tinfer_assumption_count(state->context), notes = state->note_count;
    size_t conflicts = state->conflict_count;
    int first = is_number(condition) && condition, last = !is_number(condition) || condition;

    for (int i = first; i <= last; i++) {
        TRY(open_subgraph(state, at->within, attribute_of(at, names[i]), &branches[i]));
        TRY(run_subgraph(state, branches[i], NULL, 0));
        if (branches[i]->graph->n_output != at->node->n_output)
            return add_note(state, TINFER_INVALID, "{N} has {d} outputs, but its {s} has {d}",
                            at->node, at->node->n_output, names[i], branches[i]->graph->n_output);
        branches[i]->is_final = !branches[i]->has_conflict;
        if (first != last)
            tinfer_assumptions_keep(state->context, assumed);
    }
    if (first != last && branches[0]->has_conflict != branches[1]->has_conflict) {
        first = last = branches[0]->has_conflict;
        excuse_conflicts(state, notes, conflicts);
    }
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value type = subgraph_output(branches[first], i);
        tinfer_value other = subgraph_output(branches[last], i);

        if (type.tag == TINFER_TENSOR && other.tag == TINFER_TENSOR && type.as.tensor->dtype &&
            other.as.tensor->dtype && type.as.tensor->dtype != other.as.tensor->dtype)
            return add_note(state, TINFER_INVALID, "{N}: its branches give {t} and {t}", at->node,
                            other, type);
        TRY(blend_types(state, &type, other, condition));
        TRY(set_output(state, at->within, at->node, i, type));
    }
    return TINFER_OK;
}

static tinfer_status infer_if(const control_node *at)
{
    subgraph *branches[2] = {0};
    tinfer_status status = run_branches(at, branches);

    for (int i = 0; i < 2; i++)
        if (branches[i] && (status != TINFER_OK || !branches[i]->is_final))
            close_subgraph(branches[i]);
    return status;
}

control_rule *find_control_rule(const char *name)
{
    return !strcmp(name, "If")            ? infer_if
           : !strcmp(name, "Loop")        ? infer_loop
           : !strcmp(name, "Scan")        ? infer_scan
           : !strcmp(name, "SequenceMap") ? infer_map
                                          : NULL;
}
