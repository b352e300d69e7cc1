add_executable(jitalloc_cli config_command.cpp fuzz_command.cpp main.cpp progress.cpp replay_command.cpp)
set_target_properties(jitalloc_cli PROPERTIES OUTPUT_NAME jitalloc)
target_compile_definitions(jitalloc_cli PRIVATE JITALLOC_VERSION="${PROJECT_VERSION}")
target_link_libraries(jitalloc_cli PRIVATE jitalloc_trace CLI11::CLI11 nlohmann_json::nlohmann_json)
# Each file would otherwise spend most of its time on the same two headers.
set_target_properties(jitalloc_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS jitalloc_cli)
