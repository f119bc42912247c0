! A module procedure with a contained one, an external one, and OpenMP regions. Each spins.
module physics
  implicit none
contains
  subroutine advance(n) ! module procedure
    integer, intent(in) :: n
    integer, volatile :: i
    i = 0
    do while (i < n)
      i = i + 1
    end do
    call relax()
  contains
    subroutine relax() ! contained in advance
      i = 0
      do while (i < n)
        i = i + 2
      end do
    end subroutine
  end subroutine
end module

subroutine legacy(n) ! external procedure
  integer, intent(in) :: n
  integer, volatile :: i
  !$omp parallel num_threads(1) private(i) ! directive in legacy
  i = 0
  do while (i < n)
    i = i + 1
  end do
  !$omp end parallel
  i = 0
  do while (i < n)
    i = i + 1
  end do
end subroutine

program simulation ! main program
  use physics
  implicit none
  integer, parameter :: n = 60000000
  integer, volatile :: i
  call advance(n)
  call legacy(n)
  call relax()
  !$omp parallel num_threads(1) private(i) ! directive in the program
  i = 0
  do while (i < n)
    i = i + 1
  end do
  !$omp end parallel
  i = 0
  do while (i < n)
    i = i + 1
  end do
contains
  subroutine relax() ! contained in the program
    integer, volatile :: j
    j = 0
    do while (j < n)
      j = j + 1
    end do
  end subroutine
end program
