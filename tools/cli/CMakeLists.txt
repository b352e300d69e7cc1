add_executable(jitalloc_cli
  budget_command.cpp
  config_command.cpp
  diff_command.cpp
  dump_command.cpp
  fuzz_command.cpp
  main.cpp
  metrics_command.cpp
  output.cpp
  progress.cpp
  ps_command.cpp
  replay_command.cpp
  report_command.cpp
  run_command.cpp
  screen.cpp
  top_command.cpp
)
set_target_properties(jitalloc_cli PROPERTIES OUTPUT_NAME jitalloc)
target_compile_definitions(jitalloc_cli PRIVATE JITALLOC_VERSION="${PROJECT_VERSION}")
target_link_libraries(jitalloc_cli PRIVATE jitalloc_inspector jitalloc_replay CLI11::CLI11 nlohmann_json::nlohmann_json)
# It only parses arguments and prints, and its headers are slow to optimise.
target_compile_options(jitalloc_cli PRIVATE -O1)
install(TARGETS jitalloc_cli)

set(boot ${PROJECT_SOURCE_DIR}/adapters/python/boot/sitecustomize.py)
configure_file(${boot} ${PROJECT_BINARY_DIR}/lib/jitalloc/boot/sitecustomize.py COPYONLY)
install(FILES ${boot} DESTINATION ${CMAKE_INSTALL_LIBDIR}/jitalloc/boot)
