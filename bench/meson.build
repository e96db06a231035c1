bench_sources = files('calls.c', 'main.c', 'measure.c', 'ours.c', 'recording.c', 'threads.c')
bench_dependencies = [tinfer_dep, dependency('libcjson'), dependency('threads')]
if has_torch
  bench_sources += files('peers.cpp', 'unboxed.cpp')
  bench_dependencies += tinfer_torch_dep
else
  bench_sources += files('no_peers.c')
endif

alias_target(
  'benchmarks',
  executable(
    'timings',
    bench_sources,
    dependencies: bench_dependencies,
    override_options: cpp_options,
    build_by_default: false,
  ),
  executable(
    'allocations',
    files('allocations.c', 'calls.c', 'ours.c'),
    include_directories: public_includes,
    dependencies: [math_dep, dependency('threads')],
    link_with: archives['tinfer'],
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc',
    build_by_default: false,
  ),
)
