# scripts/toolchain/cpp.mjs installs the C++ libraries, and passes their paths.
foreach(name STB PROTOZERO FLATBUFFERS GOOGLETEST LIBPNG ZLIB SCHEMA_COMPILER)
  if(NOT SACCADE_${name})
    message(FATAL_ERROR "SACCADE_${name} is not set. `npm run build` configures this project.")
  endif()
endforeach()

add_library(saccade_libraries INTERFACE)
target_include_directories(saccade_libraries SYSTEM INTERFACE
  ${SACCADE_STB} ${SACCADE_PROTOZERO}/include ${SACCADE_FLATBUFFERS}/include ${PROJECT_BINARY_DIR}/generated)

# Otherwise FlexBuffers needs a part of the library that is no header, to parse numbers that we never ask it for.
target_compile_definitions(saccade_libraries INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)

# Headers are copied into place only when they change, so that configuring again compiles nothing again.
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.fbs)
foreach(schema ${schemas})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  execute_process(COMMAND ${SACCADE_SCHEMA_COMPILER} ${schema} ${PROJECT_BINARY_DIR}/schemas/
                  COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET schema STEM name)
  configure_file(${PROJECT_BINARY_DIR}/schemas/${name}_generated.h generated/${name}_generated.h COPYONLY)
endforeach()
