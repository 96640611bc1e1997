C     The procedures of main.f, in a file that is linked after it.
      BLOCK DATA
      INTEGER GIVEN(3)
      COMMON /FILLED/ GIVEN
      DATA GIVEN /1, 2, 3/
      END

      SUBROUTINE GROW
      INTEGER ALL(5000)
      COMMON /GROWS/ ALL
      ALL = 9
      END

      COMPLEX FUNCTION SQUARE(Z)
      COMPLEX Z
      SQUARE = Z * Z
      END

      CHARACTER*(*) FUNCTION NAMED(N)
      WRITE (NAMED, '(A,I1)') 'NO. ', N
      END

      SUBROUTINE APPLY(F)
      COMPLEX F
      EXTERNAL F
      PRINT *, F((0.0, 1.0))
      END

      SUBROUTINE WORDS(WORD)
      INTEGER WORD
      PRINT *, WORD
      END

      SUBROUTINE THRICE(ACTION)
      EXTERNAL ACTION
      DO I = 1, 3
        CALL ACTION(I)
      END DO
      END

C     Either array is larger than the stack.
      SUBROUTINE LARGE(N)
      REAL*8 FIXED(3000000), SIZED(N)
      CALL SPREAD(FIXED, SIZED, N)
      PRINT *, FIXED(N) + SIZED(1)
      END

      SUBROUTINE SPREAD(A, B, N)
      REAL*8 A(*), B(N)
      DO I = 1, N
        A(I) = 1
      END DO
      B = 2
      END

C     The bounds of this loop do not fit in 32 bits.
      SUBROUTINE STRIDE(N)
      INTEGER*8 N, I
      DO I = 1, N, N / 3
        PRINT *, I
      END DO
      END

      SUBROUTINE CHOOSE(*)
      RETURN 1
      END

      FUNCTION LETTER(N) BIND(C)
      USE ISO_C_BINDING
      INTEGER(C_INT), VALUE :: N
      CHARACTER(C_CHAR) LETTER
      LETTER = CHAR(N)
      END
