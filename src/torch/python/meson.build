python = import('python').find_installation(torch_python.full_path(), pure: false)
python_dep = python.dependency(required: false, include_type: 'system')
if not python_dep.found()
  subdir_done()
endif

torch_products += python.extension_module(
  '_torch',
  files(
    'backend.cpp',
    'context.cpp',
    'dims.cpp',
    'errors.cpp',
    'infer.cpp',
    'meta.cpp',
    'module.cpp',
    'rules.cpp',
    'shape_env.cpp',
    'spec.cpp',
    'values.cpp',
  ),
  include_directories: private_includes,
  dependencies: [
    tinfer_torch_dep,
    python_dep,
    cxx.find_library('torch_python', dirs: torch_library_dir),
  ],
  override_options: unity_options,
  gnu_symbol_visibility: 'hidden',
  subdir: 'tinfer',
  install: get_option('wheel'),
  install_rpath: '$ORIGIN',
)

# tinfer.installation compares this with the PyTorch that it meets.
configure_file(
  input: torch_folders[3],
  output: 'torch_version.txt',
  copy: true,
  install: get_option('wheel'),
  install_dir: python.get_install_dir() / 'tinfer',
)
