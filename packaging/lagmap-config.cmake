# find_package(lagmap) gives the targets lagmap::lagmap, the shared library, and lagmap::static.
# lagmap::functions adds -finstrument-functions and its hooks to the former.

if(TARGET lagmap::lagmap)
  return()
endif()

get_filename_component(_lagmap_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_lagmap_lib "${_lagmap_here}/@LIBDIR@" ABSOLUTE)
get_filename_component(_lagmap_include "${_lagmap_here}/@INCLUDEDIR@" ABSOLUTE)

add_library(lagmap::lagmap SHARED IMPORTED)
set_target_properties(lagmap::lagmap PROPERTIES
  IMPORTED_LOCATION "${_lagmap_lib}/@SONAME@"
  IMPORTED_SONAME "@SONAME@")

add_library(lagmap::static STATIC IMPORTED)
set_target_properties(lagmap::static PROPERTIES
  IMPORTED_LOCATION "${_lagmap_lib}/liblagmap.a"
  INTERFACE_LINK_LIBRARIES "-pthread")

# Under -flto the linker would find the library unused.
add_library(lagmap::functions SHARED IMPORTED)
set_target_properties(lagmap::functions PROPERTIES
  IMPORTED_LOCATION "${_lagmap_lib}/liblagmap-functions.so"
  INTERFACE_COMPILE_OPTIONS -finstrument-functions
  INTERFACE_LINK_LIBRARIES lagmap::lagmap
  INTERFACE_LINK_OPTIONS "LINKER:--no-as-needed")

# The second folder is for code that includes the drop-in headers as "atrace.h".
set_target_properties(lagmap::lagmap lagmap::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_lagmap_include};${_lagmap_include}/lagmap")

unset(_lagmap_here)
unset(_lagmap_lib)
unset(_lagmap_include)
