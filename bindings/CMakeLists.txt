file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
add_unity_library(bindings bindings ${binding_sources})
target_compile_options(bindings PRIVATE -Oz)

function(add_wasm_module name simd pool)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES SUFFIX .mjs)
  target_link_libraries(${name} PRIVATE bindings ${core} kernels_${simd} pool_${pool} embind)
  # The glue is for the web alone and generates no code: web/src/core hands it the module and the memory.
  target_link_options(${name} PRIVATE
    $<IF:$<BOOL:${SACCADE_QUICK}>,-O1,-O2> --no-entry -sASSERTIONS=0
    -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web,worker -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sTEXTDECODER=2
    -sIMPORTED_MEMORY -sINITIAL_MEMORY=4MB -sMAXIMUM_MEMORY=2GB -sMEMORY_GROWTH_LINEAR_STEP=1MB
    -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory,printErr
    -sEXPORTED_RUNTIME_METHODS=stackSave,stackRestore
    $<$<STREQUAL:${pool},threads>:-sSHARED_MEMORY>)
endfunction()

add_custom_target(wasm)
foreach(simd plain relaxed)
  foreach(pool single threads)
    add_wasm_module(core-${simd}-${pool} ${simd} ${pool})
    add_dependencies(wasm core-${simd}-${pool})
  endforeach()
endforeach()
