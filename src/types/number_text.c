#include "types/number_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* No double needs more digits than these to be rounded rightly. */
enum { MAX_DIGITS = 780, MAX_EXPONENT = 100000000, EXPONENT_BYTES = 24 };

/* A whole number times a power of ten. With no decimal point, strtod reads it in any locale. */
typedef struct decimal {
    char digits[MAX_DIGITS + 1 + EXPONENT_BYTES];
    int count;
    int64_t exponent;
} decimal;

static double decimal_value(decimal *number)
{
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

    /* Both operands are then exact, so the one division rounds as strtod would. */
    if (number->count <= DBL_DIG && number->exponent <= 0 && number->exponent >= -DBL_DIG) {
        int64_t whole = 0;
        for (int i = 0; i < number->count; i++)
            whole = whole * 10 + (number->digits[i] - '0');
        return (double)whole / powers[-number->exponent];
    }

    text tail = text_in(number->digits + number->count, EXPONENT_BYTES);
    text_string(&tail, "e");
    text_integer(&tail, number->exponent);
    text_finish(&tail);
    return strtod(number->digits, NULL);
}

static void read_digits(scanner *in, decimal *number, bool fraction)
{
    for (; is_digit(scanner_ahead(in, 0)); in->at++) {
        number->exponent -= fraction;
        if (number->count > MAX_DIGITS) {
            number->exponent++;
            if (*in->at != '0')
                number->digits[MAX_DIGITS] = '1';
        } else if (number->count || *in->at != '0') {
            number->digits[number->count++] = *in->at;
        }
    }
}

