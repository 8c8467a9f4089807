(* Exceptions, closures, a moving collector and threads. Parallel is one module for OCaml 4 and another for OCaml 5.
   See tour.c for the argument. *)
exception Small
exception Large of int

type tree = Leaf of int | Node of tree * tree
type state = { mutable sum : int; mutable caught : int; mutable cleaned : int; mutable kept : tree list }

module Counts = Map.Make (Int)

let rec build depth value =
  if depth = 0 then Leaf (value mod 100) else Node (build (depth - 1) (value + 1), build (depth - 1) (value / 2))

let rec total = function Leaf value -> value | Node (left, right) -> total left + total right

let step state kind value =
  match kind with
  | 0 -> List.fold_left ( + ) 0 (List.init (value mod 50) (fun index -> index * value))
  | 1 ->
      let tree = build 8 value in
      state.kept <- tree :: state.kept;
      total tree
  | 2 -> if value mod 5 = 0 then raise Small else value + 2
  | 3 -> Hashtbl.hash (Printf.sprintf "%.3f %x" (float value /. 7.) value)
  | 4 -> (Array.make (value mod 9) value).(4)
  | 5 -> Counts.cardinal (List.fold_left (fun map key -> Counts.add (value mod key) key map) Counts.empty [ 3; 50; 99 ])
  | 6 -> raise (Large value)
  | _ -> Parallel.suspend_around (fun () -> total (build 6 value))

let rec descend state depth kind value =
  Fun.protect
    ~finally:(fun () -> state.cleaned <- state.cleaned + 1)
    (fun () -> if depth = 0 then step state kind value else descend state (depth - 1) kind value + 1)

let work number kinds =
  let state = { sum = 0; caught = 0; cleaned = 0; kept = [] } and value = ref (number + kinds) in
  let count amount =
    state.caught <- state.caught + 1;
    amount
  in
  for round = 1 to 600 do
    value := ((!value * 75) + 74) mod 65537;
    let result =
      try descend state (!value mod 7) (!value mod kinds) !value with
      | Small | Invalid_argument _ -> count 1
      | Large amount -> count amount
    in
    state.sum <- state.sum + result;
    if kinds > 4 && round mod 200 = 0 then Gc.compact ()
  done;
  let sum = List.fold_left (fun sum tree -> sum + total tree) state.sum state.kept in
  Printf.sprintf "thread %d sum %d caught %d cleaned %d" number sum state.caught state.cleaned

let () =
  let kinds = int_of_string Sys.argv.(1) in
  Printexc.record_backtrace true;
  List.init 4 (fun number -> Parallel.start (fun () -> work number kinds))
  |> List.iter (fun finish -> print_endline (finish ()));
  Printf.printf "collected %b\ndone\n" ((Gc.quick_stat ()).minor_collections > 0)
