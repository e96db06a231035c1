# The prober builds the library from each table that it makes, so the sources travel with it.
source_root = meson.project_source_root()
source_dir = package_dir / 'source'

foreach folder : ['include', 'src', 'python/tinfer/tables']
  install_subdir(
    source_root / folder,
    install_dir: source_dir / folder,
    strip_directory: true,
    exclude_directories: '__pycache__',
  )
endforeach
install_data(source_root / 'meson.build', source_root / 'meson_options.txt', install_dir: source_dir)
install_data(source_root / 'python/meson.build', install_dir: source_dir / 'python')
install_data(source_root / 'python/tinfer/__init__.py', install_dir: source_dir / 'python/tinfer')

# So do uthash's headers, which the machine that has the device may lack.
foreach name : ['uthash.h', 'utlist.h']
  included = run_command(cc.cmd_array(), '-M', '-include', name, '-xc', '/dev/null', check: true)
  foreach path : included.stdout().split()
    if path.endswith('/' + name)
      install_data(path, install_dir: source_dir / 'include')
    endif
  endforeach
endforeach
