// The C procedures of strings.f90.
#include <stddef.h>

void show(const char *text, int length, const char *mark);

int count_of(const char *text, char wanted) {
    int count = 0;
    while (*text) count += *text++ == wanted;
    return count;
}

void call_back(void (*procedure)(const char *, int, const char *)) {
    show("by name", 7, "!");
    procedure("by pointer", 10, NULL);
}
