hot_sources += files('convolution.c', 'resampling.c', 'pooling.c')
family_sources += files(
  'adaptive_pooling.c',
  'columns.c',
  
  'convolution_double_backward.c',
  'convolution_in_time.c',
  'convolution_kernels.c',
  'convolution_layers.c',
  'padding.c',
  'settings.c',
)
bindings += files(
  'convolution.bind',
  'padding.bind',
  'pooling.bind',
  'resampling.bind',
)
