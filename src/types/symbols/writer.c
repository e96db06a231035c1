/* Writing a dim. The order of terms and factors goes by name, not by which was interned first. */
#include "types/dim_text.h"

#include "types/string_text.h"
#include "types/symbols/table.h"
#include "types/value.h"

static int compare_numbers(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

/* By their first names, with numbers last; then in the order of interning. */
static int compare_dims(const symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    const expression *one = expression_of(symbols, left), *other = expression_of(symbols, right);
    int order = one && other ? strcmp(one->first_name, other->first_name) : 0;

    return order ? order : compare_numbers(left, right);
}

static void sort_factors(const symbol_table *symbols, term *sorted)
{
    for (int i = 1; i < MAX_FACTORS && sorted->factors[i]; i++) {
        atom moving = sorted->factors[i], *place = &sorted->factors[i];

        for (; place > sorted->factors &&
               compare_dims(symbols, atom_dim(place[-1]), atom_dim(moving)) > 0;
             place--)
            *place = place[-1];
        *place = moving;
    }
}

/* Positive terms come first, and the constant last of its sign. The factors are sorted. */
static int compare_terms(const symbol_table *symbols, const term *left, const term *right)
{
    int order = compare_numbers(left->coefficient < 0, right->coefficient < 0);

    order = order ? order : compare_numbers(term_degree(right), term_degree(left));
    for (int i = 0; !order && i < MAX_FACTORS && left->factors[i]; i++)
        order = compare_dims(symbols, atom_dim(left->factors[i]), atom_dim(right->factors[i]));
    return order ? order : compare_numbers(left->coefficient, right->coefficient);
}

/* Afterwards the polynomial is good only for writing. */
static void sort_terms(const symbol_table *symbols, polynomial *sum)
{
    int64_t constant = polynomial_take_constant(sum);

    for (int i = 0; i < sum->count; i++) {
        term moving = sum->terms[i], *place = &sum->terms[i];

        sort_factors(symbols, &moving);
        for (; place > sum->terms && compare_terms(symbols, place - 1, &moving) > 0; place--)
            *place = place[-1];
        *place = moving;
    }
    if (!constant)
        return;
    /* a-b+1, but 7-b. */
    int place = constant > 0 && sum->count && sum->terms->coefficient < 0 ? 0 : sum->count;
    memmove(&sum->terms[place + 1], &sum->terms[place],
            (size_t)(sum->count++ - place) * sizeof(term));
    sum->terms[place] = (term){.coefficient = constant};
}

static void write_name(text *out, const char *name)
{
    size_t length = 0;

    while (is_name_part(name[length]))
        length++;
    if (name[length] || !is_name_start(*name))
        write_string(out, name, strlen(name));
    else
        text_bytes(out, name, length);
}

static void write_bracketed(text *out, const symbol_table *symbols, tinfer_dim dim, bool bracketed)
{
    text_string(out, bracketed ? "(" : "");
    write_dim(out, symbols, dim);
    text_string(out, bracketed ? ")" : "");
}

/* Whether it is written with an operator outside of all brackets. */
static bool is_compound(const symbol_table *symbols, tinfer_dim dim)
{
    return is_of_kind(symbols, dim, SUM) || is_of_kind(symbols, dim, QUOTIENT) ||
           is_of_kind(symbols, dim, BROADCAST);
}

static void write_division(text *out, const symbol_table *symbols, const expression *quotient,
                           const char *sign)
{
    for (int i = 0; i < 2; i++) {
        text_string(out, i ? sign : "");
        write_bracketed(out, symbols, quotient->body[i], is_compound(symbols, quotient->body[i]));
    }
}

/* Writes the sign and the number before a product. Tells whether a division that comes next must be
 * bracketed, as in 2*(h//3) and -(h//3). */
static bool write_coefficient(text *out, int64_t coefficient, bool is_first, bool is_constant)
{
    int64_t magnitude = coefficient < 0 ? -coefficient : coefficient;

    text_string(out, coefficient < 0 ? "-" : is_first ? "" : "+");
    if (magnitude != 1 || is_constant) {
        text_integer(out, magnitude);
        text_string(out, is_constant ? "" : "*");
    }
    return magnitude != 1 || (is_first && coefficient < 0);
}

static void write_term(text *out, const symbol_table *symbols, const term *written, bool is_first)
{
    bool crowded =
        write_coefficient(out, written->coefficient, is_first, is_constant_term(written)) ||
        written->factors[1];

    for (int i = 0; i < MAX_FACTORS && written->factors[i]; i++) {
        text_string(out, i ? "*" : "");
        write_bracketed(out, symbols, atom_dim(written->factors[i]),
                        crowded && atom_expression(symbols, written->factors[i])->kind == QUOTIENT);
    }
}

/* Where the sum holds a multiple of a - b*(a//b), which is a%b, takes that out and gives it. */
static int64_t take_remainder(const symbol_table *symbols, polynomial *sum, int index)
{
    atom number = sum->terms[index].factors[0];
    const expression *quotient = number ? atom_expression(symbols, number) : NULL;
    polynomial remainder, divisor, rest;
    term multiple;

    if (!quotient || quotient->kind != QUOTIENT)
        return 0;
    expand_dim(symbols, quotient->body[0], &remainder);
    expand_dim(symbols, quotient->body[1], &divisor);
    polynomial_set(&rest, &(term){-1, {number}}, 1);
    polynomial_add_product(&remainder, &divisor, &rest);
    if (remainder.broken || !term_divide(&sum->terms[index], remainder.terms, &multiple) ||
        !is_constant_term(&multiple))
        return 0;
    polynomial_set(&rest, sum->terms, sum->count);
    polynomial_add_scaled(&rest, &remainder, -multiple.coefficient);
    if (rest.broken || rest.count >= sum->count)
        return 0;
    polynomial_set(sum, rest.terms, rest.count);
    return multiple.coefficient;
}

static void write_sum(text *out, const symbol_table *symbols, tinfer_dim dim, int64_t added)
{
    term remainders[MAX_TERMS];
    int remainder_count = 0;
    polynomial sum;

    expand_dim(symbols, dim, &sum);
    polynomial_add_number(&sum, added);
    for (int i = 0; i < sum.count; i++) {
        term *found = &remainders[remainder_count];

        found->factors[0] = sum.terms[i].factors[0];
        found->coefficient = take_remainder(symbols, &sum, i);
        if (found->coefficient) {
            remainder_count++;
            i = -1;
        }
    }
    sort_terms(symbols, &sum);
    for (int i = 0; i < sum.count; i++)
        write_term(out, symbols, &sum.terms[i], i == 0);
    for (int i = 0; i < remainder_count; i++) {
        bool crowded = write_coefficient(out, remainders[i].coefficient, !i && !sum.count, false);

        text_string(out, crowded ? "(" : "");
        write_division(out, symbols, atom_expression(symbols, remainders[i].factors[0]), "%");
        text_string(out, crowded ? ")" : "");
    }
}

static void write_extreme(text *out, const symbol_table *symbols, const expression *extreme)
{
    bool swapped = compare_dims(symbols, extreme->body[0], extreme->body[1]) > 0;

    text_string(out, extreme->kind == MINIMUM ? "min(" : "max(");
    write_dim(out, symbols, extreme->body[swapped]);
    text_string(out, ",");
    write_dim(out, symbols, extreme->body[!swapped]);
    text_string(out, ")");
}

static void write_sorted(text *out, const symbol_table *symbols, tinfer_dim *dims, int count)
{
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            tinfer_dim first = dims[i];

            if (compare_dims(symbols, first, dims[j]) > 0) {
                dims[i] = dims[j];
                dims[j] = first;
            }
        }
        text_string(out, i ? "," : "");
        write_dim(out, symbols, dims[i]);
    }
}

