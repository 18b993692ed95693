//! Finds passwords on command lines, in a shell's notation or as a list of arguments.
//!
//! A short flag means a password only to some programs, so the nearest program before it decides.

use super::names::Kind;
use super::scan::Scan;
use super::syntax::*;
use super::urls::password_at;
use super::{headers, values};
use memchr::memmem;
use std::ops::Range;
use std::sync::LazyLock;

/// How far a flag may stand from its program.
const MAX_COMMAND: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-pPASSWORD`; alone, the flag asks for one.
    Attached,
    /// `-p PASSWORD`, or attached.
    Password,
    /// `-u USER:PASSWORD`, with this sign between the two.
    AfterUser(u8),
    Cookies,
}

const MYSQL: &str = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlslap mysqlbinlog \
    mysqlsh mysql_upgrade mariadb mariadb-dump mariadb-admin mariadb-check mariadb-import mariabackup xtrabackup";
const MONGO: &str = "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles";
const LDAP: &str = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ldapcompare ldapmodrdn";
const LOGINS: &str = "docker podman nerdctl buildah skopeo helm oras crane regctl az oc cf fly";

/// The flags, the programs, a word that must stand between the two, and the form of the value.
type Entry = (&'static str, Words, &'static str, Form);

static FLAGS: &[Entry] = &[
    ("-p", Words::new(MYSQL), "", Form::Attached),
    ("-p", Words::new("7z 7za 7zr 7zz rar unrar"), "", Form::Attached),
    ("-p", Words::new(MONGO), "", Form::Password),
    ("-p", Words::new("sshpass cqlsh cypher-shell rabbitmqadmin couchbase-cli twine vncpasswd"), "", Form::Password),
    ("-p", Words::new(LOGINS), "login", Form::Password),
    ("-p", Words::new("cf"), "auth", Form::Password),
    ("-p -P", Words::new("security"), "unlock-keychain create-keychain import", Form::Password),
    ("-k", Words::new("security"), "set-key-partition-list", Form::Password),
    ("-P", Words::new("sqlcmd osql isql bcp tsql zip unzip mosquitto_pub mosquitto_sub ipmitool"), "", Form::Password),
    ("-P -N", Words::new("ssh-keygen"), "", Form::Password),
    ("-a", Words::new("redis-cli valkey-cli keydb-cli redis-benchmark"), "", Form::Password),
    ("-w", Words::new(LDAP), "", Form::Password),
    ("-s -a", Words::new("ldappasswd slappasswd"), "", Form::Password),
    ("-pw", Words::new("plink pscp psftp putty"), "", Form::Password),
    ("-k -K", Words::new("openssl"), "", Form::Password),
    ("-k", Words::new("nuget"), "push", Form::Password),
    ("-t", Words::new("codecov"), "", Form::Password),
    ("-u -U --user --proxy-user", Words::new("curl"), "", Form::AfterUser(b':')),
    ("-a --auth", Words::new("http https xh"), "", Form::AfterUser(b':')),
    ("--user", Words::new("etcdctl"), "", Form::AfterUser(b':')),
    ("-U --user", Words::new("smbclient rpcclient smbget"), "", Form::AfterUser(b'%')),
    ("-u", Words::new("lftp"), "", Form::AfterUser(b',')),
    ("-b --body --value", Words::new("secret"), "set", Form::Password),
    ("-b", Words::new("curl"), "", Form::Cookies),
];
/// Programs that those above often run, or stand beside, and whose flags mean something else.
const OTHERS: Words = Words::new(
    "ssh scp sftp rsync mkdir cp ls ps psql pg_dump nc netstat tar git grep kubectl pytest cargo go tsc npx",
);

/// By the second byte of their flags.
static BY_LETTER: LazyLock<Vec<Vec<&Entry>>> = LazyLock::new(|| {
    let with =
        |letter: u8| FLAGS.iter().filter(move |entry| entry.0.split(' ').any(|flag| flag.as_bytes()[1] == letter));
    (0..128).map(|letter| with(letter).collect()).collect()
});

/// How the flags above start, with what may stand before them.
pub fn flag_starts() -> impl Iterator<Item = String> {
    let starts =
        "p P k K N a w s t u U b fs Ls Lu iu vu Ss -user -proxy-user -auth -body -value -password-stdin -with-token";
    starts.split(' ').flat_map(|start| [' ', '"', '\''].map(|before| format!("{before}-{start}")))
}

/// Gets the place of the first `-`.
pub fn flag_at(scan: &mut Scan, start: usize) {
    let text = scan.text;
    match rest(text, start + 1) {
        [b'-', ..] if skip_one_of(text, start, &["--password-stdin", "--with-token"]).is_some() => {
            piped_password(scan, start..start);
        }
        [b'-', ..] => {
            if let Some(end) = skip_one_of(text, start, &["--user", "--proxy-user", "--auth", "--body", "--value"])
                .filter(|&end| !is_name(byte(text, end)))
            {
                flag(scan, start..end);
            }
        }
        [b'p', b'w', b' ', ..] => flag(scan, start..start + 3),
        _ => {
            // curl's `-sSu`
            let last = skip(window(text, start, 8), start + 1, |byte| b"fsSLkiv".contains(&byte));
            let is_joined = last > start + 1 && rest(text, last).starts_with(b"u ");
            flag(scan, start..if is_joined { last + 1 } else { start + 2 });
        }
    }
}

fn flag(scan: &mut Scan, flag: Range<usize>) {
    let text = scan.text;
    let Some(form) = form_of(text, &flag) else { return };
    let is_attached =
        is_bare(byte(text, flag.end)) && byte(text, flag.end) != b',' || Quote::opening(text, flag.end).is_some();
    let value = match is_attached {
        true => attached_argument(text, &flag),
        false if form == Form::Attached => return,
        false => next_argument(text, flag.end),
    };
    let content = &text[value.clone()];
    match form {
        Form::Cookies => _ = headers::header_value(scan, Kind::Cookie, value),
        Form::AfterUser(sign) => match content.iter().position(|&byte| byte == sign) {
            // Some services take their key as the user's name.
            Some(at) if at + 1 == content.len() && at >= 16 => password_at(scan, value.start..value.end - 1),
            Some(at) => password_at(scan, value.start + at + 1..value.end),
            None => {}
        },
        Form::Attached | Form::Password => {
            // `docker run --name mongo -p 27017:27017`
            let is_ports =
                content.contains(&b':') && content.iter().all(|b| b.is_ascii_digit() || b":.-/tcpud".contains(b));
            // `openssl req -keyout`, `mysql -port`
            let is_long_flag = is_attached
                && (form == Form::Password && content.iter().all(|b| b.is_ascii_lowercase() || b"-_".contains(b))
                    || content.starts_with(b"assword"));
            if !is_ports && !is_long_flag && (is_attached || !content.starts_with(b"-")) {
                password_at(scan, value);
            }
        }
    }
}

/// What the flag means to the nearest program before it.
fn form_of(text: &[u8], flag: &Range<usize>) -> Option<Form> {
    let name: &[u8] = if text[flag.end - 1] == b'u' { b"-u" } else { &text[flag.clone()] };
    let command = &text[command_start(text, flag.start)..flag.start];
    let words = || command.rsplit(|&byte| !is_name(byte)).filter(|word| !word.is_empty());
    let is_flag = |flags: &str| flags.as_bytes().split(|&byte| byte == b' ').any(|flag| flag == name);
    for (distance, word) in words().enumerate().filter(|(_, word)| word[0] != b'-') {
        let program = word.strip_suffix(b".exe").unwrap_or(word);
        let mut matching = BY_LETTER[usize::from(name[1])].iter().filter(|(flags, programs, between, _)| {
            programs.has(program)
                && is_flag(flags)
                && (between.is_empty() || words().take(distance).any(|word| is_among(word, between)))
        });
        let form = matching.next().map(|(.., form)| *form);
        // In `-u git` and `--name mongo` it is no program.
        let is_value =
            || words().nth(distance + 1).is_some_and(|flag| is_among(flag, "--name -u --user --username -h --host"));
        if (form.is_some() || OTHERS.has(word)) && !is_value() {
            // What follows the flags of sshpass is another command.
            return form.filter(|_| program != b"sshpass" || words().take(distance).all(|word| word[0] == b'-'));
        }
    }
    None
}

/// A command goes on over a line that ends in `\`, and a list of arguments over one that ends in `,` or `[`.
fn command_start(text: &[u8], flag: usize) -> usize {
    let earliest = flag.saturating_sub(MAX_COMMAND);
    let ends_command = |&at: &usize| match text[at] {
        b'\n' => !matches!(text[..at].strip_suffix(b"\r").unwrap_or(&text[..at]).last(), Some(b'\\' | b',' | b'[')),
        b'|' | b';' | b'&' => is_blank(byte(text, at + 1)),
        _ => false,
    };
    (earliest..flag).rfind(ends_command).unwrap_or(earliest)
}

/// Where a command or a list starts that the last line of `text` leaves unfinished.
pub fn open_command(text: &[u8]) -> Option<usize> {
    let start = command_start(text, text.len());
    let start = start + usize::from(byte(text, start) == b'\n');
    (start < text.len()).then_some(start)
}

fn attached_argument(text: &[u8], flag: &Range<usize>) -> Range<usize> {
    let at = flag.end + usize::from(byte(text, flag.end) == b'=');
    match Quote::at(text, flag.start - 1) {
        // An item of a list, which may hold blanks.
        Some(quote) if byte_before(text, flag.start - 1) != b'\\' => {
            let end = quote.content(text, flag.start - 1).end;
            let is_item = matches!(byte(text, end + 1), b',' | b']' | b')')
                && !text[at.min(end)..end].windows(2).any(|pair| pair == b" -");
            if is_item && at <= end { at..end } else { argument(text, at) }
        }
        _ => argument(text, at),
    }
}

/// The argument after the one that ends at `end`.
fn next_argument(text: &[u8], end: usize) -> Range<usize> {
    let after = end + Quote::at(text, end).map_or(0, Quote::width);
    match byte(text, after) {
        b',' => {
            let at = skip_string_prefix(text, skip_space(text, after + 1));
            // After a quoted item, one without quotes is a variable.
            if after > end && Quote::at(text, at).is_none() { at..at } else { argument(text, at) }
        }
        b' ' => {
            let at = skip_blanks(text, after);
            argument(text, if rest(text, at).starts_with(b"\\\n") { skip_space(text, at + 1) } else { at })
        }
        _ => end..end,
    }
}

fn argument(text: &[u8], at: usize) -> Range<usize> {
    if let Some(quote) = Quote::opening(text, at) {
        return quote.content(text, at);
    }
    let end = skip(text, at, is_bare);
    let end = end - usize::from(matches!(text[at..end], [.., b']' | b')', b':']));
    at..skip_back(text, end, end - at, |byte| b",;])".contains(&byte))
}

/// Commands that read a password from their input.
pub const READERS: &[&str] = &["sudo -S", "sudo -kS", "sudo -k -S", "sudo --stdin", "passwd --stdin", "gh secret set"];

/// `echo PASSWORD | docker login --password-stdin`
pub fn piped_password(scan: &mut Scan, reader: Range<usize>) {
    if let Some(input) = input(scan.text, reader.start) {
        password_at(scan, input);
    }
}

/// `echo USER:PASSWORD | chpasswd`
pub fn chpasswd(scan: &mut Scan, program: Range<usize>) {
    let Some(input) = input(scan.text, program.start) else { return };
    if let Some(colon) = memchr::memchr(b':', &scan.text[input.clone()]) {
        password_at(scan, input.start + colon + 1..input.end);
    }
}

/// What `echo`, `printf` or `<<<` gives to the command around `at`.
fn input(text: &[u8], at: usize) -> Option<Range<usize>> {
    let after = &text[at..line_end(window(text, at, MAX_COMMAND), at)];
    if let Some(sign) = memmem::find(after, b"<<<").filter(|&sign| command_start(text, at + sign) <= at) {
        return Some(argument(text, skip_blanks(text, at + sign + 3)));
    }
    let command = command_start(text, at);
    let pipe = command + memchr::memrchr(b'|', &text[command..at])?;
    let start = skip_back(text, pipe, MAX_COMMAND, |byte| byte != b'\n');
    let end_of = |program: &str| Some(start + memmem::rfind(&text[start..pipe], program.as_bytes())? + program.len());
    let text = &text[..pipe];
    let mut word = next_argument(text, end_of("echo ").max(end_of("printf "))? - 1);
    while matches!(text[word.clone()], [b'-', b'n' | b'e'] | [b'-', b'n' | b'e', b'n' | b'e'] | [b'%', b's', ..]) {
        word = next_argument(text, word.end);
    }
    // In `echo start && cat file | …` it is another command's.
    let is_own = !text[word.end..].iter().any(|byte| b"&;,".contains(byte));
    is_own.then(|| word.start..word.end - if text[word].ends_with(b"\\n") { 2 } else { 0 })
}

/// The arguments after `end`, as far as the command goes.
fn arguments(text: &[u8], end: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(Some(next_argument(text, end)), move |word| Some(next_argument(text, word.end))).take_while(
        move |word| !word.is_empty() && word.start < end + MAX_COMMAND && !is_among(&text[word.clone()], "&& || |"),
    )
}

/// The passphrases and the community of `snmpwalk` and its like. Their flags are too common to be cues.
pub fn snmp(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    for word in arguments(text, skip(window(text, trigger.end, 8), trigger.end, is_word)) {
        if let [b'-', b'A' | b'X' | b'c', attached @ ..] = &text[word.clone()] {
            let value = if attached.is_empty() { next_argument(text, word.end) } else { word.start + 2..word.end };
            if !is_among(&text[value.clone()], "public private") {
                password_at(scan, value);
            }
        }
    }
}

/// MinIO's `mc alias set NAME URL USER PASSWORD` and `mc admin user add NAME USER PASSWORD`.
pub fn minio(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let words: Vec<_> = arguments(text, trigger.end).filter(|word| text[word.start] != b'-').collect();
    let url = words.iter().position(|word| text[word.clone()].starts_with(b"http"));
    let is_variable = || words.get(1).is_some_and(|word| text[word.start] == b'$');
    let before_user = if text[trigger].ends_with(b"user add") { Some(0) } else { url.or(is_variable().then_some(1)) };
    if let Some(password) = before_user.and_then(|before| words.get(before + 2)) {
        password_at(scan, password.clone());
    }
}

/// `htpasswd -b FILE USER PASSWORD`, `rabbitmqctl add_user USER PASSWORD` and `vault login TOKEN`.
pub fn last_argument(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let name = &text[trigger.clone()];
    let mut wanted = if name == b"vault login" {
        1
    } else if name == b"htpasswd" {
        usize::MAX
    } else {
        2
    };
    let (mut argument, mut count) = (next_argument(text, trigger.end), 0);
    while !argument.is_empty() && argument.start < trigger.end + MAX_COMMAND {
        let word = &text[argument.clone()];
        if word[0] != b'-' {
            count += 1;
        } else if name == b"htpasswd" && word.contains(&b'b') {
            wanted = if word.contains(&b'n') { 2 } else { 3 };
        }
        if count == wanted {
            let is_secret = wanted > 1 || (values::looks_secret(word) && !has_assignment(word));
            return password_at(scan, if is_secret { argument } else { 0..0 });
        }
        argument = next_argument(text, argument.end);
    }
}

/// The command with which a step of GitHub Actions has a value hidden.
pub fn add_mask(scan: &mut Scan, trigger: Range<usize>) {
    password_at(scan, trigger.end..skip(scan.text, trigger.end, is_bare));
}

/// `sqlplus user/PASSWORD@database`. Gets the program's name.
pub fn sqlplus(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let mut login = next_argument(text, trigger.end);
    while byte(text, login.start) == b'-' && login.end < trigger.end + MAX_COMMAND {
        login = next_argument(text, login.end);
    }
    let slash = skip(text, login.start, is_word);
    if slash > login.start && slash < login.end && text[slash] == b'/' {
        let end = memchr::memrchr(b'@', &text[slash..login.end]).map_or(login.end, |sign| slash + sign);
        password_at(scan, slash + 1..end);
    }
}
