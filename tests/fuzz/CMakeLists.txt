# The targets link into libFuzzer here, and into the seeded pass of tests/cpp.
file(GLOB target_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER target_sources EXCLUDE REGEX libfuzzer.cpp)
add_unity_library(fuzz_targets tests/fuzz ${target_sources})
target_include_directories(fuzz_targets PUBLIC .. PRIVATE ../cpp)
if(NOT SACCADE_FUZZ)
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()

add_executable(fuzzer libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets ${core} kernels_plain pool_threads)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