static int64_t read_exponent(scanner *in)
{
    char sign = scanner_ahead(in, 1);
    size_t skipped = sign == '+' || sign == '-' ? 2 : 1;
    int64_t exponent = 0;

    if (to_lower(scanner_ahead(in, 0)) != 'e' || !is_digit(scanner_ahead(in, skipped)))
        return 0;
    for (in->at += skipped; is_digit(scanner_ahead(in, 0)); in->at++)
        if (exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (*in->at - '0');
    return sign == '-' ? -exponent : exponent;
}

/* Takes inf, infinity or nan, but not a `j` after them. */
static bool accept_special(scanner *in, double *magnitude)
{
    word name = scan_name(in);

    if (name.length && to_lower(name.bytes[name.length - 1]) == 'j')
        name.length--;

    bool infinite = word_is(name, "inf") || word_is(name, "infinity");
    bool found = infinite || word_is(name, "nan");
    *magnitude = infinite ? INFINITY : NAN;
    in->at = name.bytes + (found ? name.length : 0);
    return found;
}

static bool accept_sign(scanner *in)
{
    return !scanner_accept(in, '+') && scanner_accept(in, '-');
}

bool at_number(scanner *in)
{
    const char *start = in->at;
    double unused = 0;

    accept_sign(in);
    char first = scanner_peek(in);
    bool found =
        is_digit(first) || (first == '.' && is_digit(scanner_ahead(in, 1))) ||
        ((to_lower(first) == 'i' || to_lower(first) == 'n') && accept_special(in, &unused));
    in->at = start;
    return found;
}

/* Reads the number that at_number has seen. */
static double read_real(scanner *in)
{
    bool negative = accept_sign(in);
    double magnitude = 0;

    if (!accept_special(in, &magnitude)) {
        decimal number;
        number.count = 0;
        number.exponent = 0;
        read_digits(in, &number, false);
        if (scanner_ahead(in, 0) == '.') {
            in->at++;
            read_digits(in, &number, true);
        }
        number.exponent += read_exponent(in);
        magnitude = decimal_value(&number);
    }
    return negative ? -magnitude : magnitude;
}

static bool accept_imaginary_unit(scanner *in)
{
    bool found = to_lower(scanner_ahead(in, 0)) == 'j';

    in->at += found;
    return found;
}

static bool make_complex(scanner *in, tinfer_complex parts, tinfer_value *number)
{
    tinfer_complex *kept = scanner_allocate(in, sizeof *kept);

    if (!kept)
        return false;
    *kept = parts;
    *number = tinfer_complex_value(kept);
    return true;
}

static bool accept_imaginary_part(scanner *in, double *imaginary)
{
    const char *start = in->at;
    char sign = scanner_peek(in);

    if ((sign == '+' || sign == '-') && at_number(in)) {
        *imaginary = read_real(in);
        if (accept_imaginary_unit(in))
            return true;
    }
    in->at = start;
    return false;
}

static bool at_integer(scanner *in)
{
    size_t digits = 0;

    scanner_peek(in);
    while (is_digit(scanner_ahead(in, digits)))
        digits++;

    char next = to_lower(scanner_ahead(in, digits));
    return digits && next != '.' && next != 'e' && next != 'j';
}

bool read_number(scanner *in, tinfer_value *number)
{
    const char *start = in->at;
    bool negative = accept_sign(in);
    double real = 0, imaginary = 0;

    if (at_integer(in)) {
        *number = tinfer_int(0);
        if (!scan_integer(in, negative, &number->as.integer))
            return false;
        real = (double)number->as.integer;
    } else {
        in->at = start;
        real = read_real(in);
        *number = tinfer_double(real);
        if (accept_imaginary_unit(in))
            return make_complex(in, (tinfer_complex){0, real}, number);
    }
    return !accept_imaginary_part(in, &imaginary) ||
           make_complex(in, (tinfer_complex){real, imaginary}, number);
}

static void round_to_digits(double magnitude, int count, decimal *number)
{
    char printed[48];
    const char *at = printed;

    (void)snprintf(printed, sizeof printed, "%.*e", count - 1, magnitude);
    for (number->count = 0; *at != 'e'; at++)
        if (is_digit(*at))
            number->digits[number->count++] = *at;
    number->exponent = strtol(at + 1, NULL, 10) - (count - 1);
}

static void find_shortest(double magnitude, decimal *number)
{
    for (int count = magnitude < DBL_MIN ? 1 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        round_to_digits(magnitude, count, number);
        if (decimal_value(number) == magnitude)
            break;
        /* Above a power of two the doubles lie further apart, so the next decimal up may serve. */
        if (number->digits[count - 1]++ != '9' && decimal_value(number) == magnitude)
            break;
    }
    for (; number->count > 1 && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
}

static void write_scientific(text *out, const decimal *number, int64_t exponent)
{
    text_bytes(out, number->digits, 1);
    text_string(out, number->count > 1 ? "." : "");
    text_bytes(out, number->digits + 1, (size_t)number->count - 1);
    text_string(out, exponent < 0 ? "e-" : "e+");
    text_string(out, llabs(exponent) < 10 ? "0" : "");
    text_integer(out, llabs(exponent));
}

void write_double(text *out, double number)
{
    decimal shortest = {.count = 0};

    if (isnan(number)) {
        text_string(out, "nan");
        return;
    }
    text_string(out, signbit(number) ? "-" : "");
    if (isinf(number)) {
        text_string(out, "inf");
        return;
    }
    find_shortest(fabs(number), &shortest);

    int64_t point = shortest.count + shortest.exponent;
    if (point < -3 || point > 16) {
        write_scientific(out, &shortest, point - 1);
        return;
    }
    for (int64_t i = point > 0 ? 0 : point - 1; i < shortest.count || i <= point; i++) {
        text_string(out, i == point ? "." : "");
        text_bytes(out, i >= 0 && i < shortest.count ? shortest.digits + i : "0", 1);
    }
}

void write_complex(text *out, tinfer_complex number)
{
    write_double(out, number.real);
    text_string(out, signbit(number.imag) && !isnan(number.imag) ? "" : "+");
    write_double(out, number.imag);
    text_string(out, "j");
}
