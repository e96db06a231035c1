#include "onnx/declarations.h"

#include "onnx/sizes.h"
#include "onnx/subgraph.h"
#include "onnx/types.h"

enum { NOTED_STALE = 10, COMPARED_INPUTS = 16 };

static bool may_name_a_fresh_symbol(byte_string type)
{
    for (size_t i = 0; i + 3 < type.len; i++)
        if (type.data[i] == 'u' && !memcmp(type.data + i, "unk", 3))
            return true;
    return false;
}

/* Reading a type makes its names into symbols, so that no fresh symbol takes one of them. */
static tinfer_status find_among(walk *state, scope *within, Wire__ValueInfo *const *infos,
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        graph_value *value = find_own_value(within, infos[i]->name);
        tinfer_value unwanted;

        arena_reset(&state->scratch);
        if (!ignores_declared(state) && may_name_a_fresh_symbol(infos[i]->type))
            TRY(read_type(state, infos[i]->type, AS_WRITTEN, &unwanted));
        if (value && (!value->declared || infos[i]->type.len))
            value->declared = infos[i];
    }
    return TINFER_OK;
}

tinfer_status find_declarations(walk *state, scope *within)
{
    const Wire__Graph *graph = within->graph;

    TRY(spend(state, graph->n_value_info + graph->n_output));
    if (!ignores_declared(state))
        TRY(find_among(state, within, graph->value_info, graph->n_value_info));
    return find_among(state, within, graph->output, graph->n_output);
}

static bool has_gaps(tinfer_value type)
{
    for (int i = 0; type.tag == TINFER_TENSOR && i < type.as.tensor->rank; i++)
        if (type.as.tensor->sizes[i] == TINFER_DIM_UNKNOWN)
            return true;
    return type.tag != TINFER_TENSOR || !type.as.tensor->dtype || type.as.tensor->rank < 0;
}

static bool has_size(tensor self, tinfer_dim size)
{
    for (int i = 0; i < self->rank; i++)
        if (self->sizes[i] == size)
            return true;
    return false;
}

/* A number is left over from before an input was opened, as far as anyone can tell, if the node
 * reads a symbol in that place that the declaration has nowhere, or a shape that has a default. */
static bool looks_left_over(const graph_value *value, tensor declared, int dim)
{
    const Wire__Node *node = producer_of(value);

    for (size_t i = 0; i < node->n_input && i < COMPARED_INPUTS; i++) {
        const graph_value *input = find_value(value->owner, node->input[i]);
        tensor read = input && input->type->tag == TINFER_TENSOR ? input->type->as.tensor : NULL;

        if (read && input->has_default && read->dtype == TINFER_I64)
            return true;
        if (read && dim < read->rank &&
            (read->rank == declared->rank || (!dim && declared->sizes[0] == 1)) &&
            !is_number(read->sizes[dim]) && read->sizes[dim] != TINFER_DIM_UNKNOWN &&
            !has_size(declared, read->sizes[dim]))
            return true;
    }
    return false;
}

/* In a loop, a declared number is often that of the first iteration. */
static void drop_doubtful_numbers(walk *state, graph_value *value, tensor inferred, tensor declared)
{
    tinfer_dim *sizes = (tinfer_dim *)declared->sizes;

    for (int i = 0; i < declared->rank; i++) {
        if (!is_number(sizes[i]) ||
            (i < inferred->rank && inferred->sizes[i] != TINFER_DIM_UNKNOWN))
            continue;
        if (state->doubts_numbers || looks_left_over(value, declared, i) ||
            (value->owner->repeats && inferred->rank >= 0)) {
            sizes[i] = TINFER_DIM_UNKNOWN;
            value->doubts_declaration = true;
        } else {
            state->has_declared_number = true;
        }
    }
}

tinfer_status fill_from_declaration(walk *state, graph_value *value, tinfer_value *type)
{
    tinfer_value declared, filled = *type, bare = *type;
    bool agrees;

    if (ignores_declared(state) || !has_gaps(*type))
        return TINFER_OK;
    TRY(read_type(state, value->declared->type, AS_DECLARED, &declared));
    if (is_unknown_type(declared))
        return TINFER_OK;
    if (type->tag == TINFER_TENSOR && declared.tag == TINFER_TENSOR)
        drop_doubtful_numbers(state, value, type->as.tensor, declared.as.tensor);
    TRY(refine_type(state, &filled, declared, &agrees));
    if (!agrees)
        return TINFER_OK;
    /* Refining by itself gives it the form of the other, whatever its flags. */
    TRY(refine_type(state, &bare, bare, &agrees));
    value->rests_on_declaration = !tinfer_value_equal(bare, filled);
    *type = filled;
    return TINFER_OK;
}

/* An expression that was written out may read back in another form. */
static tinfer_status are_same_size(walk *state, tinfer_dim inferred, tinfer_dim declared, bool *are)
{
    tinfer_dim again = TINFER_DIM_UNKNOWN, difference = TINFER_DIM_UNKNOWN;
    byte_string text;

    TRY(size_text(state, inferred, &text));
    if (tinfer_dim_parse(state->context, (const char *)text.data, text.len, &again, NULL) ==
            TINFER_NO_MEMORY ||
        tinfer_dim_compute(state->context, TINFER_DIM_SUBTRACT, inferred, declared, &difference,
                           NULL) == TINFER_NO_MEMORY)
        return out_of_memory(state);
    TRY(tinfer_dim_simplify(state->context, &difference, state->error));
    *are = again == declared || difference == 0;
    return TINFER_OK;
}

static bool is_plain_name(const char *name)
{
    return name && !strpbrk(name, " +-*/");
}

