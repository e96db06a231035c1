hot_sources += files('resampling.c', 'pooling.c')
family_sources += files(
  'adaptive_pooling.c',
  'columns.c',
  'convolution.c',
  'convolution_backend.c',
  'convolution_checks.c',
  'convolution_layers.c',
  'convolution_double_backward.c',
  'convolution_kernels.c',
  'images.c',
  'padding.c',
)
bindings += files(
  'convolution.bind',
  'padding.bind',
  'pooling.bind',
  'resampling.bind',
)
