cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(pump C)

set(RUST_TARGET thumbv7em-none-eabihf CACHE STRING "The Rust target that matches CPU_FLAGS")
set(CPU_FLAGS -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 CACHE STRING "The core")
set(MODEL_DIR ${CMAKE_CURRENT_SOURCE_DIR} CACHE PATH "The folder that holds pump.h")

# These are the lines to copy into your own project.
set(INFER ${CMAKE_CURRENT_SOURCE_DIR}/../../infer-c)
set(INFER_LIBRARY ${CMAKE_BINARY_DIR}/infer/${RUST_TARGET}/release/libinfer.a)
add_custom_target(infer BYPRODUCTS ${INFER_LIBRARY} WORKING_DIRECTORY ${INFER}
  COMMAND cargo build --release --target ${RUST_TARGET} --target-dir ${CMAKE_BINARY_DIR}/infer)
add_executable(pump main.c startup.c)
add_dependencies(pump infer)
target_include_directories(pump PRIVATE ${INFER}/include ${MODEL_DIR})
target_link_libraries(pump ${INFER_LIBRARY} -Wl,--gc-sections -Wl,-z,noexecstack)

target_compile_options(pump PRIVATE ${CPU_FLAGS} -std=c99 -Os -Wall -Wextra -Wconversion -Werror)
target_link_options(pump PRIVATE ${CPU_FLAGS} -nostartfiles --specs=nano.specs --specs=rdimon.specs
  -T ${CMAKE_CURRENT_SOURCE_DIR}/link.ld)
