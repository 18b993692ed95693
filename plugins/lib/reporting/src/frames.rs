//! Where a line of a failure points in the source code.

use glassbox_sdk::Location;
use glassbox_sdk::stack::{self, Frame};

/// The place that a line names, if that is in the user's own code.
pub fn own_location(line: &str) -> Option<Location> {
    first_place(line).filter(Frame::is_user).map(Location::from)
}

/// The first place that a line names, as a frame or within prose.
pub fn location(line: &str) -> Option<Location> {
    first_place(line).map(Location::from)
}

fn first_place(line: &str) -> Option<Frame<'_>> {
    stack::frame(line).into_iter().chain(stack::places(line)).find(|place| stack::has_source_extension(place.file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, expected: &str) {
        let found = own_location(line).map(|at| format!("{} {} {}", at.file, at.line, at.column));
        assert_eq!(found.unwrap_or_default(), expected);
    }

    #[test]
    fn frames_of_each_language() {
        check("    at pay (/my shop/app/(cart)/v2/pay.ts:7:12)", "/my shop/app/(cart)/v2/pay.ts 7 12");
        check("    at file:///shop/pay.mjs:7:12", "/shop/pay.mjs 7 12");
        check("    at pay (http://shop.test:8080/pay.js:7:12)", "http://shop.test:8080/pay.js 7 12");
        check("\tat shop.PayTest.pays(PayTest.java:7)", "PayTest.java 7 0");
        check(r"   at Shop.Pay(Int32 a) in C:\My Shop\Pay.cs:line 7", r"C:\My Shop\Pay.cs 7 0");
        check("  File \"/shop/pay.py\", line 7, in pay", "/shop/pay.py 7 0");
        check("#0 /shop/Pay.php(7): pay()", "/shop/Pay.php 7 0");
        check("thread 'pays' panicked at src/pay.rs:7:12:", "src/pay.rs 7 12");
        check("  at t/pay.t line 7.", "t/pay.t 7 0");
    }

    #[test]
    fn libraries_and_lookalikes_are_passed_over() {
        check(r"    at run (C:\shop\node_modules\jest\run.js:1:2)", "");
        check("\tat app//org.junit.Assert.fail(Assert.java:89)", "");
        check("connect to db.example.com:5432 failed in list.get(3)", "");
    }
}
