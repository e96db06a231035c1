/* An inferred model as one JSON object. The notation quotes a name as JSON does, whatever its
 * bytes.
 */
#include <stdio.h>
#include <stdlib.h>

#include <cJSON.h>

#include "cli/onnx_report.h"

static void *allocate(size_t bytes)
{
    return resize(NULL, bytes);
}

static void add_name(onnx_report *report, cJSON *json, const char *key, tinfer_value name)
{
    cJSON_AddRawToObject(json, key, spell_onnx_value(report, name));
}

static cJSON *new_item(cJSON *array)
{
    cJSON *item = cJSON_CreateObject();

    cJSON_AddItemToArray(array, item);
    return item;
}

/* A number is given as text, since cJSON's own numbers are doubles. */
static cJSON *size_json(onnx_report *report, tinfer_dim size)
{
    if (size == TINFER_DIM_UNKNOWN)
        return cJSON_CreateNull();

    const char *spelling = spell_onnx_value(report, tinfer_symint(size));
    return size < TINFER_DIM_MIN ? cJSON_CreateString(spelling) : cJSON_CreateRaw(spelling);
}

static void add_tensor(onnx_report *report, cJSON *json, const tinfer_tensor *tensor)
{
    cJSON *sizes = tensor->rank < 0 ? cJSON_CreateNull() : cJSON_CreateArray();

    cJSON_AddItemToObject(
        json, "dtype",
        tensor->dtype ? cJSON_CreateString(tinfer_dtype_name(tensor->dtype, TINFER_NAME_NOTATION))
                      : cJSON_CreateNull());
    for (int32_t i = 0; i < tensor->rank; i++)
        cJSON_AddItemToArray(sizes, size_json(report, tensor->sizes[i]));
    cJSON_AddItemToObject(json, "sizes", sizes);
}

static void add_values(onnx_report *report, cJSON *values)
{
    for (size_t i = 0; i < tinfer_onnx_value_count(report->model); i++) {
        tinfer_onnx_value value = tinfer_onnx_value_get(report->model, i);
        cJSON *json = new_item(values);

        add_name(report, json, "name", value.name);
        cJSON_AddStringToObject(json, "type", spell_onnx_type(report, value.type));
        if (value.type.tag == TINFER_TENSOR)
            add_tensor(report, json, value.type.as.tensor);
        cJSON_AddBoolToObject(json, "known", report->summary.known[i]);
    }
}

static void add_notes(const onnx_report *report, cJSON *notes)
{
    for (size_t i = 0; i < tinfer_onnx_note_count(report->model); i++) {
        tinfer_onnx_note note = tinfer_onnx_note_get(report->model, i);
        cJSON *json = new_item(notes);

        cJSON_AddStringToObject(json, "level", note.status == TINFER_INVALID ? "error" : "warning");
        cJSON_AddStringToObject(json, "text", note.text);
    }
}

static void add_summary(onnx_report *report, cJSON *summary)
{
    cJSON *faults;

    cJSON_AddNumberToObject(summary, "values", (double)tinfer_onnx_value_count(report->model));
    cJSON_AddNumberToObject(summary, "known", (double)report->summary.known_count);
    faults = cJSON_AddArrayToObject(summary, "faults");
    for (size_t i = 0; i < report->summary.fault_count; i++) {
        const tinfer_onnx_fault *fault = &report->summary.faults[i];
        cJSON *json = new_item(faults);

        add_name(report, json, "node", fault->node);
        add_name(report, json, "op_type", fault->op_type);
        add_name(report, json, "value", tinfer_onnx_value_get(report->model, fault->value).name);
        cJSON_AddNumberToObject(json, "hides", (double)fault->hidden_count);
    }
}

void print_onnx_json(onnx_report *report)
{
    cJSON *json, *assumptions;
    const char *assumption;
    char *text;

    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
    json = cJSON_CreateObject();
    add_values(report, cJSON_AddArrayToObject(json, "values"));
    assumptions = cJSON_AddArrayToObject(json, "assumptions");
    for (size_t i = 0; (assumption = spell_onnx_assumption(report, i)); i++)
        cJSON_AddItemToArray(assumptions, cJSON_CreateString(assumption));
    add_notes(report, cJSON_AddArrayToObject(json, "notes"));
    add_summary(report, cJSON_AddObjectToObject(json, "summary"));
    text = cJSON_PrintUnformatted(json);
    puts(text);
    free(text);
    cJSON_Delete(json);
}
