#include "cli/onnx_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_FAULTS = 5 };

const char *spell_onnx_value(onnx_report *report, tinfer_value value)
{
    FORMAT_INTO(&report->text, tinfer_value_format, report->context, value);
    return report->text.bytes;
}

const char *spell_onnx_type(onnx_report *report, tinfer_value type)
{
    FORMAT_INTO(&report->text, tinfer_onnx_type_format, report->context, type);
    return report->text.bytes;
}

const char *spell_onnx_assumption(onnx_report *report, size_t index)
{
    size_t count = tinfer_assumption_count(report->context);

    if (index >= count)
        return tinfer_onnx_premise_get(report->model, index - count);
    FORMAT_INTO(&report->text, tinfer_assumption_format, report->context,
                tinfer_assumption_get(report->context, index));
    return report->text.bytes;
}

/* One that would break the line, or pass for a quoted one, is quoted. */
static void print_name(onnx_report *report, tinfer_value name)
{
    bool is_plain = *name.as.string != '"';

    for (uint32_t i = 0; i < name.length; i++)
        is_plain &= (unsigned char)name.as.string[i] >= ' ';
    if (is_plain)
        fwrite(name.as.string, 1, name.length, stdout);
    else
        fputs(spell_onnx_value(report, name), stdout);
}

void print_onnx_lines(onnx_report *report, bool with_assumptions)
{
    for (size_t i = 0; i < tinfer_onnx_value_count(report->model); i++) {
        tinfer_onnx_value value = tinfer_onnx_value_get(report->model, i);

        print_name(report, value.name);
        printf("\t%s\n", spell_onnx_type(report, value.type));
    }
    for (size_t i = 0; with_assumptions; i++) {
        const char *assumption = spell_onnx_assumption(report, i);

        if (!assumption)
            break;
        printf("# assuming %s\n", assumption);
    }
}

static void print_fault(onnx_report *report, const tinfer_onnx_fault *fault)
{
    tinfer_value value = tinfer_onnx_value_get(report->model, fault->value).name;

    fprintf(stderr, "tinfer:   %zu hidden by the ", fault->hidden_count);
    if (fault->op_type.length)
        fprintf(stderr, "%s node ", spell_onnx_value(report, fault->op_type));
    if (!fault->node.length)
        fputs(fault->op_type.length ? "that gives " : "input ", stderr);
    fprintf(stderr, "%s\n", spell_onnx_value(report, fault->node.length ? fault->node : value));
}

void print_onnx_remarks(onnx_report *report)
{
    const tinfer_onnx_summary *summary = &report->summary;

    fflush(stdout);
    for (size_t i = 0; i < tinfer_onnx_note_count(report->model); i++) {
        tinfer_onnx_note note = tinfer_onnx_note_get(report->model, i);

        complain("%s: %s", note.status == TINFER_INVALID ? "error" : "warning", note.text);
    }
    complain("%zu of %zu values are known", summary->known_count,
             tinfer_onnx_value_count(report->model));
    for (size_t i = 0; i < summary->fault_count && i < SHOWN_FAULTS; i++)
        print_fault(report, &summary->faults[i]);
    if (summary->fault_count > SHOWN_FAULTS)
        complain("  the rest by %zu more, which --json lists", summary->fault_count - SHOWN_FAULTS);
}
