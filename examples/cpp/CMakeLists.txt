# cmake -S . -B build -D CMAKE_PREFIX_PATH=/where/voxmill/is && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(nuclei LANGUAGES CXX)

find_package(voxmill 0.1 REQUIRED)
add_executable(nuclei nuclei.cpp)
target_compile_features(nuclei PRIVATE cxx_std_17)
target_link_libraries(nuclei PRIVATE voxmill::voxmill)
