# liblagmap from source, for an app's NDK build or any other CMake project:
#
#	add_subdirectory(path/to/lagmap/sdk lagmap)
#	target_link_libraries(app PRIVATE lagmap::lagmap)
#
# lagmap::functions adds -finstrument-functions and its hooks, and lagmap_jni is the native half of
# the class lagmap.Trace. All are shared libraries, so that an app's libraries feed one capture.
cmake_minimum_required(VERSION 3.13)
project(lagmap C)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
find_package(Threads REQUIRED)

# The app's own flags reach here, but the tracer must not trace itself.
string(REGEX REPLACE "-finstrument-functions[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "-finstrument-functions")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

function(lagmap_library name)
	add_library(${name} SHARED ${ARGN})
	set_target_properties(${name} PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
	target_include_directories(${name} PRIVATE ${root}/src ${root}/sdk ${root}/include/lagmap
		PUBLIC ${root}/include)
	target_compile_definitions(${name} PRIVATE _GNU_SOURCE TRACE_ON LAGMAP_LIBRARY)
	target_compile_options(${name} PRIVATE -O2 -ffunction-sections -fdata-sections)
	# Never unloaded: other threads may be inside a hook. Some devices have pages of 16 KB.
	target_link_options(${name} PRIVATE
		LINKER:--gc-sections,--no-undefined,-z,nodelete,-z,now,-z,max-page-size=16384)
	target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

file(GLOB sources *.c android/*.c rt/*.c)
file(STRINGS borrowed.txt borrowed REGEX "^[^#]")
list(TRANSFORM borrowed PREPEND ${root}/)
lagmap_library(lagmap ${sources} ${borrowed})
add_library(lagmap::lagmap ALIAS lagmap)

# libcutils exports these names, and neither library may get the other's.
if(ANDROID)
	foreach(call begin end async_begin async_end int int64)
		target_compile_definitions(lagmap PUBLIC atrace_${call}_body=lagmap_atrace_${call})
	endforeach()
endif()

file(GLOB sources functions/*.c)
lagmap_library(lagmap-functions ${sources} module.c packed.c ${root}/src/wire/span.c)
set_target_properties(lagmap-functions PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(lagmap-functions PUBLIC lagmap)
target_compile_options(lagmap-functions INTERFACE -finstrument-functions)
target_link_options(lagmap-functions INTERFACE LINKER:--no-as-needed) # -flto hides its use
add_library(lagmap::functions ALIAS lagmap-functions)

# The NDK has jni.h; elsewhere it takes a JDK.
if(NOT ANDROID)
	find_package(JNI QUIET)
endif()
if(ANDROID OR JAVA_INCLUDE_PATH)
	file(GLOB sources jni/*.c)
	lagmap_library(lagmap_jni ${sources})
	target_include_directories(lagmap_jni PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
	target_link_libraries(lagmap_jni PRIVATE lagmap)
endif()
