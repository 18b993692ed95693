use super::{assert_bare_verdict, check, check_causes, check_reruns};
use crate::support::{Project, assert_hides, assert_shows};

const MINITEST_FAILURES: [&str; 4] = [
    "failed CartTest › test_parses lib/cart.rb:3",
    "failed CartTest › test_rounds test/cart_test.rb:14",
    "failed stock › GET /items/1 › isn't empty test/stock_test.rb:5",
    "failed stock › offline › counts test/stock_test.rb:10 setup",
];

#[test]
#[ignore = "needs Ruby"]
fn rspec_names_each_failure_and_the_line_that_runs_it() {
    let project = Project::copy_of("tests/fixtures/rspec");
    let expected = [
        "failed cart › behaves like a list › has one item spec/cart_spec.rb:2",
        "failed cart › total › parses spec/cart_spec.rb:17",
        "failed cart › total › rounds spec/cart_spec.rb:11",
        "failed stock › counts spec/cart_spec.rb:26 setup",
    ];
    let summary = check(&project, "rspec", [2, 1], &expected);
    assert_shows(&summary["causes"], &["got: 3", "Caused by: ArgumentError", "no database"]);
    check_reruns(&project, &summary, "\n1 example, 1 failure");
    assert_bare_verdict(&project, "rspec", &summary);
}

#[test]
#[ignore = "needs Ruby"]
fn minitest_reports_through_bundler_and_rake() {
    let project = Project::copy_of("tests/fixtures/minitest");
    let summary = check(&project, "bundle exec rake test", [2, 1], &MINITEST_FAILURES);
    assert_shows(&summary["causes"], &["Actual: 3", "bundle exec ruby -Ilib -Itest test/cart_test.rb"]);
    check_reruns(&project, &summary, "\n1 runs, ");
}

#[test]
#[ignore = "needs Ruby"]
fn calls_are_tied_to_their_examples() {
    let project = Project::copy_of("tests/fixtures/rspec");
    let expected = ["failed api › orders api.rb:21", "failed api › pays api.rb:18"];
    check(&project, "GLASSBOX_TRACE_ID=trace-7 rspec api.rb", [0, 0], &expected);
    for (path, test, sent, body) in [
        ("/pay", "api › pays", "amount=7", "ledger is locked"),
        ("/order", "api › orders", "item=3", "stock is locked"),
    ] {
        let request = project.query(&["network_request_full", path]);
        assert_eq!(["test", "request_body", "response_body"].map(|key| &request[key]), [test, sent, body]);
        assert_eq!(request["request_headers"]["x-agent-trace-id"], "trace-7");
    }
}

#[test]
#[ignore = "needs Ruby"]
fn what_fails_outside_tests_is_named() {
    let project = Project::new();
    project.write("a_spec.rb", "require 'absent_gem'");
    check_causes(&project, "rspec a_spec.rb", &["load-error", "absent_gem"]);
    project.write("b_spec.rb", "RSpec.describe('b') { after(:all) { raise 'no cleanup' }; it('passes') {} }");
    check_causes(&project, "rspec b_spec.rb", &["global-error", "no cleanup"]);
    project.write("a_test.rb", "require 'minitest/autorun'\nrequire 'absent_gem'");
    check_causes(&project, "ruby a_test.rb", &["load-error", "absent_gem", "a_test.rb:2"]);
    project.write("b_test.rb", "require 'minitest/autorun'\nclass B <");
    check_causes(&project, "ruby b_test.rb", &["b_test.rb:2", "syntax error"]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_test_that_hangs_shows_its_stack() {
    let project = Project::new();
    let source = "require 'minitest/autorun'\ndef wait_for_lock\n  sleep\nend\ndescribe('lock') { it('opens') { wait_for_lock } }";
    project.write("lock_test.rb", source);
    let summary = project.run(&["--timeout", "5s"], "ruby lock_test.rb");
    assert_eq!(summary["status"], "TIMEOUT");
    assert_shows(&summary["causes"], &["lock › opens", "lock_test.rb:3", "wait_for_lock"]);
}

#[test]
#[ignore = "needs Ruby"]
fn without_the_hook_the_printed_failures_are_read() {
    let (project, expected) =
        (Project::copy_of("tests/fixtures/rspec"), ["failed cart total rounds spec/cart_spec.rb:11"]);
    let summary = check(&project, "RUBYOPT= rspec -e rounds -e builds", [1, 0], &expected);
    assert_shows(&summary, &["the rspec hook never reported", "got: 3"]);

    let project = Project::copy_of("tests/fixtures/minitest");
    let summary =
        check(&project, "RUBYOPT= ruby -Ilib test/cart_test.rb -e test_parses", [1, 1], &MINITEST_FAILURES[1..2]);
    assert_shows(&summary, &["the minitest hook never reported", "Actual: 3"]);
}

#[test]
#[ignore = "needs Ruby"]
fn a_program_sees_nothing_of_the_hooks() {
    let project = Project::new();
    let source = "require 'minitest/autorun'; require 'net/http'
        describe('a') { it('looks') { File.write('seen', [Thread.list.size, Object.constants.sort, Net::HTTP.ancestors,
          caller, ENV['RUBYOPT'], `printenv RUBYOPT`].inspect) } }";
    project.write("a_test.rb", source).bare("ruby -w a_test.rb");
    let bare = std::fs::read_to_string(project.path("seen")).unwrap();
    let summary = project.run(&[], "ruby -w a_test.rb 2>warnings");
    assert_eq!(summary["tests"]["passed"], 1);
    assert_hides(&summary, &["hook"]);
    assert_eq!(
        ["seen", "warnings"].map(|path| std::fs::read_to_string(project.path(path)).unwrap()),
        [bare.as_str(), ""]
    );
}
