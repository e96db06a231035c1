#include "onnx/lookup.h"

/* The opsets, then the domain, the name and the overload, each with a terminator. */
typedef struct op_key {
    const void *opsets;
    char names[MAX_NAME_BYTES + 3];
    size_t length; /* of the two above */
} op_key;

static tinfer_status make_key(walk *state, const void *opsets, byte_string domain, byte_string name,
                              byte_string overload, op_key *key)
{
    const byte_string parts[] = {is_default_domain(domain) ? (byte_string){0} : domain, name,
                                 overload};
    char *end = key->names;

    if (domain.len + name.len + overload.len > MAX_NAME_BYTES)
        return fail_walk(state, TINFER_OVER_LIMIT,
                         "the name of the operator {n} is over the limit of {d} bytes", name,
                         (size_t)MAX_NAME_BYTES);
    key->opsets = opsets;
    for (int i = 0; i < 3; i++) {
        if (parts[i].len)
            memcpy(end, parts[i].data, parts[i].len);
        end += parts[i].len;
        *end++ = '\0';
    }
    key->length = (size_t)(end - (char *)key);
    return TINFER_OK;
}

static named_op *find_entry(const named_op *table, const op_key *key)
{
    named_op *found;

    HASH_FIND(hh, table, key, key->length, found);
    return found;
}

static tinfer_status add_entry(walk *state, named_op **table, const op_key *key, named_op **added)
{
    named_op *entry;
    char *kept;

    ALLOCATE(entry, &state->memory, 1);
    ALLOCATE(kept, &state->memory, key->length);
    *entry = (named_op){0};
    memcpy(kept, key, key->length);
    HASH_ADD_KEYPTR(hh, *table, kept, key->length, entry);
    *added = entry;
    return entry->hh.tbl ? TINFER_OK : out_of_memory(state);
}

/* Of two with one name, ONNX Runtime takes the later. */
tinfer_status add_function(walk *state, const Wire__Function *function)
{
    named_op *entry;
    op_key key;

    TRY(make_key(state, NULL, function->domain, function->name, function->overload, &key));
    entry = find_entry(state->functions, &key);
    if (!entry)
        TRY(add_entry(state, &state->functions, &key, &entry));
    entry->function = function;
    return TINFER_OK;
}

tinfer_status note_unknown_op(walk *state, const Wire__Node *node, const char *reason)
{
    named_op *entry;
    op_key key;

    TRY(make_key(state, NULL, node->domain, node->op_type, node->overload, &key));
    if (find_entry(state->unknown_ops, &key))
        return TINFER_OK;
    TRY(add_entry(state, &state->unknown_ops, &key, &entry));
    return add_note(state, TINFER_NO_RULE, "the outputs of {n} in the domain {n} are unknown: {s}",
                    node->op_type, node->domain.len ? node->domain : bytes_of("ai.onnx"), reason);
}

/* 0 if it is not imported, which to ONNX Runtime means the newest. Of two imports it takes the
 * later. A function that leaves it out has its caller's. */
static int imported_version(const frame *within, byte_string domain)
{
    for (; within; within = within->caller) {
        for (size_t i = within->opset_count; i--;) {
            const Wire__Opset *opset = within->opsets[i];

            if (is_default_domain(domain) ? is_default_domain(opset->domain)
                                          : same_bytes(domain, opset->domain))
                return opset->version < 1           ? 0
                       : opset->version < INT32_MAX ? (int)opset->version
                                                    : INT32_MAX;
        }
    }
    return 0;
}

static tinfer_status list_parameters(walk *state, named_op *entry)
{
    entry->parameter_count = tinfer_op_argument_count(entry->op);
    ALLOCATE(entry->parameters, &state->memory, entry->parameter_count);
    for (size_t i = 0; i < entry->parameter_count; i++)
        entry->parameters[i] = tinfer_op_argument(entry->op, i);
    return TINFER_OK;
}

static tinfer_status resolve(walk *state, const frame *within, const Wire__Node *node, op_key *key,
                             named_op *entry)
{
    const char *domain = *key->names ? key->names : "ai.onnx";
    const char *name = key->names + strlen(key->names) + 1;
    int version = imported_version(within, node->domain), newest = tinfer_onnx_opset(domain);
    const named_op *local;

    TRY(spend(state, within->opset_count));
    key->opsets = NULL;
    local = find_entry(state->functions, key);
    /* ONNX Runtime takes any form of Constant at any opset. */
    if (strlen(name) == node->op_type.len)
        entry->op = tinfer_op_find(state->context, domain, name, NULL,
                                   *key->names || strcmp(name, "Constant") != 0 ? version : 0);
    if (local && !(entry->op && tinfer_op_version(entry->op))) {
        entry->op = NULL;
        entry->function = local->function;
        return TINFER_OK;
    }
    entry->opset = version;
    entry->domain = (const char *)entry->hh.key + offsetof(op_key, names);
    entry->name = entry->domain + strlen(entry->domain) + 1;
    entry->may_have_body =
        state->options.find_body && (!entry->op || (newest && version > newest) ||
                                     state->options.flags & TINFER_ONNX_PREFER_BODIES);
    entry->why_unknown = newest ? "the imported opset has no such operator"
                                : "it is neither registered nor a function of the model";
    if (!entry->op)
        return TINFER_OK;
    if (newest && version > newest && !state->noted_newer_opset) {
        state->noted_newer_opset = true;
        TRY(add_note(state, TINFER_NO_RULE, "opset {d} of {s} is not known, so it is taken for {d}",
                     (size_t)version, domain, (size_t)newest));
    }
    entry->control = *key->names ? NULL : find_control_rule(name);
    return list_parameters(state, entry);
}

tinfer_status find_op(walk *state, const frame *within, const Wire__Node *node, named_op **found)
{
    named_op *entry;
    op_key key;

    TRY(make_key(state, within->opsets, node->domain, node->op_type, node->overload, &key));
    *found = find_entry(state->ops, &key);
    if (*found)
        return TINFER_OK;
    TRY(add_entry(state, &state->ops, &key, &entry));
    *found = entry;
    return resolve(state, within, node, &key, entry);
}

void forget_ops(walk *state)
{
    HASH_CLEAR(hh, state->ops);
    HASH_CLEAR(hh, state->functions);
    HASH_CLEAR(hh, state->unknown_ops);
}
