#!/usr/bin/env bash
# Follows the recipe for cargo, and trains with `cargo test` and `cargo bench` too.
. "$(dirname "$0")/../lib/recipes.sh"

export CARGO_NET_OFFLINE=true CARGO_HOME=$scratch/cargo-home
cargo new -q --vcs none --edition 2021 app
cd app
cat >src/main.rs <<'END'
extern "C" {
    static etext: u8;
    fn backtrace(addresses: *mut usize, size: i32) -> i32;
}

/// Graft's copies lie behind the original code.
#[inline(never)]
fn is_optimized() -> bool {
    let mut address = 0;
    unsafe { backtrace(&mut address, 1) == 1 && address > &etext as *const u8 as usize }
}

fn main() {
    let count = (0..1000).filter(|_| is_optimized()).count();
    println!("{}", if count > 0 { "optimized" } else { "stock" });
}

#[test]
fn runs() {
    main()
}
END
follow_recipe Cargo
expect_equal "$(tail -n 1 out) $(cargo run -q --release)" "optimized stock"
expect_equal "$(grep -c Compiling err)" 1

for subcommand in "test --release" bench; do
    # shellcheck disable=SC2086
    program=$(cargo $subcommand -q --no-run --message-format json | jq -r '.executable // empty')
    # shellcheck disable=SC2086
    make_bundle tests-fast "$program" -- cargo $subcommand -q
done

sed -i 's/"stock"/"changed"/' src/main.rs
expect_quietly changed graft run fast -- cargo run -q --release
