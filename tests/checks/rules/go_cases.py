"""For each Go rule, code with exactly one flaw and code with none."""

from tests.checks.rules.made_up import FILLER, GITHUB_TOKEN, KEY_HEADER, OPAQUE_TOKEN


def go(imports, body, top="", name="handle"):
    """`body` is that of a function with the parameters `name` and `r`."""
    lines = "".join(
        f"import {each}\n" if '"' in each else f'import "{each}"\n' for each in imports.split(",") if each
    )
    return f"package a\n{lines}{top}\nfunc {name}(name string, r *Request) {{\n{body}\n}}\n"


CASES = {
    "go-shell-injection": {
        "flawed": [
            go("os/exec", 'exec.Command("sh", "-c", "cat " + name)'),
            go("os/exec", 'exec.CommandContext(ctx, "/bin/bash", "-c", name).Run()'),
            go('run "os/exec"', 'line := fmt.Sprintf("cat %s", r.File)\nrun.Command("sh", "-c", line)'),
            go("os/exec", 'for _, line := range lines {\nexec.Command("cmd", "/C", line)\n}'),
        ],
        "safe": [
            go("os/exec", 'exec.Command("cat", name); exec.Command("gcc", "-c", name)'),
            go("os/exec", 'exec.Command("sh", "-c", `cat "$1"`, "sh", name)'),
            go("os/exec", 'exec.Command("sh", "-c", script)', 'const script = "ls"'),
            go("os/exec", 'line := "ls"\nexec.Command("sh", "-c", line)'),
            go("os/exec", 'exec.Command("sh", "-c", fmt.Sprintf("kill %d", r.Pid))'),
            go("os/exec", 'exec.Command("sh", "-c", "cat " + shellescape.Quote(name))'),
        ],
    },
    "go-sql-injection": {
        "flawed": [
            go("", 'db.Query("SELECT * FROM users WHERE name = \'" + name + "\'")'),
            go("", 'db.ExecContext(ctx, fmt.Sprintf("DELETE FROM t WHERE a = %s", name))'),
            go("", "q := fmt.Sprintf(`UPDATE t SET a = %v`, r.Value)\nif ok {\ntx.Exec(q)\n}"),
        ],
        "safe": [
            go("", 'db.Query("SELECT * FROM users WHERE name = ?", name)'),
            go("", 'db.Query("SELECT " + columns + " FROM " + schema.Table + " WHERE a = $1", name)'),
            go("", 'db.Query(fmt.Sprintf("SELECT a FROM t LIMIT %d", r.Limit))'),
            go("", 'db.Query("SELECT a FROM t WHERE a IN (" + strings.Join(placeholders, ",") + ")")'),
            go("", 'db.Exec("INSERT INTO log VALUES (?)", "delete from " + name)'),
            go("", 'log.Print("SELECT a FROM " + name)'),
        ],
    },
    "go-html-injection": {
        "flawed": [
            go("html/template", 'show(template.HTML("<b>" + name + "</b>"))'),
            go("html/template", 'show(template.HTML(r.FormValue("bio")))'),
        ],
        "safe": [
            go("html/template", 'show(template.HTML("<br>"), template.HTML(rendered.String()))'),
            go("html/template", 'show(template.HTML("<b>" + html.EscapeString(name) + "</b>"))'),
        ],
    },
    "go-path-traversal": {
        "flawed": [
            go("os", 'os.ReadFile(filepath.Join(dir, r.URL.Query().Get("file")))'),
            go("os", 'file := r.FormValue("file")\nos.Open(file)'),
            go("net/http", 'http.ServeFile(w, r, "files/" + r.FormValue("file"))'),
        ],
        "safe": [
            go("os", 'os.Open(filepath.Join(dir, filepath.Base(r.FormValue("file"))))'),
            go("os", 'file := r.FormValue("file")\nif filepath.IsLocal(file) {\nos.Open(file)\n}'),
            go("os", 'root.Open(r.FormValue("file")); os.WriteFile(name, r.FormValue("text"), 0)'),
        ],
    },
    "go-tls-verification-off": {
        "flawed": [
            go("crypto/tls", "use(&tls.Config{InsecureSkipVerify: true})"),
            go("", "client.TLSClientConfig.InsecureSkipVerify = true"),
        ],
        "safe": [
            go(
                "crypto/tls", "use(&tls.Config{InsecureSkipVerify: r.Insecure}); c.InsecureSkipVerify = false"
            ),
            go("crypto/tls", "use(&tls.Config{InsecureSkipVerify: true, VerifyConnection: pinned})"),
        ],
    },
    "go-weak-tls-version": {
        "flawed": [
            go("crypto/tls", "use(&tls.Config{MinVersion: tls.VersionTLS10})"),
            go("crypto/tls", "config.MaxVersion = tls.VersionTLS11"),
        ],
        "safe": [
            go("crypto/tls", "use(&tls.Config{MinVersion: tls.VersionTLS12}, tls.VersionTLS10)"),
            go("crypto/tls", "if c.MinVersion == tls.VersionTLS10 {\nrefuse()\n}"),
        ],
    },
    "go-ssh-host-key-unchecked": {
        "flawed": [go("golang.org/x/crypto/ssh", "c.HostKeyCallback = ssh.InsecureIgnoreHostKey()")],
        "safe": [go("golang.org/x/crypto/ssh", "use(ssh.FixedHostKey(key)) // not InsecureIgnoreHostKey()")],
    },
    "go-hardcoded-credential": {
        "flawed": [
            go("", 'password := "made4up"'),
            go("", "", 'const dbPassword string = "made4up"'),
            go("", 'use(Config{APIKey: "made4up"})'),
            go("", f'c.Token = "{OPAQUE_TOKEN}"'),
        ],
        "safe": [
            go("", 'password := os.Getenv("DB_PASSWORD2"); secret := ""'),
            go("", "", 'const envPassword = "S3_PASSWORD"\nconst fieldSecret = "client_secret"'),
            go("", 'token := "utf8bom"; password := "changeme1"; use(password == "made4up")'),
            go("", 'user, password := "user123", read()'),
        ],
    },
    "go-hardcoded-token": {
        "flawed": [go("", f'token := "{GITHUB_TOKEN}"'), go("", f"use(`{KEY_HEADER}\n{FILLER}`)")],
        "safe": [go("", f'use("ghp_", "{KEY_HEADER}")')],
    },
    "go-weak-hash": {
        "flawed": [
            go("crypto/md5", "store(md5.Sum([]byte(r.Password)))"),
            go("crypto/sha1", "h := sha1.New()", name="hashPassword"),
        ],
        "safe": [
            go("crypto/md5", "etag := md5.Sum(body)"),
            go("crypto/sha1", "mac := hmac.New(sha1.New, secret)"),
        ],
    },
    "go-weak-cipher": {
        "flawed": [go("crypto/des", "des.NewCipher(key)"), go('. "crypto/rc4"', "NewCipher(key)")],
        "safe": [go("crypto/aes,crypto/des", "aes.NewCipher(key); use(des.BlockSize)")],
    },
    "go-weak-random-secret": {
        "flawed": [
            go("math/rand", "token := fmt.Sprint(rand.Int63())"),
            go("math/rand", "rand.Read(salt[:])"),
            go("math/rand/v2", "b[i] = letters[rand.IntN(26)]", name="generatePassword"),
        ],
        "safe": [
            go('crypto/rand,mrand "math/rand"', "rand.Read(salt); delay := mrand.Intn(9)"),
            go("math/rand", "secret := randomBytes(rand.Intn(32))"),
            go("math/rand", "time.Sleep(rand.Intn(9))", name="refreshToken"),
        ],
    },
}
