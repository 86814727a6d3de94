# Compiler and linker settings shared by every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-pthread -Wall -Wextra -Wno-missing-field-initializers)
# Another project's compiler may warn of more than ours does.
if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Werror)
endif()
add_link_options(-pthread)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wthread-safety "SHELL:-Xclang -fno-pch-timestamp")
else()
  # These warnings come from GCC 12's optimiser, which raises them for impossible paths inside std::string and Abseil.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-array-bounds -Wno-stringop-overread
                      -Wno-stringop-overflow -fpch-preprocess)
  # Pairing scalar loads into vector ones stalls a scan on the fields that its cursor has just written.
  add_compile_options(-fno-tree-slp-vectorize -fno-plt)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # GCC would clear a struct the size of a cell with `rep stos`, which takes longer to start than the cell to decode.
    add_compile_options(-mstringop-strategy=libcall)
  endif()
endif()

set(BASALT_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=, for every target")
if(BASALT_SANITIZERS)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=${BASALT_SANITIZERS} -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=${BASALT_SANITIZERS})
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  # Without this sloppiness ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
endif()

find_program(MOLD_PROGRAM mold)
if(MOLD_PROGRAM)
  add_link_options(-fuse-ld=mold)
endif()
