// Panics that unwind through destructors, trait objects, reference counts and threads. See tour.c for the argument.
use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

enum Tree {
    Leaf(u32),
    Node(Rc<Tree>, Rc<Tree>),
}

fn build(depth: u32, value: u32) -> Rc<Tree> {
    Rc::new(match depth {
        0 => Tree::Leaf(value % 100),
        _ => Tree::Node(build(depth - 1, value + 1), build(depth - 1, value / 2)),
    })
}

fn total(tree: &Tree) -> u32 {
    match tree {
        Tree::Leaf(value) => *value,
        Tree::Node(left, right) => total(left) + total(right),
    }
}

struct Counted<'a>(&'a Cell<u32>);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + 1);
    }
}

#[inline(never)]
fn transform(value: u32) -> Box<dyn Fn(u32) -> u32> {
    match value % 3 {
        0 => Box::new(move |other| other ^ value),
        _ => Box::new(|other| other / 3),
    }
}

#[inline(never)]
fn step(kind: u32, value: u32) -> u32 {
    match kind {
        0 => transform(value)(77),
        1 => total(&build(5, value)),
        2 if value % 5 == 0 => panic!("small"),
        3 => format!("{:.3} {:x}", f64::from(value) / 7.0, value).bytes().map(u32::from).sum(),
        4 => vec![value; (value % 9) as usize][4],
        5 => (0..20).map(|key| (value % (key + 1), key)).collect::<BTreeMap<_, _>>().values().sum(),
        6 => panic::panic_any(value),
        _ => value + 7,
    }
}

#[inline(never)]
fn descend(depth: u32, kind: u32, value: u32, cleaned: &Cell<u32>) -> u32 {
    let _counted = Counted(cleaned);
    match depth {
        0 => step(kind, value),
        _ => descend(depth - 1, kind, value, cleaned) + 1,
    }
}

fn work(number: u32, kinds: u32) -> String {
    let (mut value, mut sum, mut caught, cleaned) = (number + kinds, 0u32, 0, Cell::new(0));
    for _ in 0..600 {
        value = (value * 75 + 74) % 65537;
        match panic::catch_unwind(AssertUnwindSafe(|| descend(value % 7, value % kinds, value, &cleaned))) {
            Ok(result) => sum += result,
            Err(payload) => {
                caught += 1;
                sum += payload.downcast_ref::<u32>().unwrap_or(&1);
            }
        }
    }
    format!("thread {} sum {} caught {} cleaned {}", number, sum, caught, cleaned.get())
}

fn main() {
    let kinds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    panic::set_hook(Box::new(|_| {}));
    let threads: Vec<_> = (0..4).map(|number| std::thread::spawn(move || work(number, kinds))).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
    println!("done");
}
