#include "rules/onnx/contents.h"

#include "rules/onnx/progressions.h"

void *reserve_or_note(rule_call *call, size_t bytes)
{
    void *memory = reserve(call, bytes);

    if (!memory)
        call->notes |= NOTE_NO_ROOM;
    return memory;
}

int64_t known_element_count(loose_tensor self)
{
    int64_t count = 1, nonzero = 1;

    for (int i = 0; i < self->rank; i++) {
        if (self->sizes[i] < 0 || self->sizes[i] > MAX_LIST_LENGTH)
            return -1;
        count *= self->sizes[i];
        nonzero *= self->sizes[i] ? self->sizes[i] : 1;
        if (nonzero > MAX_LIST_LENGTH)
            return -1;
    }
    return self->rank < 0 ? -1 : count;
}

tinfer_value element_at(loose_tensor self, int64_t index)
{
    tinfer_value element = has_elements(self) ? *self->contents : UNKNOWN_ELEMENT;
    bool is_real = is_floating(self->dtype);

    if (holds_integers(element) || element.tag == TINFER_LIST)
        element = list_item(element, (size_t)index);
    if (element.tag == TINFER_SYMINT && !is_number(element.as.integer))
        return element;
    if (element.tag == TINFER_INT || element.tag == TINFER_BOOL || element.tag == TINFER_SYMINT)
        return is_real ? tinfer_double((double)element.as.integer)
                       : tinfer_int(clamped_to_dim(element.as.integer));
    return is_real && (element.tag == TINFER_DOUBLE || is_pair_of_dims(element)) ? element
                                                                                 : UNKNOWN_ELEMENT;
}

tinfer_value sole_element(loose_tensor self)
{
    return known_element_count(self) == 1 ? element_at(self, 0) : UNKNOWN_ELEMENT;
}

tinfer_value broadcast_element(tensor self, tensor whole, int64_t index)
{
    int64_t place = 0, step = 1;

    for (int i = 1; has_elements(self) && i <= self->rank; i++) {
        if (size_at(self, -i) != 1)
            place += index % size_at(whole, -i) * step;
        index /= size_at(whole, -i);
        step *= size_at(self, -i);
    }
    return element_at(self, place);
}

tinfer_dim integer_of(rule_call *call, tinfer_value element)
{
    return cast_element(call, element, TINFER_I64).as.integer;
}

int begin_contents(rule_call *call, tinfer_value **elements)
{
    tinfer_tensor *output = &last_output(call)->tensor;
    int64_t count = known_element_count(output);
    tinfer_value *list = count < 1 || count > MAX_CONTENTS
                             ? NULL
                             : reserve_or_note(call, (size_t)(count + 1) * sizeof *list);

    *elements = list ? list + 1 : NULL;
    if (!list)
        return 0;
    *list = tinfer_list(*elements, (size_t)count);
    output->contents = list;
    return (int)count;
}

void copy_contents(rule_call *call, loose_tensor source)
{
    tinfer_value *elements;

    set_progression(call, progression_of(source));
    if (!has_elements(source) ||
        known_element_count(source) != known_element_count(&last_output(call)->tensor))
        return;
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] = element_at(source, i);
}

void copy_strided_contents(rule_call *call, tensor source, int64_t first, const int64_t *steps)
{
    tensor output = &last_output(call)->tensor;
    tinfer_value *elements;

    for (int i = 0, count = begin_contents(call, &elements); i < count; i++) {
        int64_t place = first, rest = i;

        for (int dim = output->rank - 1; dim >= 0; dim--) {
            place += rest % output->sizes[dim] * steps[dim];
            rest /= output->sizes[dim];
        }
        elements[i] = element_at(source, place);
    }
}

void element_steps(tensor self, int64_t *steps)
{
    int64_t step = 1;

    for (int i = self->rank - 1; i >= 0; i--) {
        steps[i] = step;
        step *= self->sizes[i];
    }
}
