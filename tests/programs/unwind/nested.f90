! Nested procedures with fixed and automatic arrays, whose frames -Ofast realigns.
! It raises SIGUSR2 before and after one round. With an argument it goes on for ever.
module layers
  implicit none
contains
  recursive subroutine descend(depth, n, field)
    integer, intent(in) :: depth, n
    real(8), intent(inout) :: field(n)
    real(8) :: automatic(n), fixed(2000)
    automatic = field * 0.5d0 + depth
    fixed(1:n) = sqrt(abs(automatic))
    call smooth(n, fixed, automatic)
    if (depth > 0) call descend(depth - 1, n, automatic)
    field = automatic + fixed(1:n)
  end subroutine

  subroutine smooth(n, a, b)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n), b(n)
    real(8) :: work(n, 2)
    work(:, 1) = cshift(a, 1)
    work(:, 2) = b / (1 + sum(abs(b)))
    b = sum(work, dim=2) * 0.25d0
  end subroutine
end module

program nested
  use layers
  implicit none
  integer, parameter :: sigusr2 = 12
  real(8), allocatable :: field(:)
  allocate(field(20 + 100 * command_argument_count()), source=1d0)
  call kill(getpid(), sigusr2)
  do
    call descend(6, size(field), field)
    if (command_argument_count() == 0) exit
  end do
  call kill(getpid(), sigusr2)
  print *, field(1)
end program
