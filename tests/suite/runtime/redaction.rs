//! What counts as a secret, and what redaction does and leaves alone.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use mcp_bindgen_runtime::__private::secrets::{Found, Secrets, find, find_in_argument};
use mcp_bindgen_runtime::{Value, json};

/// A name, and a value with `§` where the secret goes.
const HIDING_PLACES: &[(&str, &str)] = &[
    ("GITHUB_TOKEN", "§"),
    ("PGPASSWORD", "§"),
    ("stripeApiKey2", "§"),
    ("SECRET_KEY_BASE", "§"),
    ("Authorization", "Bearer §"),
    ("DATABASE_URL", "postgres://app:§@db.example:5432/prod.db?email=a@b"),
    ("MAIL", "me@example.com:§@imap.example.com"),
    ("ARGS", "/user:sa /password:§"),
    ("YAML", "user: sa\npassword: §\nport: 1"),
    ("REDIS", "redis://:§@cache"),
    ("DSN", "app:§@tcp(db:3306)/shop"),
    ("DB", "jdbc:oracle:thin:scott/§@db:1521/x"),
    ("DB", "jdbc:sqlserver://db:1433;user=sa;password=§;encrypt=true"),
    ("DB", "Server=db;User Id=sa;Pwd={§};"),
    ("DB", "Password=§;Initial Catalog=shop"),
    ("DB", "host=db password='§' dbname=shop"),
    ("url", "https://example.com/mcp?lang=en&access_token=§&page=2"),
    ("CONFIG", r#"{"db": {"port": 1, "password": "§"}}"#),
    ("HEADERS", r#"{"h": "{\"Authorization\": \"Bearer §\"}"}"#),
    ("RUN", "cd /srv && API_TOKEN=§ ./serve --verbose"),
    ("RUN", "./serve --api-key § --verbose"),
    ("RUN", "curl -H 'X-Api-Key: §' -s"),
];

#[rustfmt::skip]
const SETTINGS: &[(&str, &str)] = &[
    ("GIT_AUTHOR_NAME", "Mark"), ("SORT_KEY", "name"), ("PORT", "3200"), ("GH_HOST", "github.com"),
    ("AWS_PROFILE", "Staging2024"), ("KUBECONFIG", "k8s/staging.yaml"), ("MAX_TOKENS", "100000"),
    ("PWD", "/"), ("PWD", "/tmp/.tmpAb3Xz9"), ("SSH_KEY", "~/.ssh/id_ed25519"), ("AUTH", "none"),
    ("TOKEN_URL", "https://example.com/oauth2/token"), ("API_KEY_HEADER", "X-Api-Key"),
    ("CREDENTIALS", r"C:\Users\me\gcp"), ("KEYBOARD", "dvorak"), ("BYPASS", "localhost"),
    ("MODEL", "Qwen2.5-Coder-32B-Instruct"), ("TENANT_ID", "3f2b8c1e-9d4a-4c7b-8e21-5a6f0b9d7c34"),
    ("", "@scope/server@1.2.3"), ("", "npm:server@latest"), ("", "node:22@sha256:0a1b2c3d4e5f6a7b"),
    ("", "git+https://example.com/a/b@0a1b2c3d4e5f6a7b"), ("", "http://[::1]:80/a@b"),
    ("", "sk-learn-server"), ("", "/srv/data:/data:ro"), ("", "%Y-%m-%d"), ("TZ", "Europe/Paris"),
    ("DEBUG", "pw:api"), ("OUT", "out/Run2b/logs"), ("", r"C:\Users\Me2x"), ("SSH_KEY", "keys/id_rsa"),
    ("TOKEN_FILE", "/run/token"), ("GOOGLE_APPLICATION_CREDENTIALS", "/a/b.json"),
    ("TLS_PRIVATE_KEY", "./tls.pem"), ("TOKEN_LOCATION", "/run/token"), ("USE_TOKEN", "true"),
    ("RUN", "db --password --verbose"), ("RUN", "db --password -v"),
    ("", "postgresql://localhost/shop"), ("", "awslabs.aws-documentation-mcp-server@latest"),
];

const PROSE: &str = "Mark the Markdown on github.com by name or filename: error -32002, port 3200, \
                     100% of C:\\new\\u00e9 %2F k8s/staging.yaml Staging2024 none";

fn text_of(random: &mut Rng, parts: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| parts[random.usize(..parts.len())]).collect()
}

fn escaped(random: &mut Rng, text: &str) -> String {
    let inside = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    match random.u8(..5) {
        0 => inside(Value::from(text).to_string()).replace('/', "\\/"),
        1 => text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
        2 => inside(format!("{text:?}")),
        3 => text.escape_default().collect(),
        _ => (text.bytes())
            .map(|byte| match byte.is_ascii_alphanumeric() {
                true => char::from(byte).to_string(),
                false => format!("%{byte:02X}"),
            })
            .collect(),
    }
}

#[test]
fn a_secret_is_found_wherever_it_is_and_goes_however_it_is_spelt() {
    let mut random = Rng::with_seed(7);
    let parts = ["a", "Z", "7", "é", "😀", "/", "+", "!", "$", "%", "%41", "-", "_", "*", "~"];
    for (name, place) in HIDING_PLACES.iter().cycle().take(2000) {
        let secret = format!("x9{}Qk", text_of(&mut random, &parts, 12));
        let value = place.replace('§', &secret);
        let found = find(Some(name), &value);
        assert_eq!(
            Vec::from_iter(found.iter().map(|part| &value[part.range.clone()])),
            [&secret],
            "{value}"
        );

        let secrets = Secrets::default();
        secrets.add_setting(name, &value);
        let spelt = (0..random.u8(..4)).fold(secret, |text, _| escaped(&mut random, &text));
        assert_eq!(
            secrets.redact(&format!("{PROSE} ({spelt})")),
            format!("{PROSE} ([redacted {name}])")
        );
    }
}

#[test]
fn a_token_with_any_characters_goes_from_json_and_from_a_basic_header() {
    let mut random = Rng::with_seed(8);
    for _ in 0..500 {
        let token = format!(
            "x9{}Qk7",
            text_of(&mut random, &["a", "\"", "\\", "\\n", "\t", " ", "é", "\u{7f}"], 9)
        );
        let secrets = Secrets::default();
        secrets.add("T", &token);
        let spelt = (0..random.u8(..4)).fold(token.clone(), |text, _| escaped(&mut random, &text));
        let basic = STANDARD.encode(format!("{}:{token}", text_of(&mut random, &["u"], 5)));
        let mut json = json!({ &spelt: [spelt, format!("Basic {basic}"), 1] });
        secrets.redact_json(&mut json);
        assert_eq!(
            json,
            json!({ "[redacted T]": ["[redacted T]", "Basic [redacted T]", 1] }),
            "{token:?}"
        );
    }
}

#[test]
fn any_text_is_read_without_a_panic() {
    #[rustfmt::skip]
    let parts = [
        "token", "key", "-p", "--", "a", "Xy9", "é", "😀", "=", ":", "://", "@", "/", "\\", "\\u", "d83d",
        "\"", "'", "{", "}", "[", ",", ";", "&", "?", "#", "%", "%C3", " ", "\n", "$", "Bearer ", "http",
    ];
    let mut random = Rng::with_seed(9);
    for _ in 0..20_000 {
        let [name, value, text] = [2, 16, 16].map(|most| text_of(&mut random, &parts, most));
        for found in [find(Some(&name), &value), find_in_argument(&name, &value)] {
            assert!(
                found
                    .iter()
                    .all(|part| value.get(part.range.clone()).is_some_and(|s| !s.is_empty()))
            );
            assert!(found.is_sorted_by(|a, b| a.range.end <= b.range.start), "{value:?}");
        }
        let secrets = Secrets::default();
        secrets.add_setting(&name, &value);
        secrets.redact(&(text + &value));
    }
}

#[test]
fn a_key_under_a_harmless_name_is_found_by_its_look() {
    for key in ["hunter2Xy9$", "/JalrdummyEMI/K7MDENG/bPxRfiCYDUMMYKEY", "0a1b2c3d4e5f6a7b8c9d"] {
        let found = find(Some("WHATEVER"), key);
        assert!(
            matches!(&found[..], [part] if part.range.len() == key.len() && !part.is_certain),
            "{key}"
        );
    }
}

#[test]
fn a_password_may_look_like_a_path_or_a_flag() {
    let more = [("DB_PASSWORD_PROD", "§"), ("ASK_TOKEN", "§"), ("DB", "UID=sa;PWD=§")];
    for secret in ["/hunter22l", "./x9Kq22mm", "~/hunter", "hunter.key", "-hunter22k", "--x9=Kq"] {
        let is_whole = |found: Vec<Found>, value: &str| matches!(&found[..], [part] if &value[part.range.clone()] == secret);
        for (name, place) in HIDING_PLACES.iter().chain(&more) {
            let value = place.replace('§', secret);
            assert!(is_whole(find(Some(name), &value), &value), "{name}={value}");
        }
        for flag in ["--password", "--token", "--api-key"] {
            assert!(is_whole(find_in_argument(flag, secret), secret), "{flag} {secret}");
        }
    }
    for flag in ["-v", "--", "--read-only", "--port=80"] {
        assert_eq!(find_in_argument("--password", flag), [], "{flag}");
    }
}

#[test]
fn settings_are_no_secrets() {
    for (name, value) in SETTINGS {
        assert_eq!(find(Some(name), value), [], "{name}={value}");
    }
}

#[test]
fn a_short_secret_spares_longer_words_and_names() {
    let secrets = Secrets::default();
    for password in ["Mark", "3200", "postgres", "hunter2", "20250101"] {
        secrets.add_setting("PASSWORD", password);
    }
    let spared =
        json!({ "Mark": ["Markdown", "Mark_read", "-32002", 3200, "postgres://db", "hunter23"] });
    assert!(!secrets.redact_json(&mut spared.clone()));
    for text in
        ["by Mark.", "app:postgres@db", "password=postgres", "\u{1b}[1mhunter2", r"a\nhunter2"]
    {
        assert!(secrets.redact(text).contains("[redacted PASSWORD]"), "{text}");
    }
    assert!(secrets.redact_json(&mut json!(20_250_101)));
}

#[test]
fn the_pieces_of_a_secret_go_too() {
    let key =
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEF\n-----END PRIVATE KEY-----\n";
    let secrets = Secrets::default();
    secrets.add_setting(
        "A_CREDENTIALS",
        &json!({ "type": "account", "private_key": key }).to_string(),
    );
    secrets.add_setting("Authorization", &format!("Basic {}", STANDARD.encode("me:hunter2")));
    secrets.add_arguments(&["--password=two words;a=b".into(), "-u".into(), "me:swordfish".into()]);
    assert_eq!(
        secrets.redact("account hkiG9w0BAQEF hunter2 two words;a=b swordfish"),
        "account [redacted A_CREDENTIALS] [redacted Authorization] [redacted argument] [redacted argument]"
    );
}

#[test]
fn old_tokens_are_forgotten_and_the_config_is_not() {
    let secrets = Secrets::default();
    secrets.add_setting("TOKEN", "hunter2");
    for number in 0..1000 {
        secrets.add("refresh", "r3fresh");
        secrets.add("access", &format!("t0ken{number}"));
    }
    assert_eq!(
        secrets.redact("hunter2 r3fresh t0ken999 t0ken1"),
        "[redacted TOKEN] [redacted refresh] [redacted access] t0ken1"
    );
}
