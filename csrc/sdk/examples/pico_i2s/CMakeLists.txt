cmake_minimum_required(VERSION 3.13)
include($ENV{PICO_SDK_PATH}/pico_sdk_init.cmake)
project(voice_check C CXX ASM)
pico_sdk_init()

add_subdirectory(../.. gmmc)

add_executable(voice_check main.c board.c)
pico_generate_pio_header(voice_check ${CMAKE_CURRENT_LIST_DIR}/i2s.pio)
target_link_libraries(voice_check gmmc pico_stdlib hardware_dma hardware_pio)
pico_add_extra_outputs(voice_check)
