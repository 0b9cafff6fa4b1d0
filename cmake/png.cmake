# libpng and zlib, compiled from source with only what it takes to read a picture's pixels.

# libpng's own configuration, less the features that are not named here and its cap on a skipped chunk's size.
set(png_features
    16BIT BENIGN_ERRORS BENIGN_READ_ERRORS EASY_ACCESS ERROR_TEXT FIXED_POINT READ READ_16BIT READ_EXPAND
    READ_GRAY_TO_RGB READ_INTERLACING READ_INT_FUNCTIONS READ_STRIP_16_TO_8 READ_TRANSFORMS SEQUENTIAL_READ
    READ_USER_TRANSFORM READ_tRNS USER_TRANSFORM_INFO WARNINGS tRNS)
file(STRINGS ${SACCADE_LIBPNG}/scripts/pnglibconf.h.prebuilt png_settings REGEX "^#define PNG_")
list(FILTER png_settings EXCLUDE REGEX "_SUPPORTED|USER_CHUNK_MALLOC_MAX")
list(TRANSFORM png_features REPLACE ".+" "#define PNG_\\0_SUPPORTED")
string(JOIN "\n" png_config ${png_features} ${png_settings} "#define PNG_USER_CHUNK_MALLOC_MAX 0" "")
file(CONFIGURE OUTPUT generated/pnglibconf.h CONTENT "${png_config}")

set(png_sources png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans
    intel/intel_init intel/filter_sse2_intrinsics)
set(zlib_sources adler32 crc32 inffast inflate inftrees zutil)
list(TRANSFORM png_sources REPLACE ".+" "${SACCADE_LIBPNG}/\\0.c")
list(TRANSFORM zlib_sources REPLACE ".+" "${SACCADE_ZLIB}/\\0.c")
add_library(png STATIC ${png_sources} ${zlib_sources})
target_include_directories(png SYSTEM PUBLIC ${SACCADE_LIBPNG} PRIVATE ${SACCADE_ZLIB})
target_compile_definitions(png PRIVATE NO_GZIP PNG_ARM_NEON_OPT=0)
target_compile_options(png PRIVATE -w)
if(EMSCRIPTEN)
  # Emscripten turns SSE2 into wasm's SIMD.
  target_compile_options(png PRIVATE -msse2 -DPNG_INTEL_SSE)
  set_source_files_properties(${SACCADE_ZLIB}/inffast.c PROPERTIES COMPILE_OPTIONS -O3)
else()
  # Our error handler throws through its frames.
  target_compile_options(png PRIVATE -fexceptions -fno-sanitize=undefined)
endif()
