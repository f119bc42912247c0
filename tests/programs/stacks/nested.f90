! A deep nest of routines with large fixed and automatic arrays. Each does some of the work.
module nest
  implicit none
contains
  recursive subroutine outer(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: fixed(40000)
    call fill(fixed, size(fixed), total)
    call middle(n, total)
    total = total + sum(fixed) * 1d-9
  end subroutine

  subroutine middle(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: automatic(n)
    call fill(automatic, n, total)
    call descend(12, n / 8, total)
    call inner(n, total)
    total = total + sum(automatic) * 1d-9
  end subroutine

  recursive subroutine descend(depth, n, total)
    integer, intent(in) :: depth, n
    real(8), intent(inout) :: total
    real(8) :: automatic(n), fixed(2000)
    call fill(automatic, n, total)
    call fill(fixed, size(fixed), total)
    if (depth > 1) call descend(depth - 1, n, total)
    total = total + (sum(automatic) + sum(fixed)) * 1d-9
  end subroutine

  recursive subroutine inner(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: fixed(20000)
    call fill(fixed, size(fixed), total)
    call kernel(n, total)
    total = total + sum(fixed) * 1d-9
  end subroutine

  subroutine kernel(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: automatic(n)
    integer :: i
    do i = 1, n
      automatic(i) = exp(-i * 1d-5) + sin(total + i)
    end do
    call fill(automatic, n / 2, total)
    total = total + sum(automatic) * 1d-9
  end subroutine

  subroutine fill(array, n, seed)
    integer, intent(in) :: n
    real(8), intent(out) :: array(n)
    real(8), intent(in) :: seed
    integer :: i
    do i = 1, n
      array(i) = sqrt(seed + i)
    end do
  end subroutine
end module

program nested
  use nest
  implicit none
  real(8) :: total, now, seconds
  character(32) :: word
  call get_command_argument(1, word)
  read (word, *) seconds
  total = 1
  now = 0
  do while (now < seconds)
    call outer(30000 + command_argument_count(), total)
    total = mod(total, 7d0)
    call cpu_time(now)
  end do
  print *, total
end program
