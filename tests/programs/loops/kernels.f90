! Fortran loops, marked as in kernels.c.
subroutine axpy(n, a, x, y)
  implicit none
  integer :: n, i
  real(8) :: a, x(n), y(n)

  do i = 1, n ! axpy{
    y(i) = y(i) + a * x(i) ! }axpy
  end do ! }axpy
end subroutine

subroutine relax(n, m, u, v, change)
  implicit none
  integer :: n, m, i, j
  real(8) :: u(n, m), v(n, m), change, next

  change = 0
  do j = 2, m - 1 ! columns{
    do i = 2, n - 1 ! cells{
      next = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      change = change + (next - u(i, j))**2
      v(i, j) = next ! }cells }columns
    end do ! }cells }columns
  end do ! }columns
end subroutine

subroutine whole(a, b, c, total)
  implicit none
  real(8) :: a(:), b(:), c(:), total

  a = b + 2 * c ! whole{ }whole
  total = sum(a * b) ! total{ }total
end subroutine

subroutine halve(x, steps)
  implicit none
  real(8) :: x
  integer :: steps

  steps = 0
  do while (x > 1d-9) ! halve{
    x = x / (2 + x)
    steps = steps + 1 ! }halve
  end do ! }halve
end subroutine

subroutine checked(n, a)
  implicit none
  integer :: n, i
  real(8) :: a(n)

  do i = 1, n, 2 ! checked{
    if (a(i) < 0) stop 3
    a(i) = sqrt(a(i)) ! }checked
  end do ! }checked
end subroutine

subroutine shared(n, m, a, total)
  implicit none
  integer :: n, m, i, j
  real(8) :: a(n, m), total

  !$omp parallel do private(i) &
  !$omp reduction(+:total)
  do j = 1, m ! shared{
    do i = 1, n ! own{
      total = total + a(i, j)**2 ! }own }shared
    end do ! }own }shared
  end do ! }shared
  !$omp end parallel do
end subroutine

program kernels
end program
