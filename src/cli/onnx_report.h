/* What `tinfer onnx` prints of an inferred model. */
#ifndef TINFER_CLI_ONNX_REPORT_H
#define TINFER_CLI_ONNX_REPORT_H

#include <tinfer/onnx.h>

#include "cli/cli.h"

typedef struct onnx_report {
    tinfer_onnx_model *model;
    tinfer_context *context;
    tinfer_onnx_summary summary;
    text_buffer text;
} onnx_report;

/* These are good until the next of them. A type is spelled without any contents. */
const char *spell_onnx_value(onnx_report *report, tinfer_value value);
const char *spell_onnx_type(onnx_report *report, tinfer_value type);

/* The context's assumptions, then the model's premises; null past the last. */
const char *spell_onnx_assumption(onnx_report *report, size_t index);

void print_onnx_lines(onnx_report *report, bool with_assumptions);
void print_onnx_json(onnx_report *report);

/* The notes and the summary, on standard error. */
void print_onnx_remarks(onnx_report *report);

#endif
