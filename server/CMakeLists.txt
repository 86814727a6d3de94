basalt_library(server USES gateway hdfs mapreduce master shell ycsb)
target_link_libraries(basalt_server PRIVATE Boost::headers PkgConfig::crypto PkgConfig::prometheus)

# The pages' style sheet and script go into the executable as text.
foreach(asset IN ITEMS live.js style.css)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/assets/${asset})
  file(READ web/assets/${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
endforeach()
set_source_files_properties(web/layout.cc PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(web/layout.cc web/metrics.cc
                            PROPERTIES COMPILE_DEFINITIONS BASALT_VERSION="${PROJECT_VERSION}")

# A copy of jemalloc that calls the stand-ins of allocator.cc.
set(jemalloc ${CMAKE_CURRENT_BINARY_DIR}/libjemalloc.a)
add_custom_command(
  OUTPUT ${jemalloc}
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --redefine-sym clock_gettime=AllocatorClock
          --redefine-sym pthread_cond_init=AllocatorCondition ${JEMALLOC_ARCHIVE} ${jemalloc}
  DEPENDS ${JEMALLOC_ARCHIVE})

add_library(basalt_allocator OBJECT allocator.cc ${jemalloc})
target_link_libraries(basalt_allocator INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${jemalloc}>")

function(basalt_use_allocator executable)
  # Sanitizers bring an allocator of their own.
  if(NOT BASALT_SANITIZERS)
    target_link_libraries(${executable} PRIVATE basalt_allocator)
  endif()
endfunction()

# Do not save time by compiling main.cc without the optimiser: the linker takes each of the standard library's
# templates from the first file that has it.
add_executable(basalt main.cc)
basalt_use_allocator(basalt)
target_link_libraries(basalt PRIVATE basalt_server CLI11::CLI11)
target_compile_definitions(basalt PRIVATE BASALT_VERSION="${PROJECT_VERSION}")
