hot_sources += files('elementwise_loss.c', 'cell_gradients.c',
  'class_loss.c', 'softmax.c')
family_sources += files(
  'attention.c',
  'batch_norm.c',
  'dropout.c',
  'gates.c',
  'layer_norm.c',
  'recurrent.c',
  'sequence_loss.c',
  'transformer.c',
  'weight_norm.c',
)
bindings += files(
  'layers.bind',
  'loss.bind',
  'normalization.bind',
)
