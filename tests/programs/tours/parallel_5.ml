(* For tour.ml under OCaml 5, which has domains, and effect handlers that run on small stacks of their own. *)
type _ Effect.t += Ask : int Effect.t

let start work =
  let domain = Domain.spawn work in
  fun () -> Domain.join domain

(* The recursion is deep enough that the stack has to grow, and the handler allocates while that stack is suspended. *)
let suspend_around work =
  let rec deepen depth = if depth = 0 then work () + Effect.perform Ask else deepen (depth - 1) + 1 in
  let handle (type a) (request : a Effect.t) =
    match request with
    | Ask -> Some (fun (rest : (a, int) Effect.Deep.continuation) -> Effect.Deep.continue rest (work ()))
    | _ -> None
  in
  Effect.Deep.try_with deepen 300 { effc = handle }
