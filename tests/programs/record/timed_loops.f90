! Two OpenMP loops that time themselves by the CPU clock of the whole process.
program timed_loops
  implicit none
  integer, parameter :: n = 4000000
  real(8), allocatable :: a(:)
  real(8) :: start, middle, finish
  integer :: i, k

  allocate (a(n))
  a = 2
  call cpu_time(start)
  !$omp parallel do private(k)
  do i = 1, n ! loop divide
    do k = 1, 30
      a(i) = 1 + 1/a(i)
    end do
  end do
  call cpu_time(middle)
  !$omp parallel do private(k)
  do i = 1, n ! loop root
    do k = 1, 35
      a(i) = 1 + sqrt(a(i))
    end do
  end do
  call cpu_time(finish)
  print '(a, f10.6)', 'time divide ', middle - start
  print '(a, f10.6)', 'time root ', finish - middle
  print *, sum(a)
end program
