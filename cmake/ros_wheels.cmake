# For builds against the ROS wheels: -DCMAKE_PROJECT_INCLUDE=<this file>.
# The wheels export include folders of the machine that built them, and CMake rejects a folder that doesn't exist.
function(keep_existing_include_folders)
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders AND target MATCHES "rosidl_generator_py$")
      set(existing "")
      foreach(folder IN LISTS folders)
        if(EXISTS "${folder}")
          list(APPEND existing "${folder}")
        endif()
      endforeach()
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${existing})
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL keep_existing_include_folders)
