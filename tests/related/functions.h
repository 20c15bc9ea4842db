// What the functions share with their driver.
extern long counter;

// Records its arguments and two elements, and changes one of them and `counter`.
long observe(long *p, int n);
