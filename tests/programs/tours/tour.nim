# Exceptions, closures, a collector of cycles, and threads. See tour.c for the argument.
import std/[os, sequtils, sets, strformat, strutils]

type
  Large = object of CatchableError
  Tree = ref object
    parent, left, right: Tree
    value: int
  State = object
    kinds, value, sum, caught, cleaned: int

proc build(parent: Tree, depth, value: int): Tree =
  result = Tree(parent: parent, value: value mod 100)
  if depth > 0:
    result.left = build(result, depth - 1, value + 1)
    result.right = build(result, depth - 1, value div 2)

proc total(tree: Tree): int =
  if tree.left == nil: tree.value else: tree.left.total + tree.right.total

proc step(kind, value: int): int =
  case kind
  of 0: value * 3
  of 1: build(nil, 5, value).total
  of 2: (if value mod 5 == 0: raise newException(ValueError, "small") else: value + 2)
  of 3: len(&"{value / 7:.3f} {value:x}")
  of 4: parseInt(if value mod 3 == 0: "x" else: $value)
  of 5: toSeq(1 .. 20).map(proc (divisor: int): int = value mod divisor).toHashSet.len
  of 6: raise newException(Large, $value)
  else: value + 7

proc descend(own: ptr State, depth: int): int =
  try:
    result = if depth == 0: step(own.value mod own.kinds, own.value) else: own.descend(depth - 1) + 1
  finally:
    inc own.cleaned

proc work(own: ptr State) {.thread.} =
  for round in 1 .. 600:
    own.value = (own.value * 75 + 74) mod 65537
    try:
      own.sum += own.descend(own.value mod 7)
    except Large as large:
      own.sum += parseInt(large.msg)
    except ValueError:
      inc own.caught
    if round mod 200 == 0:
      GC_fullCollect()

var
  states: array[4, State]
  threads: array[4, Thread[ptr State]]
let kinds = parseInt(paramStr(1))
for number in 0 .. 3:
  states[number] = State(kinds: kinds, value: number + kinds)
  createThread(threads[number], work, addr states[number])
joinThreads(threads)
for number, own in states:
  echo &"thread {number} sum {own.sum} caught {own.caught} cleaned {own.cleaned}"
echo "done"
