# Install flang 22, which the Fortran tests need, and gfortran, whose output they compare with.
install-flang: (system "flang-22" "gfortran")
