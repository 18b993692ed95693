//! A failed test's statements, through real drivers and servers.

use super::{check_causes, with_node};
use crate::support::{Project, assert_hides, eventually};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// A database server that listens only on a socket in its own folder.
struct Database {
    folder: TempDir,
    server: Child,
}

impl Database {
    /// `script` runs in the folder and must `exec` the server, which is ready once `probe` succeeds.
    fn start(script: &str, probe: &str) -> Database {
        let folder = tempfile::tempdir().unwrap();
        let shell = |line: &str| {
            let mut command = Command::new("sh");
            command.args(["-ec", line]).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
            command
        };
        let (server, mut probe) = (shell(script).spawn().unwrap(), shell(probe));
        let database = Database { folder, server };
        eventually("the database answers", || probe.status().unwrap().success());
        database
    }

    fn postgresql() -> Database {
        let script = r#"bin=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1) as=
            [ "$(id -u)" != 0 ] || { chown postgres .; as="setpriv --reuid postgres --regid postgres --clear-groups"; }
            $as $bin/initdb --no-sync --no-locale --encoding=UTF8 --auth=trust --username=shop data
            exec $as $bin/postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off"#;
        Database::start(script, r#"pg_isready -h "$PWD" -U shop"#)
    }

    fn mariadb() -> Database {
        let script = r#"mkdir -p data/shop
            exec /usr/sbin/mariadbd --no-defaults --user="$(id -un)" --datadir="$PWD/data" --socket="$PWD/mysql" \
                --skip-networking --skip-grant-tables --skip-innodb --default-storage-engine=Aria"#;
        Database::start(script, r#"mariadb-admin --no-defaults --socket="$PWD/mysql" ping"#)
    }

    fn project(&self) -> Project {
        Project::copy_of("tests/fixtures/sql").with_env("SOCKETS", self.folder.path().to_str().unwrap())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.server.id().to_string()).status();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs PostgreSQL, pytest and Jest"]
fn postgresql_drivers_give_parameters_row_counts_and_errors() {
    let database = Database::postgresql();
    let project = database.project().with_python().with_node_modules("tests");
    for driver in ["sqlite", "psycopg:", "psycopg2"] {
        let line = format!("pytest -k 'uncommitted and {driver}'");
        let summary = check_causes(&project, &line, &["delete from stock → 1 row, then rolled back"]);
        assert_hides(&summary, &["('mug') → 1 row, then"]);
    }
    check_causes(&project, "pytest -k test_psycopg", &["sku='mug', qty=-1", "stock_qty_check", "n=2 → 3 rows"]);
    check_causes(
        &project,
        "npx jest servers -t pg",
        &["('mug', 1) → 1 row, then rolled back", "qty=3, sku='mug' → 0 rows"],
    );
}

#[test]
#[ignore = "needs pytest"]
fn an_orms_error_does_not_show_what_the_statement_hides() {
    let project = Project::copy_of("tests/fixtures/sql").with_python().with_env("SOCKETS", "");
    let summary = check_causes(&project, "pytest -k duplicate", &["UNIQUE constraint failed"]);
    for reply in [summary, project.query(&["test"]), project.query(&["output"])] {
        assert_hides(&reply, &["tr0ub4dor&3"]);
    }
}

#[test]
#[ignore = "needs MariaDB and Jest"]
fn an_error_that_the_code_swallows_is_shown() {
    let database = Database::mariadb();
    let project = database.project().with_node_modules("tests");
    check_causes(&project, "npx jest servers -t mysql2", &["sku = 'mug'", "'shop.absent' doesn't exist"]);
}

#[test]
#[ignore = "needs Vitest"]
fn only_the_failed_tests_statements_are_kept() {
    let project = with_node(Project::copy_of("tests/fixtures/sql").with_node_modules("tests/newest"), "node22");
    check_causes(&project, "npx vitest run embedded", &["sku='Mug', qty=2 → 1 row", "sku='mug' → 0 rows"]);
    assert_hides(&project.query(&["search", "select"]), &["unseen"]);
}
