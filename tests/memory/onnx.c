#include "memory/allocations.h"

#include <glob.h>
#include <stdio.h>
#include <tinfer/onnx.h>

static char model_bytes[1 << 14];
static size_t model_size;

static tinfer_status infer_and_write(void)
{
    tinfer_context *context = NULL;
    tinfer_onnx_model *model = NULL;
    static char written[4 * sizeof model_bytes];
    tinfer_onnx_summary summary;
    size_t size = 0;
    tinfer_status status = tinfer_context_create("cpu", &context, NULL);

    if (status == TINFER_OK)
        status = tinfer_onnx_infer(context, model_bytes, model_size, NULL, 0, &model, NULL);
    if (status == TINFER_OK)
        status = tinfer_onnx_summarize(model, &summary, NULL);
    if (status == TINFER_OK)
        status = tinfer_onnx_model_write(model, written, sizeof written, &size, NULL);
    tinfer_onnx_model_free(model);
    tinfer_context_free(context);
    return status;
}

Test(memory, onnx_models)
{
    glob_t paths;

    cr_assert_eq(glob(TESTS_FOLDER "/fuzz/seeds/onnx/*.onnx", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "rb");

        cr_assert(file);
        model_size = fread(model_bytes, 1, sizeof model_bytes, file);
        fclose(file);
        fail_each_allocation(infer_and_write);
    }
    globfree(&paths);
}
