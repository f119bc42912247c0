! Times its calls into libgfortran, whose entry points hand over by tail calls.
program runtime
  implicit none
  real(8) :: a(300, 300), b(300, 300), start, middle, finish
  character(80) :: line

  a = 0.001d0
  call cpu_time(start)
  middle = start
  do while (middle - start < 0.4)
    call write_many()
    call cpu_time(middle)
  end do
  finish = middle
  do while (finish - middle < 0.4)
    b = matmul(a, a)
    a(1, 1) = b(1, 1)
    call cpu_time(finish)
  end do
  print '(a, f10.6)', 'time io ', middle - start
  print '(a, f10.6)', 'time math ', finish - middle
contains
  subroutine write_many()
    integer :: i
    do i = 1, 200
      write (line, '(4es20.10)') a(i, 1), a(i, 2), a(i, 3), a(i, 4)
    end do
  end subroutine
end program
