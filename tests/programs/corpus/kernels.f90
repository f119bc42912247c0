! The loops of kernels.c, under the same names.
module kernels
  implicit none
contains

  subroutine copy(n, a, b) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i)
    end do
  end subroutine

  subroutine fill(n, a, s) bind(c)
    integer(8), value :: n
    real(4) :: a(n)
    real(4), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s
    end do
  end subroutine

  subroutine scaled(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(i)
    end do
  end subroutine

  subroutine add_float(n, a, b, c) bind(c)
    integer(8), value :: n
    real(4) :: a(n), b(n), c(n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i) + c(i)
    end do
  end subroutine

  subroutine triad(n, a, b, c, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n), c(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = b(i) + s * c(i)
    end do
  end subroutine

  subroutine axpy_float(n, a, b, s) bind(c)
    integer(8), value :: n
    real(4) :: a(n), b(n)
    real(4), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = a(i) + s * b(i)
    end do
  end subroutine

  subroutine horner(n, a, b, s, t) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    real(8), value :: s, t
    integer(8) :: i
    do i = 1, n
      a(i) = ((b(i) + s) * b(i) + t) * b(i) + s
    end do
  end subroutine

  subroutine two_results(n, a, b, c, d) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n), c(n), d(n)
    integer(8) :: i
    do i = 1, n
      a(i) = c(i) + d(i)
      b(i) = c(i) * d(i)
    end do
  end subroutine

  subroutine total(n, a, answer) bind(c)
    integer(8), value :: n
    real(8) :: a(n)
    real(8) :: answer
    real(8) :: s
    integer(8) :: i
    s = 0
    do i = 1, n
      s = s + a(i)
    end do
    answer = s
  end subroutine

  subroutine dot(n, a, b, answer) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    real(8) :: answer
    real(8) :: s
    integer(8) :: i
    s = 0
    do i = 1, n
      s = s + a(i) * b(i)
    end do
    answer = s
  end subroutine

  subroutine norm_float(n, a, answer) bind(c)
    integer(8), value :: n
    real(4) :: a(n)
    real(4) :: answer
    real(4) :: s
    integer(8) :: i
    s = 0
    do i = 1, n
      s = s + a(i) * a(i)
    end do
    answer = s
  end subroutine

  subroutine total_int(n, a, answer) bind(c)
    integer(8), value :: n
    integer(4) :: a(n)
    integer(4) :: answer
    integer(4) :: s
    integer(8) :: i
    s = 0
    do i = 1, n
      s = s + a(i)
    end do
    answer = s
  end subroutine

  subroutine sparse_dot(n, a, b, at, answer) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(*)
    integer(4) :: at(n)
    real(8) :: answer
    real(8) :: s
    integer(8) :: i
    s = 0
    do i = 1, n
      s = s + a(i) * b(at(i))
    end do
    answer = s
  end subroutine

  subroutine stencil3(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(0:n + 1)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * (b(i - 1) + b(i) + b(i + 1))
    end do
  end subroutine

  subroutine difference_float(n, a, b) bind(c)
    integer(8), value :: n
    real(4) :: a(n), b(n + 1)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i + 1) - b(i)
    end do
  end subroutine

  subroutine stencil5(n, m, a, b) bind(c)
    integer(8), value :: n
    integer(8), value :: m
    real(8) :: a(m, n), b(m, n)
    integer(8) :: j
    integer(8) :: i
    do j = 2, n - 1
      do i = 2, m - 1
        a(i, j) = b(i - 1, j) + b(i + 1, j) + b(i, j - 1) + b(i, j + 1)
      end do
    end do
  end subroutine

  subroutine stride2(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(2 * n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(2 * i)
    end do
  end subroutine

  subroutine stride5_store(n, a, b, s) bind(c)
    integer(8), value :: n
    real(4) :: a(5 * n), b(n)
    real(4), value :: s
    integer(8) :: i
    do i = 1, n
      a(5 * i) = s * b(i)
    end do
  end subroutine

  subroutine column(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(100, n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s + b(7, i)
    end do
  end subroutine

  subroutine column_of_any(n, m, a, b, s) bind(c)
    integer(8), value :: n
    integer(8), value :: m
    real(8) :: a(n), b(m, n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s + b(1, i)
    end do
  end subroutine

  subroutine reverse(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(n + 1 - i)
    end do
  end subroutine

  subroutine backwards_float(n, a, b) bind(c)
    integer(8), value :: n
    real(4) :: a(n), b(n)
    integer(8) :: i
    do i = n, 1, -1
      a(i) = a(i) + b(i)
    end do
  end subroutine

  subroutine gather(n, a, b, at, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(*)
    integer(4) :: at(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(at(i))
    end do
  end subroutine

  subroutine scatter_float(n, a, b, at, s) bind(c)
    integer(8), value :: n
    real(4) :: a(*), b(n)
    integer(4) :: at(n)
    real(4), value :: s
    integer(8) :: i
    do i = 1, n
      a(at(i)) = s * b(i)
    end do
  end subroutine

  subroutine histogram(n, a, b, at) bind(c)
    integer(8), value :: n
    real(8) :: a(*), b(n)
    integer(4) :: at(n)
    integer(8) :: i
    do i = 1, n
      a(at(i)) = a(at(i)) + b(i)
    end do
  end subroutine

  subroutine divide(n, a, b, c) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n), c(n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i) / c(i)
    end do
  end subroutine

  subroutine root(n, a, b) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    integer(8) :: i
    do i = 1, n
      a(i) = sqrt(b(i))
    end do
  end subroutine

  subroutine widen(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n)
    real(4) :: b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(i)
    end do
  end subroutine

  subroutine narrow(n, a, b, s) bind(c)
    integer(8), value :: n
    real(4) :: a(n)
    real(8) :: b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = real(s + b(i), 4)
    end do
  end subroutine

  subroutine from_int(n, a, b) bind(c)
    integer(8), value :: n
    real(4) :: a(n)
    integer(4) :: b(n)
    integer(8) :: i
    do i = 1, n
      a(i) = real(b(i), 4)
    end do
  end subroutine

  subroutine add_int(n, a, b, c) bind(c)
    integer(8), value :: n
    integer(4) :: a(n), b(n), c(n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i) + c(i)
    end do
  end subroutine

  subroutine xor_bytes(n, a, b) bind(c)
    integer(8), value :: n
    integer(1) :: a(n), b(n)
    integer(8) :: i
    do i = 1, n
      a(i) = ieor(a(i), b(i))
    end do
  end subroutine

  subroutine complex_product(n, a, b, c) bind(c)
    integer(8), value :: n
    complex(8) :: a(n), b(n), c(n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(i) * c(i)
    end do
  end subroutine

  subroutine lengths(n, a, b) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(3, n)
    integer(8) :: i
    do i = 1, n
      a(i) = b(1, i) * b(1, i) + b(2, i) * b(2, i) + b(3, i) * b(3, i)
    end do
  end subroutine

  subroutine one_field(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(3, n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * b(2, i)
    end do
  end subroutine

  subroutine conditional(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(n), b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      if (b(i) > 0) a(i) = s * b(i)
    end do
  end subroutine

  subroutine recurrence(n, a, b, s) bind(c)
    integer(8), value :: n
    real(8) :: a(0:n), b(n)
    real(8), value :: s
    integer(8) :: i
    do i = 1, n
      a(i) = s * a(i - 1) + b(i)
    end do
  end subroutine

  subroutine matrix_vector(n, m, a, b, c) bind(c)
    integer(8), value :: n
    integer(8), value :: m
    real(8) :: a(n), b(m, n), c(m)
    real(8) :: s
    integer(8) :: j
    integer(8) :: i
    do j = 1, n
      s = 0
      do i = 1, m
        s = s + b(i, j) * c(i)
      end do
      a(j) = s
    end do
  end subroutine

end module
