# The shipped builds, from the same objects and with the same options, plus runNetwork() for ../engine.test.js.
add_library(run_network OBJECT run_network.cpp)
target_include_directories(run_network PRIVATE ${PROJECT_SOURCE_DIR}/bindings)

add_custom_target(engine_modules)
foreach(simd plain relaxed)
  add_wasm_module(engine-${simd} ${simd} single)
  target_link_libraries(engine-${simd} PRIVATE run_network)
  add_dependencies(engine_modules engine-${simd})
endforeach()
