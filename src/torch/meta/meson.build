torch_sources += files(
  'answers.cpp',
  'attention.cpp',
  'counters.cpp',
  'fallback.cpp',
  'gpu.cpp',
  'kernels.cpp',
  'targets.cpp',
)
