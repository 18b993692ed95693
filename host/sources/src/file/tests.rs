//! The orders of writes and polls that a test of the binary cannot force.

use super::*;
use std::process::Command;

/// Runs `before`, starts to watch `app.log`, and polls after each of `steps`.
#[track_caller]
fn check(before: &str, steps: &[&str], expect: &str) {
    let folder = tempfile::tempdir().unwrap();
    let shell =
        |line: &str| assert!(Command::new("sh").args(["-ec", line]).current_dir(&folder).status().unwrap().success());
    shell(before);
    let mut watch = Watch::new(
        &folder.path().join("app.log"),
        Reach::default(),
        Spool::create(&folder.path().join("spool")).unwrap(),
    );
    for step in steps {
        shell(step);
        watch.poll();
    }
    let collected = watch.finish();
    assert_eq!(collected.warnings, [""; 0]);
    assert!(!collected.before_run);
    assert_eq!(io::read_to_string(collected.log.reader()).unwrap(), expect);
}

#[test]
fn a_renamed_file_is_read_to_its_end_without_mixing_lines() {
    let rotate = "printf 'a\\nb' >>app.log; mv app.log app.log.1; echo c >app.log";
    check("echo old >app.log", &[rotate, "echo ' ends' >>app.log.1"], "a\nc\nb ends\n");
}

#[test]
fn lines_that_only_reached_the_copy_are_found_there() {
    let rotate = "echo b >>app.log; cp app.log app-1.log; echo c >app.log";
    check("echo old >app.log", &["echo a >>app.log", rotate], "a\nb\nc\n");
}

#[test]
fn an_older_log_with_the_same_start_is_not_taken_for_a_copy() {
    let before = "printf 'start\\nstale\\n' >app.log.1; touch -t 200001010000 app.log.1; echo start >app.log";
    check(before, &[":", "echo new >app.log"], "new\n");
}

#[test]
fn truncation_is_seen_though_the_file_grew_past_its_old_size() {
    check("echo old >app.log", &["echo 'longer than before' >app.log"], "longer than before\n");
}

#[test]
fn the_hole_left_by_a_writer_that_does_not_append_is_skipped() {
    let write_at_old_offset = "echo new | dd of=app.log bs=1 seek=4 2>/dev/null";
    check("echo old >app.log", &[&format!(": >app.log; {write_at_old_offset}")], "new\n");
    check("echo old >app.log", &[": >app.log", write_at_old_offset], "new\n");
}

#[test]
fn a_line_begun_before_the_run_is_whole_if_the_run_continues_it() {
    check("printf 'old\\nERROR ha' >app.log", &["printf 'lf\\nlast' >>app.log"], "ERROR half\nlast\n");
    check("printf old >app.log", &["printf '\\nnew' >>app.log"], "new\n");
}

#[test]
fn byte_order_marks_choose_the_encoding() {
    check(":", &[r"printf '\377\376' >app.log", r"printf '\351' >>app.log", r"printf '\0\n\0' >>app.log"], "é\n");
    check(":", &[r"printf '\357\273\277a\n' >app.log"], "\u{feff}a\n");
    let long_big_endian = r"{ printf '\376\377'; yes | head -n 50000 | iconv -t UTF-16BE; } >app.log";
    check(long_big_endian, &[r"printf '\0\351\0\n' >>app.log"], "é\n");
}
