# The CMakeLists.txt of a project that uses jitalloc.
cmake_minimum_required(VERSION 3.22)
project(outside C CXX)

if(ORIGIN)
  include(FetchContent)
  FetchContent_Declare(jitalloc GIT_REPOSITORY ${ORIGIN} GIT_TAG main)
  FetchContent_MakeAvailable(jitalloc)
else()
  find_package(jitalloc 0.1 REQUIRED)
endif()

add_executable(first_block first_block.c)
add_executable(reserve_ahead reserve_ahead.cpp)
target_link_libraries(first_block PRIVATE jitalloc::jitalloc)
target_link_libraries(reserve_ahead PRIVATE jitalloc::jitalloc)
