# Finds the MPI that plain `mpirun` launches, and sets MPI_C_FOUND.

# Debian switches mpicc and mpirun apart, so with two MPIs installed they may disagree. The links
# from mpirun pass through a name such as mpirun.mpich, which tells whose it is.
function(choose_mpi_compiler)
  find_program(launcher mpirun)
  set(link "${launcher}")
  unset(launcher CACHE)
  while(IS_SYMLINK "${link}" AND NOT link MATCHES "/mpirun\\.[^/]+$")
    get_filename_component(directory "${link}" DIRECTORY)
    file(READ_SYMLINK "${link}" link)
    get_filename_component(link "${link}" ABSOLUTE BASE_DIR "${directory}")
  endwhile()
  string(REGEX REPLACE "/mpirun(\\.[^/]+)$" "/mpicc\\1" compiler "${link}")
  if(NOT compiler STREQUAL link AND EXISTS "${compiler}")
    set(MPI_C_COMPILER "${compiler}" CACHE FILEPATH "MPI compiler for C" FORCE)
  endif()
endfunction()

if(NOT MPI_C_COMPILER AND NOT MPI_HOME AND NOT DEFINED ENV{MPI_HOME} AND NOT MPIEXEC_EXECUTABLE)
  choose_mpi_compiler()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(NOTICE "No MPI was found, so loopscope-haccmk will not split its work over ranks.")
  # Forgets the failed search, so that an MPI installed later is found.
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^(MPI_C_|MPI_.*_LIBRARY$|MPIEXEC_EXECUTABLE$)")
  foreach(name ${names})
    unset(${name} CACHE)
  endforeach()
endif()
