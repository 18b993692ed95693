//! Which lines share a template; see `check_groups` for the labels.

use crate::support::{check_groups, records};

#[test]
fn values_are_masked() {
    check_groups(
        "\
aI 10:00:01 INFO copied /tmp/a.txt to https://files.example.com/x?id=1 for ada@example.com in 5 ms
aW 10:00:02 WARN copied /var/lib/b to s3://bucket/key for bob@example.org in 1.5 seconds
bI 10:00:03 INFO commit deadbeef from 5c:50:ab:cd:18:13 at Fri Mar 1 10:00:00 2024
bI 10:00:04 INFO commit 3f2a91c from 00:11:22:33:44:55 at Sat Jun 15 09:00:00 2024
cI 10:00:05 INFO 用户12登录成功
cI 10:00:05 INFO 用户345登录成功
dI 10:00:05 INFO 用户345登录失败
",
    );
}

#[test]
fn differences_that_matter_are_kept() {
    check_groups(
        "\
aI 10:00:01 INFO the nightly job started for shop
bI 10:00:01 INFO the nightly job succeeded for shop
cI 10:00:01 INFO the nightly job failed for shop
dI 10:00:01 INFO the nightly job stopped for shop
eI 10:00:01 INFO the nightly job stalled for shop
fE 10:00:02 ERROR query raised psycopg2.errors.UniqueViolation again
gE 10:00:02 ERROR query raised psycopg2.errors.NotNullViolation again
hE 10:00:02 ERROR query raised KeyError again
iE 10:00:02 ERROR query raised TypeError again
jI 10:00:03 INFO upstream returned 200 today
jI 10:00:03 INFO upstream returned 201 today
kI 10:00:03 INFO upstream returned 500 today
kI 10:00:03 INFO upstream returned 503 today
lI 10:00:03 INFO upstream returned 403 today
lI 10:00:03 INFO upstream returned 404 today
mI 10:00:04 INFO child left with code 0
nI 10:00:04 INFO child left with code 1
oI 10:00:05 INFO got payment.intent.succeeded
pI 10:00:05 INFO got payment.intent.failed
qI 10:00:06 INFO [db] connection lost
rI 10:00:06 INFO [cache] connection lost
",
    );
}

#[test]
fn words_become_variable_once_enough_vary() {
    check_groups(
        "\
a- mail for ada was queued
a- mail for bob was queued
a- mail for cy was queued
a- mail for dee was queued
a- mail for u77 was queued
b- using the memory cache now
c- using the disk cache now
d- moved item=pen from=shelf
d- moved item=cup from=box
d- moved item=hat from=hook
d- moved item=key from=door
e- parcel for ada is now in oslo
e- parcel for bob is now in rome
e- parcel for cy is now in lima
e- parcel for dee is now in bern
f- parcel for eve is lost in kyiv
",
    );
}

#[test]
fn access_lines_by_method_path_shape_and_status_class() {
    check_groups(
        "\
aI GET /orders/12?full=1 200 3 ms
aI GET /orders/7f3a 204 13 ms
bE GET /orders/12 500 3 ms
cI GET /carts/12 200 3 ms
dI POST /orders/12 200 3 ms
eW GET /orders/12 404 3 ms
f- \"GET /orders/12 HTTP/1.1\" status: 200
g- \"GET /carts/12 HTTP/1.1\" status: 200
h- upstream is down, request: \"GET /orders/12 HTTP/1.1\"
h- upstream is down, request: \"GET /carts/12 HTTP/1.1\"
",
    );
}

