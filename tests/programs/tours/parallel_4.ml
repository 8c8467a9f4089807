(* For tour.ml under OCaml 4, which has system threads. *)
let start work =
  let result = ref "" in
  let thread = Thread.create (fun () -> result := work ()) () in
  fun () ->
    Thread.join thread;
    !result

let suspend_around work = work () + work ()
