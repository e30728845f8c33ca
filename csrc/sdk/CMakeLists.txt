cmake_minimum_required(VERSION 3.13)

# As an ESP-IDF component, with its sizes from Kconfig.
if(ESP_PLATFORM)
    idf_component_register(SRC_DIRS src INCLUDE_DIRS include)
    target_compile_definitions(${COMPONENT_LIB} PUBLIC GMMC_SMALL=$<BOOL:${CONFIG_GMMC_SMALL}>
        GMMC_MAX_DIMENSIONS=${CONFIG_GMMC_MAX_DIMENSIONS} GMMC_MAX_WINDOW=${CONFIG_GMMC_MAX_WINDOW})
    # ESP-IDF builds with -Og unless told otherwise.
    if(CONFIG_COMPILER_OPTIMIZATION_DEBUG OR CONFIG_COMPILER_OPTIMIZATION_DEFAULT)
        target_compile_options(${COMPONENT_LIB} PRIVATE -O2)
    endif()
    return()
endif()

project(gmmc C)

set(GMMC_MAX_DIMENSIONS 40 CACHE STRING "The most features in a frame: a multiple of 4, up to 128")
set(GMMC_MAX_WINDOW 256 CACHE STRING "256 for 8 kHz, or 512 for 16 kHz too")
option(GMMC_SMALL "Leave out the voice network, and decide by the Gaussians alone")

file(GLOB sources CONFIGURE_DEPENDS src/*.c)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT CMAKE_C_SIMULATE_ID)
    # The kernels are built as C is, so that they see the same processor however the project names it.
    # They assemble to nothing where they do not apply.
    file(GLOB kernels CONFIGURE_DEPENDS src/*.S)
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE C COMPILE_OPTIONS "-x;assembler-with-cpp")
    # These come first, so that the project's own flags win. With no build type, nothing else optimises.
    string(PREPEND CMAKE_C_FLAGS "-ffunction-sections -fdata-sections ")
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        string(PREPEND CMAKE_C_FLAGS "-O2 ")
    endif()
endif()

add_library(gmmc STATIC ${sources} ${kernels})
target_include_directories(gmmc PUBLIC include)
target_compile_features(gmmc PUBLIC c_std_99)
target_compile_definitions(gmmc PUBLIC GMMC_MAX_DIMENSIONS=${GMMC_MAX_DIMENSIONS} GMMC_MAX_WINDOW=${GMMC_MAX_WINDOW})
target_compile_definitions(gmmc PUBLIC GMMC_SMALL=$<BOOL:${GMMC_SMALL}>)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_CROSSCOMPILING)
    add_executable(verify examples/verify.c)
    target_link_libraries(verify gmmc)
endif()
