// clang gives these functions slots of its own, and none of them deserves a warning.
struct D { D(); ~D(); int x; };
struct W { W(D); ~W(); D member; };
void use(int);
int next();

D made() { D d; use(1); return d; }
D either(int a) { D d; if (a) return d; use(1); return d; }
D *maybe(int a) { return a ? new D : nullptr; }
W *wrapped() { return new W(D()); }
W::~W() { if (next()) return; use(1); }
#ifndef NO_EXCEPTIONS
void caught() { try { use(1); } catch (...) {} }
int handled() { try { use(1); } catch (...) { return 1; } return 0; }
#endif
int scoped() { D d; return d.x; }
int early(int a) { D d; if (a) return 1; use(a); return 2; }
int inner(int a) { { D d; if (a) return 1; } use(a); return 2; }
int several(int a) { D many[3]; if (a) return 1; return 2; }
void once() { for (;;) { D d; break; } use(1); }
int looped(int n) {
  for (int i = 0; i < n; i++) { D d; if (next()) continue; if (next()) break; if (next()) return i; use(i); }
  return 0;
}
char *sized() { int length = 8; return new char[length]; }
int main() { use(1); return 0; }
