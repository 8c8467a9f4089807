// Panics unwind through moved frames, drop what those hold, and are caught or passed on.
use std::panic;

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        println!("dropping {}, panicking: {}", self.0, std::thread::panicking());
    }
}

#[no_mangle]
#[inline(never)]
fn may_panic(round: u32) -> u32 {
    let _guard = Guard(round);
    if round % 2 == 1 {
        panic::panic_any(round);
    }
    round
}

#[no_mangle]
#[inline(never)]
fn pass_on(round: u32) -> u32 {
    let _guard = Guard(100 + round);
    panic::catch_unwind(|| may_panic(round)).unwrap_or_else(|cause| panic::resume_unwind(cause))
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let rounds = if std::env::args().any(|word| word == "train") { 1 } else { 6 };
    for round in 0..rounds {
        let result = panic::catch_unwind(|| pass_on(round));
        println!("{:?}", result.map_err(|cause| cause.downcast::<u32>().ok()));
    }
}
