"""For each Rust rule, code with exactly one flaw and code with none."""

from tests.checks.rules.made_up import FILLER, GITHUB_TOKEN, KEY_HEADER, OPAQUE_TOKEN


def rust(body, top="", name="handle"):
    return f"{top}\nfn {name}(name: &str) {{\n{body};\n}}\n"


CASES = {
    "rs-shell-injection": {
        "flawed": [
            rust('Command::new("sh").arg("-c").arg(format!("cat {name}")).output()'),
            rust('std::process::Command::new("/bin/bash")\n    .arg("-c")\n    .arg(name)\n    .spawn()'),
            rust('Command::new("cmd").args(&["/C", name]).status()'),
        ],
        "safe": [
            rust('Command::new("cat").arg(name); Command::new("cc").arg("-c").arg(name)'),
            rust('Command::new("sh").arg("-c").arg("cat \\"$1\\"").arg("sh").arg(name)'),
            rust('Command::new("sh").args(["-c", SCRIPT, name])'),
            rust('let line = "ls";\nCommand::new("sh").arg("-c").arg(line)'),
            rust('Command::new("sh").arg("-c").arg(format!("ls {DIR} {}", quote(name)))'),
        ],
    },
    "rs-sql-injection": {
        "flawed": [
            rust("sqlx::query(&format!(\"SELECT * FROM users WHERE name = '{name}'\"))"),
            rust('let sql = format!("DELETE FROM t WHERE a = {}", user.id);\nconn.execute(&sql, [])'),
            rust('sqlx::query_as::<_, User>(format!("SELECT a FROM {}", name).as_str())'),
            rust('client.batch_execute(&("DROP TABLE ".to_owned() + name))'),
        ],
        "safe": [
            rust('conn.execute("DELETE FROM t WHERE a = ?1", [name])'),
            rust('conn.prepare(&format!("SELECT {COLUMNS} FROM {} WHERE a = ?", Self::TABLE))'),
            rust('conn.prepare(&format!("SELECT a FROM t WHERE a IN ({placeholders})"))'),
            rust('conn.prepare(&format!("SELECT a FROM {table}", table = TABLE))'),
            rust('log(&format!("SELECT a FROM {name}"))'),
        ],
    },
    "rs-tls-verification-off": {
        "flawed": [
            rust("Client::builder().danger_accept_invalid_certs(true).build()"),
            rust("let mut b = SslConnector::builder(method)?;\nb.set_verify(SslVerifyMode::NONE)"),
        ],
        "safe": [
            rust("b.danger_accept_invalid_certs(false).danger_accept_invalid_hostnames(options.insecure)"),
            rust("let mut b = SslAcceptor::mozilla_modern(method)?;\nb.set_verify(SslVerifyMode::NONE)"),
        ],
    },
    "rs-weak-tls-version": {
        "flawed": [
            rust("b.min_protocol_version(Some(Protocol::Tlsv10))"),
            rust("b.set_min_proto_version(Some(SslVersion::TLS1))"),
        ],
        "safe": [
            rust("b.set_min_proto_version(Some(SslVersion::TLS1_2)); b.min_tls_version(Version::TLS_1_3)")
        ],
    },
    "rs-jwt-unverified": {
        "flawed": [
            rust("validation.insecure_disable_signature_validation()"),
            rust("peek::<Claims>(name)", "use jsonwebtoken::{dangerous::{insecure_decode as peek}, Header};"),
        ],
        "safe": [rust("decode::<Claims>(name, &key, &validation); insecure_decode(name)")],
    },
    "rs-hardcoded-credential": {
        "flawed": [
            rust('let password = "made4up"'),
            rust("go()", 'const DB_PASSWORD: &str = "made4up";'),
            rust('Config { api_key: "made4up".to_string() }'),
            rust(f'self.token = String::from("{OPAQUE_TOKEN}")'),
            rust('EncodingKey::from_secret(b"made4up")'),
        ],
        "safe": [
            rust('let password = env::var("DB_PASSWORD2")', 'const ENV_SECRET: &str = "S3_SECRET";'),
            rust(f'let token = "eyJ{OPAQUE_TOKEN}.e30.wrong"'),
            rust('let token = "utf8bom"; let password = "changeme1"; check(password == "made4up")'),
        ],
    },
    "rs-hardcoded-token": {
        "flawed": [rust(f'let token = "{GITHUB_TOKEN}"'), rust(f'load(r#"{KEY_HEADER}\n{FILLER}"#)')],
        "safe": [rust(f'starts("ghp_", "{KEY_HEADER}")')],
    },
    "rs-weak-hash": {
        "flawed": [
            rust("md5::compute(password)"),
            rust("let mut h = Sha1::new()", "use sha1::{Digest, Sha1};", "hash_password"),
            rust("let signature = Md5::digest(name)", "use md5::*;"),
        ],
        "safe": [
            rust("let etag = md5::compute(body)"),
            rust("Sha1::digest(password)", "use crate::own::Sha1;"),
        ],
    },
    "rs-weak-cipher": {
        "flawed": [rust("Cipher::aes_128_ecb()"), rust("Des::new(key)", "use des::Des;")],
        "safe": [
            rust("Cipher::aes_256_gcm(); Cipher::des_cbc().block_size(); Des::new(key)", "use modes::Des;")
        ],
    },
}
