// Each function is named after the lint that it must get. A `clean` one gets none, and a `helper` is not judged.
void use(int);
void fill(int *);

int uninitialized_read_1(void) { int x; return x + 1; }
int uninitialized_read_2(int c) { int x; if (c) { use(x); } x = 2; return x; }
int dead_store_1(int a) { int x = a * 2; x = 3; return x; }
void dead_store_2(int n) { int last = 0; for (int i = 0; i < n; i++) { last = i; use(i); } }
int constant_condition_1(void) { int flag = 1; if (flag) return 1; return 2; }
int constant_condition_2(int a) { if (a > 5) { if (a > 0) return 1; return 2; } return 3; }
void constant_condition_3(void) { for (int i = 0; i < 10; i++) { if (i >= 10) use(0); use(i); } }
static int helper_level(void) { return 3; }
int constant_condition_4(int a) { if (helper_level() > 4) use(a); return a; }
int unreachable_code_1(int a) { int off = 0; if (off) { use(a); } return a; }
int division_by_zero_1(int a, int b) { if (b == 0) return a / b; return a; }
int out_of_bounds_1(void) { int v[4]; fill(v); return v[4]; }
int out_of_bounds_2(void) { int v[4], i; fill(v); for (i = 0; i < 4; i++) use(v[i]); return v[i]; }

int clean_1(int c) { int x; if (c) x = 1; else x = 2; return x; }
int clean_2(void) { int x; fill(&x); return x; }
int clean_3(int n) { int sum = 0; for (int i = 0; i < n; i++) sum += i; return sum; }
int clean_4(int a, int b) { if (b != 0) return a / b; return 0; }
int clean_5(void) { int v[4], sum = 0; fill(v); for (int i = 0; i < 4; i++) sum += v[i]; return sum; }
int clean_6(unsigned char c) { unsigned char d = c + 1; if (d > c) return 1; return 0; }
void clean_7(void) { volatile int port = 1; port = 2; }
int clean_8(int c) { int x; if (c) x = 1; use(c); if (c) return x; return 0; }

static int helper_divide(int a, int b) { return b ? a / b : 0; }
static int division_by_zero_2(int a, int b) { return a % b; }
int helper_caller(int a) { return division_by_zero_2(a, 0) + helper_divide(a, a); }
static int mode = 1;
void helper_switch(void) { mode = 2; }
int constant_condition_5(int a) { if (mode > 2) use(a); return a; }
int table[3];
int out_of_bounds_3(int i) { if (i > 2) return table[i]; return 0; }
int out_of_bounds_4(void) { int v[2]; int *p = v; fill(v); return p[-1]; }
struct pair { char tag; long value; };
long uninitialized_read_3(void) { struct pair p; p.tag = 1; use(p.tag); return p.value + 1; }
int clean_9(int unused) { struct { int a : 3; int b : 3; } bits; bits.a = 1; return bits.a; }
int clean_10(int i) { if (i > 1) return table[i]; return 0; }
int clean_11(void) { int n = 0; while (1) { use(n); if (++n > 9) return n; } }
static int helper_depth(int n) { return n > 0 ? helper_depth(n - 1) + 1 : 0; }
int clean_12(int n) { if (helper_depth(n) > 100) return 1; return 0; }

int out_of_bounds_5(void) { return table[3]; }
struct pair pairs[2];
long out_of_bounds_6(void) { return pairs[2].value; }
long clean_20(void) { return table[2] + pairs[1].value + "ab"[2]; }
int division_by_zero_3(int a, char b) { if (b == 0) return a / b; return a; }
int constant_condition_6(short b) { if (b > 3) { if (b < 2) use(b); } return b; }
int clean_21(_Bool unused) { return 1; }
void clean_22(int n) { int v[n]; fill(v); }
typedef int vector __attribute__((ext_vector_type(2)));
void clean_23(int a) { vector v; v.x = a; v.y = a; use(v.x); }
int setjmp(void *);
int clean_24(void *point) { int x = 0; if (setjmp(point)) return 10 / x; x = 1; fill(point); return 0; }

void unreachable_code_2(int a) { switch (a & 3) { case 1: use(1); break; case 7: use(7); } }
void unreachable_code_3(unsigned a) { switch (a % 2) { case 0: use(0); break; case 1: use(1); break; default: use(2); } }
void unreachable_code_4(void) { for (int i = 0; i < 4; i++) switch (i) { case 0: use(0); break; case 4: use(4); } }
void clean_25(int a) { switch (a & 3) { case 0: use(0); case 3: use(3); break; default: use(1); } }
int constant_condition_7(void) { int state = 1; switch (state) { case 1: return 4; } return 5; }
int constant_condition_8(void) { int wide = 1; return wide ? 4 : 2; }
int uninitialized_read_4(void) { int x; int y = x + 1; fill(&x); return x + y; }
int uninitialized_read_5(int c) { int x; if (c) fill(&x); else use(x); return 0; }
int uninitialized_read_6(void) { int x; return x & 1; }
void uninitialized_read_7(void) { int x; x &= 1; fill(&x); }
int uninitialized_read_8(void) { struct { unsigned a : 3; } bits; return bits.a; }
int division_by_zero_4(int a) { int x = 0; int y = a / x; fill(&x); return y; }
void dead_store_3(int a) { int unused = 5; use(a); }
int clean_26(int n) { int x, y = 0; for (int i = 0; i < n; i++) { if (i) y += x; fill(&x); } return y; }
int clean_27(int c) { int x = 0; if (c) fill(&x); return 1 / x; }
void clean_28(void) { int x = 1; use(x); x = 2; fill(&x); }
int clean_29(int n) { for (int i = 0; i < n; i++) { int v[n]; fill(v); if (v[0]) continue; if (v[1]) return 1; } return 0; }
int clean_30(void) { __attribute__((cleanup(fill))) int held = 1; return 2; }
