set(googletest ${SACCADE_GOOGLETEST}/googletest)
add_library(googletest STATIC ${googletest}/src/gtest-all.cc ${googletest}/src/gtest_main.cc)
target_include_directories(googletest SYSTEM PUBLIC ${googletest}/include PRIVATE ${googletest})
target_compile_options(googletest PRIVATE -w -O0)

include_directories(. ..)
link_libraries(googletest)
add_compile_options(-O0)

# One suite, run natively under sanitizers and again as wasm, where sizes are 32 bits and the SIMD is the real one.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_unity_library(tests tests/cpp ${test_sources})

if(EMSCRIPTEN)
  foreach(simd plain relaxed)
    add_executable(tests_${simd})
    set_target_properties(tests_${simd} PROPERTIES SUFFIX .cjs)
    target_link_libraries(tests_${simd} PRIVATE tests fuzz_targets ${core} kernels_${simd} pool_single)
    target_link_options(tests_${simd} PRIVATE -O1 -sNODERAWFS -sEXIT_RUNTIME)
  endforeach()
else()
  find_package(Threads REQUIRED)
  add_executable(tests_native)
  target_link_libraries(tests_native PRIVATE tests fuzz_targets ${core} kernels_plain pool_threads Threads::Threads)

  # ThreadSanitizer needs a build of its own, so this holds only the code that threads run.
  add_executable(tests_threads engine/thread_pool_test.cpp)
  target_link_libraries(tests_threads PRIVATE engine importers planning kernels_plain pool_threads Threads::Threads)
endif()
