! As rate_kernels.c, with explicit-shape, assumed-shape and whole-array forms.
module kernels
  implicit none
contains
  subroutine axpy(n, factor, x, y)
    integer, intent(in) :: n
    real(8), intent(in) :: factor, x(n)
    real(8), intent(inout) :: y(n)
    integer :: i
    do i = 1, n
      y(i) = y(i) + factor * x(i)
    end do
  end subroutine

  subroutine jacobi(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j
    do j = 2, size(old, 2) - 1
      do i = 2, size(old, 1) - 1
        new(i, j) = 0.25d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
      end do
    end do
  end subroutine

  subroutine multiply(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(inout) :: c(n, n)
    integer :: i, j, k
    do j = 1, n
      do k = 1, n
        do i = 1, n
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine
end module

program rates
  use kernels
  implicit none
  character(32) :: name, word
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  real(8) :: seconds, start, now, flops, total
  integer :: n, r, i, j, times, round
  if (command_argument_count() < 2) then
    print '(a)', 'axpy', 'jacobi', 'multiply', 'whole_array', 'squares', 'columns'
    stop
  end if
  call get_command_argument(1, name)
  call get_command_argument(2, word)
  read (word, *) seconds
  n = 200 + command_argument_count() - 2
  allocate (a(n, n), b(n, n), c(n, n))
  a = 0.5d0
  b = 0.25d0
  c = 0
  total = 0
  flops = 0
  times = 3
  call cpu_time(start)
  do round = 1, 2
    select case (name)
    case ('axpy')
      do r = 1, times * 100
        call axpy(5 * n, 1d-9, a, c)
      end do
      flops = flops + 1d3 * n * times
    case ('jacobi')
      do r = 1, times
        call jacobi(a, b)
        call jacobi(b, a)
      end do
      flops = flops + 8d0 * (n - 2)**2 * times
    case ('multiply')
      do r = 1, times / 3
        call multiply(n, a, b, c)
      end do
      flops = flops + 2d0 * n**3 * (times / 3)
    case ('whole_array')
      do r = 1, times
        c = 0.5d0 * c + a * b
      end do
      flops = flops + 3d0 * n * n * times
    case ('squares')
      do r = 1, times
        total = total + sum(a * a)
        a(1, 1) = 1d0 / r
      end do
      flops = flops + 2d0 * n * n * times
    case ('columns')
      do r = 1, times
        do j = 1, n
          do i = 1, n / 10
            c(i, j) = 0.5d0 * c(i, j) + b(i, j)
          end do
        end do
      end do
      flops = flops + 2d0 * n * (n / 10) * times
    end select
    call cpu_time(now)
    times = int(min(times * seconds / max(now - start, 2d-5), 2d7)) + 3
  end do
  print '(f0.0, 1x, f0.6)', flops, now - start
  if (total + sum(c) + sum(a) < 0) print *, total
end program
