torch_sources += files(
  'at_once.cpp',
  'autocast.cpp',
  'device.cpp',
  'dispatch.cpp',
  'generator.cpp',
  'kernels.cpp',
  'pinned.cpp',
  'random.cpp',
  'recovery.cpp',
  'recurrent.cpp',
  'storage.cpp',
  'streams.cpp',
)
