family_sources += files(
  'adaptive_pooling.c',
  'columns.c',
  'convolution.c',
  'convolution_backend.c',
  'convolution_backward.c',
  'convolution_double_backward.c',
  'convolution_kernels.c',
  'images.c',
  'padding.c',
  'pooling.c',
  'resampling.c',
)
bindings += files(
  'convolution.bind',
  'padding.bind',
  'pooling.bind',
  'resampling.bind',
)
