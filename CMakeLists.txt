cmake_minimum_required(VERSION 3.24)
project(saccade C CXX)

set(SACCADE_SANITIZE "" CACHE STRING "Build natively under these sanitizers, as -fsanitize= names them")
option(SACCADE_FUZZ "Build natively under AddressSanitizer and UBSan, optimised and with libFuzzer's coverage" OFF)
option(SACCADE_QUICK "Link wasm without the slow size optimiser" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/libraries.cmake)
link_libraries(saccade_libraries)
include_directories(src)

# Results must not depend on the compiler fusing multiplies and adds; kernels ask for that where they want it.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

if(EMSCRIPTEN)
  # The same objects link into the builds with and without shared memory.
  add_compile_options(-Os -DNDEBUG -msimd128 -matomics -mbulk-memory -fwasm-exceptions -fno-threadsafe-statics)
  add_link_options(-fwasm-exceptions -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -Wno-version-check)
  set(hot_path_options -O3)
  set(cold_path_options -Oz)
elseif(SACCADE_FUZZ)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
  add_link_options(${sanitizers})
  # Comparisons in loops over pixels tell the fuzzer nothing, and tracing them would take most of its time.
  set(hot_path_options -fno-sanitize-coverage=trace-cmp)
  # FlatBuffers' verifier adds an offset to a pointer first, and then checks where the sum lies.
  set_source_files_properties(src/model/tflite/tables.cpp src/model/tflite/tflite.cpp
                              src/engine/import/tflite/instruction.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
elseif(SACCADE_SANITIZE)
  set(sanitizers -fsanitize=${SACCADE_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options(-O0 -g1 ${sanitizers})
  add_link_options(${sanitizers})
  set(hot_path_options -O1)
else()
  add_compile_options(-O2)
endif()

include(cmake/png.cmake)
include(cmake/unity.cmake)

# Takes the sources that match out of `unclaimed`.
file(GLOB_RECURSE unclaimed CONFIGURE_DEPENDS src/*.cpp)
macro(claim name pattern)
  set(${name} ${unclaimed})
  list(FILTER ${name} INCLUDE REGEX "/src/(${pattern})")
  list(REMOVE_ITEM unclaimed ${${name}})
endmacro()

claim(kernel_sources "engine/kernels/")
claim(pool_source "engine/thread_pool")
claim(import_sources "engine/import/")
claim(planning_sources "engine/(passes/|plan/|network|graph/(graph|infer_values|node))")
claim(engine_sources "base/|engine/|model/(onnx/|tflite/tables)|decode/(nms|box_index)")
claim(model_sources "model/|compose/|pipeline/(fused_stages|model_file)")
claim(pixel_sources "image/|tiling/lfm2_patches")

# These three are the builtin engine with all that it needs to read a model, so that it can be tested alone.
add_unity_library(engine src ${engine_sources})
add_unity_library(importers src/engine/import ${import_sources})
add_unity_library(planning src ${planning_sources})
add_unity_library(models src ${model_sources})
foreach(runs_once importers planning models)
  target_compile_options(${runs_once} PRIVATE ${cold_path_options})
endforeach()
add_unity_library(results src ${unclaimed})
add_unity_library(pixels src ${pixel_sources})
target_compile_options(pixels PRIVATE ${hot_path_options})
target_link_libraries(pixels PUBLIC png)
# Each of these has a private copy of stb_image, for its own format.
set_source_files_properties(src/image/codec/gif.cpp src/image/codec/jpeg.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A build is the core, one kind of kernels and one kind of thread pool.
set(core engine importers planning models results pixels)

function(add_kernels simd)
  add_library(kernels_${simd} OBJECT ${kernel_sources})
  target_compile_options(kernels_${simd} PRIVATE ${hot_path_options} ${ARGN})
endfunction()

add_kernels(plain)
add_library(pool_threads OBJECT ${pool_source})
target_compile_definitions(pool_threads PRIVATE SACCADE_THREADS)

if(EMSCRIPTEN)
  add_kernels(relaxed -mrelaxed-simd)
  add_library(pool_single OBJECT ${pool_source})
  add_subdirectory(bindings)
  add_subdirectory(tests/reference/engine EXCLUDE_FROM_ALL)
endif()

add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
add_subdirectory(tests/cpp EXCLUDE_FROM_ALL)
