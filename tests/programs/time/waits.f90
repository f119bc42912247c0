! Rank 0 waits in a reduction while rank 1 works.
program waits
  use mpi
  implicit none
  integer :: rank, status, i
  real(8) :: x, total

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  x = 2
  do i = 1, rank*60000000
    x = 1 + 1/x
  end do
  call MPI_Allreduce(x, total, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, status) ! call reduce
  call MPI_Finalize(status)
end program
