/* The reader, the walk and the writer of ONNX models. */
#include "fuzz/checks.h"

#include <stdlib.h>
#include <string.h>
#include <tinfer/onnx.h>

static void check_findings(const tinfer_context *context, const tinfer_onnx_model *model)
{
    for (size_t i = 0; i < tinfer_onnx_value_count(model); i++) {
        tinfer_onnx_value value = tinfer_onnx_value_get(model, i);

        CHECK(value.name.tag == TINFER_STRING && value.type.tag != TINFER_NONE);
        CHECK(tinfer_value_format(context, value.type, NULL, 0) > 0);
    }
    for (size_t i = 0; i < tinfer_onnx_note_count(model); i++) {
        tinfer_onnx_note note = tinfer_onnx_note_get(model, i);

        CHECK(note.status == TINFER_INVALID || note.status == TINFER_NO_RULE);
        CHECK(*note.text && !strchr(note.text, '\n'));
    }
}

static void check_summary(tinfer_onnx_model *model)
{
    tinfer_onnx_summary summary;
    size_t counted;

    CHECK(tinfer_onnx_summarize(model, &summary, NULL) == TINFER_OK);
    counted = summary.known_count;
    for (size_t i = 0; i < summary.fault_count; i++)
        counted += summary.faults[i].hidden_count;
    CHECK(counted == tinfer_onnx_value_count(model));
}

static void check_reads_back(tinfer_onnx_model *model)
{
    tinfer_context *context = new_context();
    tinfer_onnx_model *again = NULL;
    size_t size = 0;

    if (tinfer_onnx_model_write(model, NULL, 0, &size, NULL) == TINFER_BUFFER_TOO_SMALL) {
        void *bytes = malloc(size);

        CHECK(tinfer_onnx_model_write(model, bytes, size, &size, NULL) == TINFER_OK);
        if (tinfer_onnx_infer(context, bytes, size, NULL, 0, &again, NULL) == TINFER_OK)
            CHECK(tinfer_onnx_value_count(again) == tinfer_onnx_value_count(model));
        free(bytes);
    }
    tinfer_onnx_model_free(again);
    tinfer_context_free(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tinfer_context *context = new_context();
    tinfer_onnx_model *model = NULL;
    tinfer_error error;

    if (tinfer_onnx_infer(context, data, size, NULL, 0, &model, &error) == TINFER_OK) {
        check_findings(context, model);
        check_summary(model);
        check_reads_back(model);
    } else {
        CHECK(!model);
        check_error(context, &error);
    }
    tinfer_onnx_model_free(model);
    tinfer_context_free(context);
    return 0;
}
