// The C procedures of main.f.
#include <complex.h>
#include <stddef.h>

struct span {
    void *start;
    size_t length;
    long tag;
    int last;
};

void fill(struct span *span, short small, long large) {
    static int numbers[] = {4, 5, 6};
    *span = (struct span){numbers, 3, large, small};
}

double complex swap(double complex z) { return cimag(z) + creal(z) * I; }

signed char letter(int n);

signed char next_letter(int n) { return letter(n) == (signed char)n ? n + 1 : 0; }
