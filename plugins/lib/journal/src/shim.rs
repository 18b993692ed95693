//! Scripts that stand in for a program on `PATH`, to mend the environment that it gets.

/// Runs the shell script `restore`, and then the real program of the shim's own name.
pub fn script(restore: &str) -> String {
    [restore, include_str!("../hooks/run-real-program.sh")].concat()
}
