# An object library in which the sources under each folder of `parent` are compiled as one file. Most of a
# compiler's time goes into the standard library's headers and templates, which it then sees once for each folder.
# So names in the unnamed namespaces of one folder must differ.
function(add_unity_library name parent)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/${parent} ${source})
    set(folder ${name})
    if(path MATCHES "^([^/]+)/")
      set(folder ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
