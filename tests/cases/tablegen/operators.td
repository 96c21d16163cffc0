class Thing<int n> { int v = n; }
def one : Thing<1>;
def two : Thing<2>;
def op;
def other;
defvar numbers = [3, 1, 4, 1, 5];
defvar tree = (op:$root 1:$a, "s":$b, $c, (op two));

def arithmetic {
  list<int> all = [!add(1, 2, 3), !sub(1, 2), !mul(2, 3, 4), !div(-7, 2), !and(6, 3), !or(4, 1),
                   !xor(5, 1), !shl(1, 62), !sra(-8, 1), !srl(-8, 60), !not(3), !logtwo(9), 0xff];
  list<bit> order = [!eq("a", "a"), !ne(one, two), !lt("a", "b"), !le(2, 2), !gt(1, 2), !ge(0b11, 3)];
  bits<4> negative = -3;
  int sliced = 0xf0{7-4};
  string sign = !cond(!lt(1, 0): "negative", true: "positive");
}
def strings {
  list<string> all = [!strconcat("a", "b", "c"), !subst("a", "xy", "banana"), !substr("banana", 2),
                      !substr("banana", 1, 3), !tolower("AbC"), !toupper("AbC"), "n" # 1 # one # numbers,
                      !interleave(numbers, ", "), !cast<string>(one), !cast<string>(12),
                      !repr(numbers), !repr((op 1:$a, "s"))];
  list<int> found = [!find("banana", "na"), !find("banana", "na", 3), !find("a", "b"), !size("abc"),
                     !match("banana", "^b(an)+a$"), !match("a", "[0-9]"), !empty("")];
}
def lists {
  list<list<int>> all = [!listconcat(numbers, [9], []<int>), [0] # numbers, !tail(numbers),
                         !listsplat(7, 3), !listremove(numbers, [1]), !listflatten([[1], [2, 3]]),
                         !range(3), !range(1, 8, 3), !range(5, 0, -2), !range(4, 0), !range(numbers),
                         !filter(n, numbers, !gt(n, 2)), !foreach(n, numbers, !mul(n, n)),
                         numbers[1...3], numbers[4-2, 0], numbers[1,]];
  list<int> single = [!head(numbers), numbers[2], !foldl(0, numbers, sum, n, !add(sum, n))];
}
def folds {
  list<string> texts = [!foldl("", numbers, all, n, all # "," # n),
                        !foldl("none", []<int>, all, n, all # n),
                        !foldl("<", ["a", "b"], all, s, !strconcat(all, s, ">")),
                        !foldl("x", numbers, all, n, all # !size(all)),
                        !foldl("x", numbers, all, n, n # all)];
  list<list<int>> ints = [!foldl([0], numbers, all, n, all # [n] # numbers),
                          !foldl([0], numbers, all, n, !listconcat(all, [!head(all), all[0]])),
                          !foldl([]<int>, numbers, outer, n, !listconcat(outer,
                            !foldl([n], numbers, inner, m, !listconcat(inner, [!mul(n, m)])))),
                          !foldl([]<int>, numbers, outer, n, !listconcat(outer,
                            !foldl([n], [1], inner, m, !listconcat(inner, [!size(outer)]))))];
}
def dags {
  list<dag> all = [!con(tree, (op 2:$d)), !dag(op, [1, 2], ["x", ?]), !dag(op, ?, ["x"]),
                   !setdagop(tree, other), !setdagarg(tree, "b", 9), !setdagname(tree, 0, "z"),
                   !foreach(x, (op one, (op one)), !subst(one, two, x))];
  int first = !getdagarg<int>(tree, 0);
  int mistyped = !getdagarg<int>(tree, "b");
  string name = !getdagname(tree, 2);
  string root = !getdagopname(!setdagopname(tree, "top"));
  Thing operator = !getdagop<Thing>((one 1));
  int size = !size(tree);
}
def records {
  list<bit> tests = [!isa<Thing>(one), !isa<Thing>(op), !exists<Thing>("two"), !exists<Thing>("op"),
                     !initialized(?), !initialized(one)];
  list<Thing> every = !instances<Thing>();
  list<Thing> some = !instances<Thing>("^t");
  int found = !cast<Thing>("t" # "wo").v;
}
