add_library(googletest STATIC ${SACCADE_GOOGLETEST}/src/gtest-all.cc ${SACCADE_GOOGLETEST}/src/gtest_main.cc)
target_include_directories(googletest SYSTEM PUBLIC ${SACCADE_GOOGLETEST}/include PRIVATE ${SACCADE_GOOGLETEST})
target_compile_options(googletest PRIVATE -w -O0)

# One suite, run natively under sanitizers and again as wasm, where sizes are 32 bits and the SIMD is the real one.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(core_tests ${test_sources})
target_include_directories(core_tests PRIVATE .)
target_compile_options(core_tests PRIVATE -O0)
target_link_libraries(core_tests PRIVATE core kernels_plain fuzz_targets googletest)

if(EMSCRIPTEN)
  set_target_properties(core_tests PROPERTIES SUFFIX .cjs)
  target_link_libraries(core_tests PRIVATE pool_single)
  target_link_options(core_tests PRIVATE -O1 -sNODERAWFS -sEXIT_RUNTIME)
else()
  find_package(Threads REQUIRED)
  target_link_libraries(core_tests PRIVATE pool_threads Threads::Threads)
endif()
