family_sources += files(
  'attention.c',
  'batch_norm.c',
  'class_loss.c',
  'dropout.c',
  'elementwise_loss.c',
  'gates.c',
  'layer_norm.c',
  'recurrent.c',
  'sequence_loss.c',
  'softmax.c',
  'transformer.c',
  'weight_norm.c',
)
bindings += files(
  'layers.bind',
  'loss.bind',
  'normalization.bind',
)
