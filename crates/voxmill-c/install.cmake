# Builds the C library and installs it under a prefix, on Linux, macOS or Windows:
#
#   cmake -D PREFIX=/where/to/install -P crates/voxmill-c/install.cmake
#
# -D TARGET=triple  builds for another platform.
# -D BUILT=folder   takes the library that Cargo has built there, and builds nothing.
cmake_minimum_required(VERSION 3.16)
include(CMakePackageConfigHelpers)

if("${PREFIX}" STREQUAL "")
  message(FATAL_ERROR "Say where to install, with -D PREFIX=folder before -P.")
endif()
get_filename_component(prefix "${PREFIX}" ABSOLUTE)
set(crate "${CMAKE_CURRENT_LIST_DIR}")
get_filename_component(root "${crate}/../.." ABSOLUTE)

if(NOT DEFINED BUILT)
  set(target_dir "${root}/target")
  if(DEFINED ENV{CARGO_TARGET_DIR})
    get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE)
  endif()
  if(NOT "${TARGET}" STREQUAL "")
    set(for_target --target "${TARGET}")
  endif()
  execute_process(
    COMMAND cargo build --release --locked -p voxmill-c --target-dir "${target_dir}" ${for_target}
    WORKING_DIRECTORY "${root}"
    RESULT_VARIABLE failure)
  if(failure)
    message(FATAL_ERROR "cargo build failed (${failure}). It needs Rust, for instance from rustup.")
  endif()
  set(BUILT "${target_dir}/${TARGET}/release")
endif()
get_filename_component(built "${BUILT}" ABSOLUTE)

# The files tell the platform, which need not be this one.
set(import_library "")
if(EXISTS "${built}/libvoxmill_c.so")
  set(library lib/libvoxmill_c.so)
elseif(EXISTS "${built}/libvoxmill_c.dylib")
  set(library lib/libvoxmill_c.dylib)
elseif(EXISTS "${built}/voxmill_c.dll.lib")
  set(library bin/voxmill_c.dll)
  set(import_library voxmill_c.lib)
  file(INSTALL "${built}/voxmill_c.dll.lib" DESTINATION "${prefix}/lib" RENAME ${import_library})
elseif(EXISTS "${built}/libvoxmill_c.dll.a")
  set(library bin/voxmill_c.dll)
  set(import_library libvoxmill_c.dll.a)
  file(INSTALL "${built}/${import_library}" DESTINATION "${prefix}/lib")
else()
  message(FATAL_ERROR "There is no voxmill_c library in ${built}.")
endif()
get_filename_component(folder ${library} DIRECTORY)
get_filename_component(name ${library} NAME)
file(INSTALL "${built}/${name}" DESTINATION "${prefix}/${folder}" USE_SOURCE_PERMISSIONS)
file(INSTALL "${crate}/include/voxmill.h" DESTINATION "${prefix}/include")
file(INSTALL "${root}/LICENSE-MIT" "${root}/LICENSE-APACHE"
     DESTINATION "${prefix}/share/licenses/voxmill")

file(STRINGS "${root}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9][^\"]*" version "${version}")
configure_file("${crate}/package/voxmill.pc.in" "${prefix}/lib/pkgconfig/voxmill.pc" @ONLY)
configure_file("${crate}/package/voxmill-config.cmake.in"
               "${prefix}/lib/cmake/voxmill/voxmill-config.cmake" @ONLY)
write_basic_package_version_file(
  "${prefix}/lib/cmake/voxmill/voxmill-config-version.cmake"
  VERSION ${version} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
