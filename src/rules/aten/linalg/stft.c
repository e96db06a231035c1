/* Short-time Fourier transforms. */
#include "rules/aten/linalg/fourier.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"

typedef struct framing {
    int64_t hop, window_length;
} framing;

static tinfer_status choose_framing(rule_call *call, int64_t points, optional_int hop,
                                    optional_int window_length, optional_tensor window,
                                    framing *chosen)
{
    chosen->hop = hop.given ? hop.value : points / 4;
    chosen->window_length = window_length.given ? window_length.value : points;
    REQUIRE(chosen->hop > 0, "expected a positive hop_length, but got {}", chosen->hop);
    REQUIRE(chosen->window_length > 0 && chosen->window_length <= points,
            "expected win_length in [1, {}], but got {}", points, chosen->window_length);
    return window ? require_sizes(call, window, DIMS(chosen->window_length)) : TINFER_OK;
}

static bool flag_or(any_value flag, bool otherwise)
{
    return is_none(flag) ? otherwise : as_bool(flag);
}

static tinfer_status output_padded(rule_call *call, tensor signals, tinfer_dim margin,
                                   string_value mode)
{
    bool reflect = string_is(mode, "reflect"), circular = string_is(mode, "circular");
    bool constant = string_is(mode, "constant");
    tinfer_dim length = signals->sizes[1];

    REQUIRE(reflect || circular || constant || string_is(mode, "replicate"),
            "expected pad_mode to be constant, reflect, replicate or circular");
    REQUIRE(constant || must_be_filled(call, length), "cannot pad an empty signal with itself");
    REQUIRE(!(reflect || circular) || must_be_at_most(call, margin + reflect, length),
            "cannot pad a signal of {} points with {} of its own", length, margin);
    if (margin == 0 && constant)
        return output_like(call, signals, NO_FORMAT);
    return output_contiguous(call, DIMS(signals->sizes[0], dim_add(call, length, 2 * margin)));
}

static tinfer_status output_as_pairs(rule_call *call, tensor self)
{
    draft pairs;

    TRY(begin_draft(call, self->rank + 1, &pairs));
    for (int i = 0; i < pairs.rank; i++) {
        pairs.sizes[i] = i < self->rank ? self->sizes[i] : 2;
        pairs.strides[i] = i < self->rank ? dim_mul(call, self->strides[i], 2) : 1;
    }
    return finish_strided(call, pairs);
}

COLD_RULE stft(rule_call *call, tensor self, int64_t points, optional_int hop,
               optional_int window_length, optional_tensor window, any_value onesided,
               any_value return_complex, any_value align_to_window, bool center,
               string_value pad_mode)
{
    bool complex_input = is_complex(self->dtype) || (window && is_complex(window->dtype));
    bool halved = flag_or(onesided, !complex_input);
    framing frame;

    REQUIRE(complex_input || !is_none(return_complex), "expected return_complex for real input");
    REQUIRE(!(complex_input && halved), "complex input cannot give a onesided result");
    REQUIRE(!center || is_none(align_to_window), "align_to_window needs center to be False");
    TRY(require_rank_between(call, self, 1, 2));
    TRY(choose_framing(call, points, hop, window_length, window, &frame));
    LET(rows, self->rank == 1 ? unsqueezed(call, self, 0) : output_same(call, self));
    LET(signals,
        center ? output_padded(call, rows, points / 2, pad_mode) : output_same(call, rows));
    REQUIRE(must_be_at_most(call, points, signals->sizes[1]),
            "expected n_fft in [1, {}], but got {}", signals->sizes[1], points);
    if (as_bool(align_to_window)) {
        if ((points - frame.window_length) % 2)
            return decline(call,
                           "whether the last frame lies within the padded signal is not known");
        TRY(output_padded(call, rows, (points - frame.window_length) / 2, pad_mode));
        TRY(take_output(call, &signals));
    }
    LET(frames, unfolded(call, signals, 1, points, frame.hop));
    if (window || frame.window_length < points) {
        LET(weights, output_contiguous(call, DIMS(points)));
        TRY(binary_uncast(call, frames, weights));
        TRY(take_output(call, &frames));
    }
    LET(spectra, fft_r2c(call, frames, DIMS(2), halved));
    LET(columns, transposed(call, spectra, 1, 2));
    LET(result, self->rank == 1 ? squeezed(call, columns, DIMS(0)) : output_same(call, columns));
    return flag_or(return_complex, true) ? output_same(call, result)
                                         : output_as_pairs(call, result);
}

/* The windows must overlap in all that is kept, or the kernel would divide by zero. */
static bool must_cover(rule_call *call, int64_t points, framing frame, tinfer_dim whole,
                       int64_t start, tinfer_dim end)
{
    int64_t before = (points - frame.window_length) / 2;

    return start >= before &&
           must_be_at_most(call, end, dim_sub(call, whole, points - frame.window_length - before));
}

COLD_RULE istft(rule_call *call, tensor self, int64_t points, optional_int hop,
                optional_int window_length, optional_tensor window, bool center, any_value onesided,
                optional_int length, bool return_complex)
{
    tinfer_dim whole, start = center ? points / 2 : 0, end, kept_end;
    framing frame;
    bool halved;

    TRY(require_dim(call, self, -2));
    TRY(require_rank_between(call, self, 2, 3));
    TRY(require_filled_dims(call, self, EVERY_DIM));
    TRY(choose_framing(call, points, hop, window_length, window, &frame));
    halved = !is_none(onesided) ? as_bool(onesided)
             : return_complex   ? !usually_equal(call, size_at(self, -2), points)
                                : !dim_equal(call, size_at(self, -2), points);
    TRY(require_size(call, self, -2, halved ? half_spectrum(call, points) : points));
    REQUIRE(frame.hop <= frame.window_length, "expected hop_length in [1, {}], but got {}",
            frame.window_length, frame.hop);
    REQUIRE(!(return_complex && halved), "onesided input cannot give a complex result");
    whole = dim_add(call, points, dim_mul(call, frame.hop, dim_sub(call, size_at(self, -1), 1)));
    end = length.given ? dim_add(call, start, length.value) : center ? -start : whole;
    kept_end = slice_bound(call, end, whole);
    REQUIRE(must_be_less(call, start, kept_end), "no point of the signal is left");
    REQUIRE(must_cover(call, points, frame, whole, start, kept_end),
            "the windows do not cover the whole signal");
    return output_batch(call, sizes_between(self, 0, self->rank - 2),
                        DIMS(dim_sub(call, dim_max(call, end, kept_end), start)));
}