#[test]
fn structured_records_by_cause() {
    check_groups(
        r#"aE {"level":50,"msg":"failed","user":"ada","err":{"type":"TypeError","message":"no item 7"}}
aE {"level":50,"msg":"failed","user":"bob","err":{"type":"TypeError","message":"no item 81"}}
bE {"level":50,"msg":"failed","user":"ada","err":{"type":"RangeError","message":"no item 7"}}
cE {"level":50,"msg":"failed","user":"ada","err":{"type":"TypeError","message":"no cart"}}
dE {"level":50,"msg":"failed","err":{"code":"23505"}}
eE {"level":50,"msg":"failed","err":{"code":"23502"}}
fI {"level":30,"msg":"done","url":"/orders/1","status":200}
fI {"level":30,"msg":"done","url":"/orders/22","status":201}
gI {"level":30,"msg":"done","url":"/orders/1","status":500}
hI {"level":30,"msg":"done","url":"/carts/1","status":200}
iI {"level":30,"msg":"paid","success":true}
jI {"level":30,"msg":"paid","success":false}
iI level=info msg=paid success=true
"#,
    );
}

#[test]
fn threads_and_loggers_of_a_cluster() {
    check_groups("\
aI 2024-03-01 10:00:01,001 INFO [Event handler] org.example.grid.job.TaskImpl: task_17_m_01 moved from NEW to QUEUED
aI 2024-03-01 10:00:01,002 INFO [RPC handler 13 on 6227] org.example.grid.job.TaskImpl: task_17_m_02 moved from NEW to QUEUED
bI 2024-03-01 10:00:01,003 INFO [main] org.example.grid.job.TaskImpl: task_17_m_02 moved from QUEUED to ACTIVE
cE 2024-03-01 10:00:01,004 ERROR [Lease:ada@node-4:9000] org.example.grid.Client: ERROR IN CALLING MASTER.
dI 24/03/01 10:00:02 INFO store.Memory: Block part_9 kept (size 8.8 KB, free 410.0 B)
dI 24/03/01 10:00:03 INFO store.Memory: Block part_10_a kept (size 93.0 B, free 1.2 MB)
");
}

#[test]
fn a_supercomputer_with_its_level_in_the_ninth_column() {
    check_groups("\
aI - 1709287201 2024.03.01 R02-M1-C:J12 2024-03-01-10.00.01.675872 R02-M1-C:J12 HW KERNEL INFO cache parity error corrected
aI - 1709287202 2024.03.01 R13-M0-C:J02 2024-03-01-10.00.02.675872 R13-M0-C:J02 HW KERNEL INFO cache parity error corrected
bF KERNMEM 1709287203 2024.03.01 R13-M0-C:J02 2024-03-01-10.00.03.675872 R13-M0-C:J02 HW KERNEL FATAL check enable........0
bF - 1709287203 2024.03.01 R13-M0-C:J02 2024-03-01-10.00.03.675872 R13-M0-C:J02 HW KERNEL FATAL check enable........1
cE LINKERR 1709287204 2024.03.01 NULL 2024-03-01-10.00.04.675872 NULL NULL PROBE SEVERE cannot read card
cW - 1709287205 2024.03.01 UNKNOWN_PLACE 2024-03-01-10.00.05.675872 UNKNOWN_PLACE NULL PROBE WARNING cannot read card
");
}

#[test]
fn events_with_an_epoch_behind_other_columns() {
    check_groups(
        r"a- 134681 node-246 unix.hw state.down 1709287201 1 Part \042alt0\042 is away (HW=1973)
a- 2568643 node-7 node status 1709287202 1 Part \042SCSI-ID:0100:6005-08b4\042 is away (HW=3)
b- 44 switch-0N00 switch_module error 1709287203 1 link interval expired
c- 45 fan7 fan temperature 1709287204 1 warning
d- 46 fan7 fan temperature 1709287205 1 normal
",
    );
}

#[test]
fn syslog_behind_other_columns() {
    check_groups(
        "\
a- - 1709287201 2024.03.01 dn228 Mar 1 10:00:01 dn228/dn228 crond(pam)[2915]: session closed for user root
a- - 1709287202 2024.03.01 admin Mar 1 10:00:02 local@admin su[16]: session closed for user news
a- - 1709287202 2024.03.01 admin Mar 1 10:00:02 local@admin su[16]: session closed for user ada
b- - 1709287203 2024.03.01 admin Mar 1 10:00:03 local@admin /opt/sbin/meter[1682]: poll() got no answer from [Rack_A8]
b- - 1709287204 2024.03.01 cn1 Mar 1 10:00:04 cn1/cn1 kernel: poll() got no answer from [Rack_B1]
",
    );
}

#[test]
fn syslog_whose_programs_state_no_levels() {
    check_groups(
        "\
a- Mar  1 10:00:01 lab gate[242]: Unknown user webmaster from 10.2.3.4
a- Mar  1 10:00:02 lab gate[243]: Unknown user test9 from 10.2.3.5
a- Mar  1 10:00:03 lab gate[244]: Unknown user GUEST from 10.2.3.6
b- Mar  1 10:00:04 lab gate[245]: error: peer 10.2.3.4 hung up
c- Mar  1 10:00:05 lab rotate: ALERT left with [1]
d- Mar  1 10:00:06 lab ftp[9]: call from 10.2.3.4 () at Fri Mar  1 10:00:06 2024
d- Mar  1 10:00:07 lab ftp[9]: call from 10.2.3.4 (dsl.example.fr) at Sun Jul 17 10:00:06 2024
e- Mar  1 10:00:08 lab-10-2 Photo Helper[31] ([312]): path not allowed
e- Mar  1 10:00:09 lab-10-3 com.example.launcher[1] (com.example.pid.32): path not allowed
",
    );
}

#[test]
fn columns_between_bars_or_padding() {
    check_groups(
        r"a- 20240301-10:00:01:606|Step_Counter|30002312|onStep 3579
a- 20240301-9:1:2:7|Step_Counter|30002312|onStep 3580
b- 20240301-10:00:03:606|Step_Store|30002312|totals = 1709287201000##69##5483
b- 20240301-10:00:04:606|Step_Store|30002312|totals = 1709287202000##70##5484
cI 2024-03-01 10:00:05, Info                  SVC    Warning: unknown attribute.
dI 2024-03-01 10:00:06, Info                  SVC    Loaded stack v6.1 from C:\System\core.dll
dI 2024-03-01 10:00:07, Info                  SVC    Loaded stack v7.0 from D:\Other\x.dll
",
    );
}

#[test]
fn a_proxy_with_optional_sizes() {
    check_groups(
        "\
a- [03.01 10:00:01] browser.exe - cdn.example.com:443 close, 0 bytes sent, 0 bytes received, lifetime <1 sec
a- [03.01 10:00:02] Chat.exe *64 - t.cn:80 close, 1190 bytes (1.16 KB) sent, 87 bytes received, lifetime 00:17
b- [03.01 10:00:03] browser.exe - cdn.example.com:443 open through proxy gate.example.edu.hk:5070 HTTPS
c- [03.01 10:00:04] browser.exe - cdn.example.com:443 error : Could not reach the proxy
",
    );
}

#[test]
fn a_trace_counts_by_its_exceptions_and_not_by_its_frames() {
    let trace =
        |file, error| format!("ERROR failed\nTraceback (most recent call last):\n  File \"{file}\", line 1\n{error}\n");
    let log = [trace("a.py", "KeyError: 1"), trace("b.py", "KeyError: 2"), trace("a.py", "OSError: 1")].concat();
    let [first, same, other] = records(&log, &log)[..] else { panic!("three records") };
    assert_eq!(first.template, same.template);
    assert_ne!(first.template, other.template);
}

#[test]
fn templates_are_those_of_earlier_releases() {
    let log = "10:00:01 INFO order 7 paid\n";
    assert_eq!(records(log, log)[0].template, log_templates::template(b"order 12 paid"));
    expect_test::expect!["ed5029d1b401c47b"].assert_eq(&format!("{:x}", log_templates::template(b"order 12 paid")));
}

#[test]
fn slugs_are_values_once_they_outnumber_routes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut slug = || (0..9).map(|_| rng.lowercase()).collect::<String>();
    let log: String = (0..400).map(|_| format!("GET /products/{} 200 3 ms\n", slug())).collect();
    let log = log + "GET /products/search 500 3 ms\nGET /products/export 500 3 ms\n";
    let [.., one, other, search, export] = records(&log, &log)[..] else { panic!("a record for each line") };
    assert_eq!(one.template, other.template);
    assert_ne!(search.template, export.template);
}
