/* Fourier transforms. */
#include "support/expect.h"

Test(fourier, the_transformed_dims_lie_innermost)
{
    expect("_fft_c2c(c64[2,3,4], [0], 0, True)", "c64[2,3,4][1,8,2]");
    expect("_fft_c2c(c64[2,3,4][1,2,6], [0, 2], 0, True)", "c64[2,3,4][1,8,2]");
    expect("_fft_c2c(c64[2,3][1,2], [], 0, True)", "c64[2,3][1,2]");
    expect("_fft_r2c(f32[6,3,4], [2, 0], 0, True)", "c64[4,3,4][1,16,4]");
    expect("_fft_r2c(f32[6,3,4], [1], 0, False)", "c64[6,3,4][12,1,3]");
    expect("_fft_c2r(c64[4,3,5], [1, 0], 0, 7)", "f32[7,3,5][1,7,21]");
    expect("_fft_c2c(c64[2,3,4][0,0,0], [0], 0, True)", "c64[2,3,4][1,2,6]");
    expect_error("_fft_c2c(c64[0,4], [1], 0, True)", "size 0");
    expect_error("_fft_c2r(c64[4], [0], 0, 20)", "20 real points");
    expect_no_rule("_fft_r2c(f32[4], [-1], 0, True)");
    expect_no_rule("_fft_r2c(f32[4], [], 0, True)");
}

Test(fourier, input_is_trimmed_or_padded)
{
    expect("fft_fft(f32[3,8][1,3], 5)", "c64[3,5]");
    expect("fft_fft(c64[2,3,8][1,2,6], 9)", "c64[2,3,9]");
    expect("fft_fftn(c64[2,3,4,5][60,1,15,3], [6])", "c64[2,3,4,6][72,6,18,1]");
    expect("fft_ifft2(i32[2,3,8], [-1, 4])", "c64[2,3,4]");
    expect("fft_fftn(f32[2,3], None, [])", "c64[2,3]");
    expect_error("fft_fft(c64[8], -1)", "one point");
    expect_error("fft_fft(c64[8], None, -1, \"unit\")", "norm");
    expect_error("fft_fft2(c64[8])", "but got -2");
    expect_error("fft_fftn(c64[8,8], [4], [0, 1])", "2 sizes");
}

Test(fourier, real_signals_have_half_a_spectrum)
{
    expect("fft_rfft(f32[8,3], None, 0)", "c64[5,3][1,5]");
    expect("fft_rfftn(f32[2,3,8])", "c64[2,3,5]");
    expect("fft_ihfft(f32[3,8])", "c64[3,5]");
    expect("fft_ihfft2(f32[2,3,8])", "c64[2,3,5][15,1,3]");
    expect("fft_irfft(c64[3,5])", "f32[3,8]");
    expect("fft_irfft2(c64[2,3,5], [4, 7])", "f32[2,4,7]");
    expect("fft_hfft(c64[5,3][0,1], 6, 0)", "f32[6,3][1,6]");
    expect("fft_hfftn(c64[2,3,5])", "f32[2,3,8]");
    expect_error("fft_irfft(c64[3,1])", "one real point");
    expect_error("fft_rfftn(f32[])", "one dim");
}

Test(fourier, ihfftn_of_one_dim_leaves_out_alone)
{
    expect("fft_ihfftn.out(f32[8], out=c64[2])", "c64[2]@out");
    expect("fft_ihfft.out(f32[8], out=c64[2])", "c64[5]@out");
}

Test(fourier, shifts)
{
    expect("fft_fftshift(f32[3,4][1,3])", "f32[3,4]");
    expect("fft_ifftshift(f32[2,3,4,5][60,1,15,3], [2])", "f32[2,3,4,5][60,1,15,3]");
    expect_error("fft_fftshift(f32[3,4], [])", "one dim");
}

Test(fourier, short_time_spectra)
{
    expect("stft(f32[40], 8, None, None, None, False, None, True)", "c64[5,17][1,5]");
    expect("stft(f32[3,40][1,3], 8, 4, 6, f32[6], False, False, False)", "f32[3,8,9,2][16,2,48,1]");
    expect("stft(c64[3,40], 8)", "c64[3,8,17][136,1,8]");
    expect("stft.center(f32[3,40], 8, None, None, None, True, \"reflect\", False, None, True)",
           "c64[3,5,21][105,1,5]");
    expect("stft.center(f32[3,40][1,3], 8, None, 4, None, False, \"constant\", False, None, True, "
           "True)",
           "c64[3,5,19][95,1,5]");
    expect_error("stft.center(f32[4], 8, None, None, None, True, \"reflect\", False, None, True)",
                 "cannot pad");
    expect_error("stft(f32[40], 8)", "return_complex");
    expect_error("stft(c64[40], 8, None, None, None, False, True)", "onesided");
    expect_error("stft(f32[6], 8, None, None, None, False, None, True)", "n_fft");
    expect_error("stft(f32[40], 8, 0, None, None, False, None, True)", "hop_length");
    expect_error("stft(f32[40], 8, None, 9, None, False, None, True)", "win_length");
}

Test(fourier, signals_of_spectra)
{
    expect("istft(c64[5,7], 8)", "f32[12]");
    expect("istft(c64[3,8,7], 8, 4, None, None, False)", "f32[3,32]");
    expect("istft(c64[5,7], 8, None, None, None, True, False, None, 30)", "f32[30]");
    expect_error("istft(c64[4,7], 8)", "size 5");
    expect_error("istft(c64[5,1], 8)", "no point");
    expect_error("istft(c64[5,7], 8, 2, 4, None, False)", "do not cover");
    expect_error("istft(c64[5,7], 8, 5, 4)", "hop_length");
}
