/* Writing the pending calls of a trace. */
#include "tensor/packing.h"

#include "notation/call_writer.h"

#include <stdlib.h>

/* The call and what it promises, as two strings in one block that the caller frees. */
static char *call_and_result(const pending_call *call, const char **promised)
{
    const writing brief = {.is_brief = true};
    void *memory = malloc(call->unpacked_bytes);
    size_t call_bytes, result_bytes;
    tinfer_result result;
    tinfer_step step;
    char *both;

    if (!memory)
        return NULL;
    unpack_call(call, memory, false, &step);
    result.outputs = (tinfer_output *)step.outputs;
    result.count = step.output_count;
    call_bytes = 1 + format_call(&brief, step.op, step.args, step.count, NULL, 0);
    result_bytes = 1 + format_result(&brief, step.op, &result, NULL, 0);
    both = malloc(call_bytes + result_bytes);
    if (both) {
        format_call(&brief, step.op, step.args, step.count, both, call_bytes);
        format_result(&brief, step.op, &result, both + call_bytes, result_bytes);
        *promised = both + call_bytes;
    }
    free(memory);
    return both;
}

static void write_numbered(text *out, const char *prefix, uint64_t number)
{
    text_string(out, prefix);
    text_integer(out, (int64_t)number);
}

static void write_storage(text *out, const tinfer_storage *storage)
{
    if (is_generator_state(storage))
        text_string(out, "generator");
    else
        write_numbered(out, "s", storage->number);
}

/* aten::neg(f32[2])  # f32[2]; writes s2; reads s1 */
static void write_line(text *out, const pending_call *call, const char *asked, const char *promised)
{
    text_string(out, asked);
    text_string(out, "  # ");
    text_string(out, promised);
    for (uint32_t i = 0; i < call->access_count; i++) {
        text_string(out, i == 0 ? "; writes " : i == call->write_count ? "; reads " : " ");
        write_storage(out, call->accesses[i].storage);
    }
    text_string(out, "\n");
}

static void write_label(text *out, const char *label)
{
    for (; *label; label++) {
        if (*label == '&')
            text_string(out, "&amp;");
        else if (*label == '"' || *label == '\\')
            text_bytes(out, (char[]){'\\', *label}, 2);
        else
            text_bytes(out, label, 1);
    }
}

static void write_edge(text *out, const pending_call *from, const storage_access *to,
                       const char *style)
{
    text_string(out, "  ");
    if (from)
        write_numbered(out, "call", from->number);
    else
        write_storage(out, to->storage);
    write_numbered(out, " -> call", to->call->number);
    text_string(out, " [label=");
    write_storage(out, to->storage);
    text_string(out, style);
    text_string(out, "];\n");
}

/* A solid edge carries contents, from a call or a finished storage. A dashed one keeps a read
 * before a write. */
static void write_node(text *out, const pending_call *call, const char *asked, const char *promised)
{
    write_numbered(out, "  call", call->number);
    text_string(out, " [shape=box, label=\"");
    write_label(out, asked);
    text_string(out, "\\n");
    write_label(out, promised);
    text_string(out, "\"];\n");
    for (uint32_t i = 0; i < call->access_count; i++) {
        const storage_access *access = &call->accesses[i];

        if (access->producer || access->storage->has_buffer)
            write_edge(out, access->producer, access, "");
        for (const storage_access *read = access->earlier;
             is_write(access) && read && !is_write(read); read = read->earlier)
            write_edge(out, read->call, access, ", style=dashed");
    }
}

static bool write_calls(text *out, const tinfer_trace *trace, bool as_graph)
{
    text_string(out, as_graph ? "digraph trace {\n" : "");
    for (const pending_call *call = trace->pending; call; call = call->next) {
        const char *promised = NULL;
        char *asked = call_and_result(call, &promised);

        if (!asked)
            return false;
        (as_graph ? write_node : write_line)(out, call, asked, promised);
        free(asked);
    }
    text_string(out, as_graph ? "}\n" : "");
    return true;
}

size_t tinfer_trace_format(tinfer_trace *trace, tinfer_trace_style style, char *buffer,
                           size_t capacity)
{
    text out = text_in(buffer, capacity);
    bool written = false;
    size_t length;

    if (lock_trace(trace, NULL) == TINFER_OK) {
        written = write_calls(&out, trace, style == TINFER_TRACE_GRAPHVIZ);
        unlock_trace(trace);
    }
    length = text_finish(&out);
    return written ? length : SIZE_MAX;
}
