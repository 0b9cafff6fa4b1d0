# The C++ libraries: unpacked Debian packages where scripts/toolchain has put them, else pinned releases.
set(SACCADE_LIBRARY_ROOT "" CACHE PATH "A usr folder with stb, protozero, FlatBuffers and GoogleTest's source")

include(FetchContent)
function(fetch_source name repository revision)
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/${revision}.tar.gz SOURCE_SUBDIR unbuilt)
  FetchContent_MakeAvailable(${name})
  set(${name}_dir ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

add_library(saccade_libraries INTERFACE)

if(SACCADE_LIBRARY_ROOT)
  set(library_includes ${SACCADE_LIBRARY_ROOT}/include ${SACCADE_LIBRARY_ROOT}/include/stb)
  set(SACCADE_GOOGLETEST ${SACCADE_LIBRARY_ROOT}/src/googletest/googletest)
  set(SACCADE_FLATC ${SACCADE_LIBRARY_ROOT}/bin/flatc)
else()
  find_program(SACCADE_FLATC flatc REQUIRED)
  # Generated code needs the headers of the same FlatBuffers release as flatc.
  execute_process(COMMAND ${SACCADE_FLATC} --version OUTPUT_VARIABLE flatc_version)
  string(REGEX MATCH "[0-9.]+" flatc_version "${flatc_version}")
  fetch_source(stb nothings/stb 8b5f1f3)
  fetch_source(protozero mapbox/protozero v1.7.1)
  fetch_source(flatbuffers google/flatbuffers v${flatc_version})
  fetch_source(googletest google/googletest release-1.12.1)
  set(library_includes ${stb_dir} ${protozero_dir}/include ${flatbuffers_dir}/include)
  set(SACCADE_GOOGLETEST ${googletest_dir}/googletest)
endif()

target_include_directories(saccade_libraries SYSTEM INTERFACE ${library_includes} ${PROJECT_BINARY_DIR}/generated)

file(GLOB_RECURSE schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.fbs)
foreach(schema ${schemas})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  execute_process(COMMAND ${SACCADE_FLATC} --cpp --scoped-enums -o ${PROJECT_BINARY_DIR}/generated ${schema}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
