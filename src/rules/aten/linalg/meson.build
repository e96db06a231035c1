hot_sources += files('matmul.c')
family_sources += files(
  'contraction.c',
  'einsum.c',
  'equation.c',
  'factors.c',
  'fft.c',
  'fourier.c',
  'least_squares.c',
  'matmul_out.c',
  'matrices.c',
  'packed.c',
  'products.c',
  'solvers.c',
  'spectra.c',
  'stft.c',
)
bindings += files('fourier.bind', 'matmul.bind', 'matrices.bind')
