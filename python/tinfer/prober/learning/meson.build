# The prober spends much of its time here, so this is optimized in every kind of build.
prober_bridge = shared_module(
  'bridge',
  'bridge.c',
  meson.project_source_root() / 'src/rules/kit/dtype_rule.c',
  meson.project_source_root() / 'src/rules/kit/dtype_vocabulary.c',
  meson.project_source_root() / 'src/types/dtype.c',
  meson.project_source_root() / 'src/types/promotion.c',
  include_directories: private_includes,
  dependencies: [math_dep, tinfer_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2'],
  link_args: get_option('wheel') ? '-Wl,-rpath,$ORIGIN/../..' : [],
  install: get_option('wheel'),
  install_dir: get_option('wheel') ? package_dir / 'prober/learning' : get_option('libdir'),
)
