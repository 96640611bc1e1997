// Extensions that flang calls as external procedures. Their names are weak, since a program may
// have procedures of its own by these names, and Rust has no weak symbols.
#include <stddef.h>

int _FortranAArgumentCount(void);
void _FortranAGetarg(int *number, char *value, size_t length);
void _FortranASrand(int *seed);

__attribute__((weak)) int iargc_(void) { return _FortranAArgumentCount(); }

__attribute__((weak)) void getarg_(int *number, char *value, size_t length) {
    _FortranAGetarg(number, value, length);
}

__attribute__((weak)) void srand_(int *seed) { _FortranASrand(seed); }
