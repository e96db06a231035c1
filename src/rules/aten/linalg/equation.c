#include "rules/aten/linalg/equation.h"

enum { DOTS = LETTER_COUNT };

/* The letters of one operand or of the result, numbered with the capitals first. */
typedef struct term {
    uint8_t labels[MAX_RANK + 1];
    int count;
    bool dotted;
} term;

/* Stops at a comma or at `end`. */
static tinfer_status scan_term(rule_call *call, const char **cursor, const char *end, term *scanned)
{
    scanned->count = 0;
    scanned->dotted = false;
    for (; *cursor < end && **cursor != ','; ++*cursor) {
        char next = **cursor;
        int label = next >= 'a' ? next - 'a' + LETTER_COUNT / 2 : next - 'A';

        if (next == ' ')
            continue;
        if (next == '.') {
            REQUIRE(!scanned->dotted && end - *cursor >= 3 && !memcmp(*cursor, "...", 3),
                    "expected the dots in a term of the equation to be one \"...\"");
            scanned->dotted = true;
            *cursor += 2;
            label = DOTS;
        } else {
            REQUIRE((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z'),
                    "expected the equation's subscripts to be letters");
        }
        REQUIRE(scanned->count <= MAX_RANK, "a term of the equation has too many subscripts");
        scanned->labels[scanned->count++] = (uint8_t)label;
    }
    return TINFER_OK;
}

static const char *find_arrow(const char *start, const char *end)
{
    for (; end - start >= 2; start++)
        if (start[0] == '-' && start[1] == '>')
            return start;
    return end;
}

/* Counts each letter's uses, up to 2. */
static tinfer_status survey_inputs(rule_call *call, tensor_list operands, equation *read,
                                   uint8_t *uses)
{
    const char *cursor = read->unread;
    term input;

    for (int i = 0; i < operands.count; i++) {
        int rank = tensor_at(operands, i)->rank, spare;

        REQUIRE(i == 0 || cursor++ < read->inputs_end,
                "expected the equation to have {} operands, but it has {}", operands.count, i);
        TRY(scan_term(call, &cursor, read->inputs_end, &input));
        spare = rank - (input.count - input.dotted);
        REQUIRE(spare == 0 || (input.dotted && spare > 0),
                "operand {} has rank {}, but the equation gives it {} subscripts", i, rank,
                rank - spare);
        if (spare > read->dotted_axes)
            read->dotted_axes = spare;
        for (int j = 0; j < input.count; j++)
            uses[input.labels[j]] += uses[input.labels[j]] < 2;
    }
    REQUIRE(cursor == read->inputs_end, "the equation has more than the {} operands given",
            operands.count);
    return TINFER_OK;
}

static void place_dots(equation *read)
{
    read->first_dotted_axis = read->axes;
    read->axes += read->dotted_axes;
}

static void place_letters(equation *read, const uint8_t *uses, int most_uses)
{
    for (int i = 0; i < LETTER_COUNT; i++)
        if (uses[i] && uses[i] <= most_uses && read->axis_of_letter[i] == NO_AXIS)
            read->axis_of_letter[i] = (uint8_t)read->axes++;
}

static tinfer_status place_result(rule_call *call, const char *cursor, const char *end,
                                  const uint8_t *uses, equation *read)
{
    term result;

    TRY(scan_term(call, &cursor, end, &result));
    REQUIRE(cursor == end, "expected the equation to have one result");
    for (int i = 0; i < result.count; i++) {
        uint8_t label = result.labels[i];

        if (label == DOTS) {
            place_dots(read);
            continue;
        }
        REQUIRE(uses[label], "subscript {} of the equation's result is in no operand", i);
        REQUIRE(read->axis_of_letter[label] == NO_AXIS,
                "subscript {} of the equation's result repeats an earlier one", i);
        read->axis_of_letter[label] = (uint8_t)read->axes++;
    }
    return TINFER_OK;
}

tinfer_status read_equation(rule_call *call, string_value text, tensor_list operands,
                            equation *read)
{
    const char *start = text->length ? text->as.string : "", *end = start + text->length;
    uint8_t uses[LETTER_COUNT + 1] = {0};

    *read = (equation){start, find_arrow(start, end), .first_dotted_axis = -1};
    memset(read->axis_of_letter, NO_AXIS, LETTER_COUNT);
    TRY(survey_inputs(call, operands, read, uses));
    if (read->inputs_end < end) {
        TRY(place_result(call, read->inputs_end + 2, end, uses, read));
    } else {
        place_dots(read);
        place_letters(read, uses, 1);
    }
    read->result_axes = read->axes;
    if (read->first_dotted_axis < 0)
        place_dots(read);
    place_letters(read, uses, 2);
    if (read->axes > MAX_RANK)
        return over_limit(call, "the equation's {} dims pass the limit of {}", read->axes,
                          MAX_RANK);
    return TINFER_OK;
}

tinfer_status read_term(rule_call *call, equation *read, tensor operand, dim_order axes)
{
    int dots_end = read->first_dotted_axis + read->dotted_axes, dim = 0;
    term input;

    TRY(scan_term(call, &read->unread, read->inputs_end, &input));
    read->unread += read->unread < read->inputs_end;
    for (int i = 0; i < input.count; i++) {
        if (input.labels[i] != DOTS)
            axes[dim++] = read->axis_of_letter[input.labels[i]];
        else
            for (int axis = dots_end - (operand->rank - input.count + 1); axis < dots_end; axis++)
                axes[dim++] = (uint8_t)axis;
    }
    return TINFER_OK;
}