/* max(a,b)*min(a,b,1), where the minimum leaves out the start of the chain, which is not 0. */
static void write_broadcast(text *out, const symbol_table *symbols, tinfer_dim chain)
{
    tinfer_dim all[MAX_NESTING + 1], doubtful[MAX_NESTING];
    int count = 0;

    for (; is_of_kind(symbols, chain, BROADCAST); count++) {
        all[count] = doubtful[count] = expression_of(symbols, chain)->body[1];
        chain = expression_of(symbols, chain)->body[0];
    }
    all[count] = chain;
    text_string(out, "max(");
    write_sorted(out, symbols, all, count + (chain != 1));
    text_string(out, ")*min(");
    write_sorted(out, symbols, doubtful, count);
    text_string(out, ",1)");
}

/* max(a,b*(1-a)) */
static void write_nonzero(text *out, const symbol_table *symbols, const expression *choice)
{
    text_string(out, "max(");
    write_dim(out, symbols, choice->body[0]);
    text_string(out, ",");
    write_bracketed(out, symbols, choice->body[1], is_compound(symbols, choice->body[1]));
    text_string(out, "*(1-");
    write_bracketed(out, symbols, choice->body[0], is_compound(symbols, choice->body[0]));
    text_string(out, "))");
}

/* max(a//4,min((a+3)//4,0)) */
static void write_truncated(text *out, const symbol_table *symbols, const expression *quotient)
{
    text_string(out, "max(");
    write_division(out, symbols, quotient, "//");
    text_string(out, ",min((");
    write_sum(out, symbols, quotient->body[0], quotient->body[1] - 1);
    text_string(out, ")//");
    text_integer(out, quotient->body[1]);
    text_string(out, ",0))");
}

void write_dim(text *out, const symbol_table *symbols, tinfer_dim dim)
{
    const expression *found = expression_of(symbols, dim);

    if (is_number(dim))
        text_integer(out, dim);
    else if (!found)
        text_string(out, "?");
    else if (found->kind == SYMBOL)
        write_name(out, name_of(found));
    else if (found->kind == SUM)
        write_sum(out, symbols, dim, 0);
    else if (found->kind == QUOTIENT)
        write_division(out, symbols, found, "//");
    else if (found->kind == BROADCAST)
        write_broadcast(out, symbols, dim);
    else if (found->kind == NONZERO)
        write_nonzero(out, symbols, found);
    else if (found->kind == TRUNCATED)
        write_truncated(out, symbols, found);
    else
        write_extreme(out, symbols, found);
}

static bool has_contiguous_symbolic_strides(const symbol_table *symbols,
                                            const tinfer_tensor *tensor)
{
    polynomial step, factor, product;

    polynomial_set_number(&step, 1);
    for (int32_t i = tensor->rank - 1; i >= 0; i--) {
        expand_dim(symbols, tensor->strides[i], &factor);
        polynomial_add_scaled(&factor, &step, -1);
        if (factor.broken || factor.count)
            return false;
        expand_dim(symbols, tensor->sizes[i] ? tensor->sizes[i] : 1, &factor);
        polynomial_set_number(&product, 0);
        polynomial_add_product(&product, &step, &factor);
        step = product;
    }
    return true;
}

bool strides_go_unwritten(const symbol_table *symbols, const tinfer_tensor *tensor)
{
    return has_default_strides(tensor) ||
           (symbols && has_contiguous_symbolic_strides(symbols, tensor));
}