/* A size that depends on data contradicts nothing, and a number simply replaces a name. A name that
 * no input has is a label, which may stand for any one size. */
static tinfer_status judge_size(walk *state, const scope *within, tinfer_dim inferred,
                                tinfer_dim declared, staleness *how)
{
    bool is_given, suits = true;

    *how = CURRENT;
    if (inferred == declared || declared == TINFER_DIM_UNKNOWN ||
        (is_number(inferred) && !is_number(declared)))
        return TINFER_OK;
    TRY(is_given_size(state, inferred, &is_given));
    if (!is_given)
        return TINFER_OK;
    TRY(is_given_size(state, declared, &is_given));
    if (is_given)
        TRY(are_same_size(state, inferred, declared, &suits));
    else if (!within->outer)
        TRY(claim_label(state, declared, inferred, &suits));
    if (suits)
        return TINFER_OK;
    if (is_number(declared))
        *how = within->outer && !is_number(inferred) ? TRACED : CONTRADICTED;
    else
        *how = is_given && is_plain_name(tinfer_dim_name(state->context, declared)) ? CONTRADICTED
                                                                                    : MISLABELLED;
    return TINFER_OK;
}

static tinfer_status judge_type(walk *state, const scope *within, tinfer_value inferred,
                                tinfer_value declared, staleness *how)
{
    *how = CURRENT;
    if (is_unknown_type(inferred) || is_unknown_type(declared))
        return TINFER_OK;
    *how = CONTRADICTED;
    if (!are_alike(inferred, declared))
        return TINFER_OK;
    if (inferred.tag != TINFER_TENSOR) {
        TRY(held_type(state, inferred, &inferred));
        TRY(held_type(state, declared, &declared));
        return judge_type(state, within, inferred, declared, how);
    }

    tensor one = inferred.as.tensor, other = declared.as.tensor;
    if ((one->dtype && other->dtype && one->dtype != other->dtype) ||
        (one->rank >= 0 && other->rank >= 0 && one->rank != other->rank))
        return TINFER_OK;
    *how = CURRENT;
    for (int i = 0; i < one->rank && i < other->rank; i++) {
        staleness of_size;

        TRY(judge_size(state, within, one->sizes[i], other->sizes[i], &of_size));
        *how = of_size > *how ? of_size : *how;
    }
    return TINFER_OK;
}

static tinfer_status review(walk *state, scope *within, Wire__ValueInfo *const *infos, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        stale_declaration found = {infos[i], find_value(within, infos[i]->name), CURRENT};
        tinfer_value declared;

        if (!infos[i]->type.len || !found.value || !found.value->type)
            continue;
        arena_reset(&state->scratch);
        TRY(read_type(state, infos[i]->type, AS_WRITTEN, &declared));
        /* A body may take the value that an optional holds, and give one for it. */
        if (within->outer && is_optional(declared) != is_optional(*found.value->type))
            continue;
        TRY(judge_type(state, within, *found.value->type, declared, &found.how));
        if (found.how < DOUBTFUL && found.value->doubts_declaration && state->doubts_numbers)
            found.how = DOUBTFUL;
        if (found.how == CURRENT)
            continue;
        state->has_stale |= found.how >= TRACED;
        if (!arena_grow(within->memory, &within->stale, sizeof found, within->stale_count))
            return out_of_memory(state);
        within->stale[within->stale_count++] = found;
    }
    return TINFER_OK;
}

tinfer_status review_declarations(walk *state, scope *within)
{
    const Wire__Graph *graph = within->graph;

    if (ignores_declared(state))
        return TINFER_OK;
    if (within->outer)
        TRY(review(state, within, graph->input, graph->n_input));
    TRY(review(state, within, graph->output, graph->n_output));
    return review(state, within, graph->value_info, graph->n_value_info);
}

/* Past the first few, only the first conflict gets a note. */
static tinfer_status note_stale(walk *state, const stale_declaration *stale, size_t *count)
{
    bool is_conflict = stale->how == CONTRADICTED && state->options.flags & TINFER_ONNX_STRICT;
    const Wire__Node *node = producer_of(stale->value);
    tinfer_value declared;
    line source = {0};

    if (++*count > NOTED_STALE && (!is_conflict || state->conflict_count))
        return TINFER_OK;
    arena_reset(&state->scratch);
    TRY(read_type(state, stale->info->type, AS_DECLARED, &declared));
    if (node)
        write_line(state, &source, "{N}: ", node);
    return add_note(state, is_conflict ? TINFER_INVALID : TINFER_NO_RULE,
                    "{s}{n} is inferred as {t}, but declared as {t}{s}", source.text,
                    stale->info->name, *stale->value->type, declared,
                    is_conflict              ? ""
                    : stale->how == DOUBTFUL ? ", which may be stale and is replaced"
                                             : ", which is stale and is replaced");
}

static tinfer_status report(walk *state, const scope *within, size_t *stale_count)
{
    for (size_t i = 0; i < within->stale_count; i++)
        TRY(note_stale(state, &within->stale[i], stale_count));
    for (const graph_value *value = within->values; value < within->values + within->count; value++)
        if (value->rests_on_declaration)
            TRY(add_premise(state, "{n} is {t}, as declared", name_of_value(value), *value->type));
    for (const subgraph *inner = within->subgraphs; inner; inner = inner->older)
        if (inner->is_final)
            TRY(report(state, &inner->values, stale_count));
    return TINFER_OK;
}

tinfer_status report_declarations(walk *state, const scope *top)
{
    size_t count = 0;

    TRY(report(state, top, &count));
    if (count <= NOTED_STALE)
        return TINFER_OK;
    return add_note(state, TINFER_NO_RULE, "{d} declared types in all are stale", count);
}
