module faults
  implicit none
contains
  function total(a, n)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n)
    real(8) :: total
    integer :: i
    total = 0
    do i = 1, n
      total = total + a(i)
    end do
  end function

  subroutine along_row(a, n, row)
    integer, intent(in) :: n, row
    real(8), intent(inout) :: a(n, n)
    integer :: j
    do j = 1, n
      a(row, j) = 2 * a(row, j) + 1
    end do
  end subroutine
end module
