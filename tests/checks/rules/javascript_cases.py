"""For each JavaScript rule, code with exactly one flaw and code with none. It is all TypeScript too."""

from tests.checks.rules.made_up import FILLER, GITHUB_TOKEN, KEY_HEADER, OPAQUE_TOKEN

CASES = {
    "js-shell-injection": {
        "flawed": [
            "import { exec } from 'node:child_process'\nexec(`cat ${name}`)",
            "import { execSync as run } from 'child_process'\nrun('cat ' + name)",
            "import * as cp from 'child_process'\ncp\n  .exec(command)",
            "import cp from 'child_process'\ncp.spawn('cat', [name], { shell: true })",
            "const cp = require('child_process')\ncp.spawn('sh', ['-c', command])",
            "const { exec: run, fork } = require('child_process')\nrun(command)",
            "const run = require('child_process').exec\nrun('cat '.concat(name))",
            'require("node:child_process").execSync(`cat ${name}`)',
            "const { exec } = await import('child_process')\nexec(command)",
            "import { exec } from 'child_process'\nconst run = promisify(exec)\nawait run(command)",
        ],
        "safe": [
            "import { execFile } from 'child_process'\nexecFile('cat', [name])",
            "import { exec } from 'child_process'\nexec('git status', done); exec(`ls ${DIR}`)",
            "import { exec } from 'child_process'\npattern.exec(line); /a/.exec(`${line}`)",
            "import { exec } from 'child_process'\nconst command = 'ls'\nexec(command)",
            "import { spawn } from 'child_process'\nspawn('npm', ['test'], { shell: true })",
            "import 'child_process'\nimport { exec } from './db'\nexec(command)",
        ],
    },
    "js-sql-injection": {
        "flawed": [
            "db.query(`SELECT * FROM users WHERE id = ${id}`)",
            "db.execute('DELETE FROM users WHERE id = ' + id, done)",
            "const sql = `UPDATE t SET a = '${a}'`\nawait db.run(sql)",
            "prisma.$queryRawUnsafe(`select a from ${table}`)",
        ],
        "safe": [
            "db.query('SELECT * FROM users WHERE id = $1', [id])",
            "db.query(sql`SELECT * FROM users WHERE id = ${id}`)",
            "db.query`SELECT * FROM users WHERE id = ${id}`",
            "db.query(`SELECT * FROM ${TABLE} WHERE a = ${db.escape(a)}`)",
            "db.query(`SELECT * FROM t WHERE id IN (${ids.map(() => '?').join(',')})`, ids)",
            "const marks = ids.map(() => '?').join()\ndb.query(`SELECT * FROM t WHERE a IN (${marks})`, a)",
            "labels.get(`select ${name}`)",
        ],
    },
    "js-nosql-injection": {
        "flawed": ["users.find({ $where: `this.name == '${name}'` })"],
        "safe": ["users.find({ $where: 'this.a > this.b', name })"],
    },
    "js-code-injection": {
        "flawed": [
            "eval(text)",
            "new Function('a', 'return ' + body)",
            "setTimeout('show(' + id + ')', 5)",
            "import vm from 'node:vm'\nvm.runInNewContext(code)",
        ],
        "safe": [
            "eval('require')",
            "new Function('return this')",
            "setTimeout(show, 5 + delay)",
            "redis.eval(script)",
        ],
    },
    "js-html-injection": {
        "flawed": [
            "box.innerHTML = `<b>${name}</b>`",
            "box.innerHTML += comment",
            "box.insertAdjacentHTML('beforeend', '<li>' + name)",
            "document.write(location.hash)",
        ],
        "safe": [
            "box.innerHTML = ''",
            "box.innerHTML = box.innerHTML + '<hr>'",
            "box.innerHTML = DOMPurify.sanitize(comment)",
            "box.innerHTML = `<b>${escapeHtml(name)}</b> ${items.length}`",
            "box.textContent = other.innerHTML",
            "box.insertAdjacentHTML(place, '<hr>')",
        ],
    },
    "js-unsafe-deserialization": {
        "flawed": [
            "const serialize = require('node-serialize')\nserialize.unserialize(cookie)",
            "import { unserialize } from 'node-serialize'\nunserialize(cookie)",
        ],
        "safe": ["const serialize = require('node-serialize')\nserialize.serialize(JSON.parse(cookie))"],
    },
    "js-path-traversal": {
        "flawed": ["fs.readFileSync(req.query.name)", "res.sendFile(path.join(base, req.params.name))"],
        "safe": [
            "res.sendFile(req.params.name, { root: base })",
            "fs.readFile(path.join(base, path.basename(req.query.name)))",
            "fs.writeFile('notes.txt', req.body.text)",
        ],
    },
    "js-open-redirect": {
        "flawed": ["res.redirect(req.query.next)", "res.redirect(302, req.body.url || '/')"],
        "safe": ["res.redirect(`/users/${req.params.id}`)", "res.redirect(allowed(req.query.next))"],
    },
    "js-reflected-xss": {
        "flawed": ["res.send(`<h1>${req.query.name}</h1>`)", "res.status(404).send('No ' + req.params.id)"],
        "safe": ["res.send({ name: req.query.name })", "res.send(`<h1>${escape(req.query.name)}</h1>`)"],
    },
    "js-tls-verification-off": {
        "flawed": [
            "new https.Agent({ rejectUnauthorized: false })",
            "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'",
            "process.env['NODE_TLS_REJECT_UNAUTHORIZED'] = 0",
        ],
        "safe": [
            "new https.Agent({ rejectUnauthorized: true })",
            "if (options.rejectUnauthorized === false) warn()",
        ],
    },
    "js-weak-tls-version": {
        "flawed": ["connect({ minVersion: 'TLSv1' })", "connect({ secureProtocol: 'TLSv1_1_method' })"],
        "safe": ["connect({ minVersion: 'TLSv1.2' })", "connect({ secureProtocol: 'TLSv1_2_method' })"],
    },
    "js-jwt-unverified": {
        "flawed": ["jwt.verify(text, key, { algorithms: ['HS256', 'none'] })"],
        "safe": ["jwt.verify(text, key, { algorithms: ['RS256'] })", "compress({ algorithm: 'none' }, jwt)"],
    },
    "js-cors-any-origin": {
        "flawed": ["app.use(cors({ origin: true, credentials: true }))"],
        "safe": ["app.use(cors({ origin: sites, credentials: true }))", "app.use(cors({ origin: true }))"],
    },
    "js-electron-unsafe-window": {
        "flawed": ["new BrowserWindow({ webPreferences: { nodeIntegration: true } })"],
        "safe": ["new BrowserWindow({ webPreferences: { nodeIntegration: false, contextIsolation: true } })"],
    },
    "js-hardcoded-credential": {
        "flawed": [
            "const password = 'made4up'",
            "const DB_PASSWORD = `notarealone`",
            "connect({ user: 'a', 'password': 'made4up' })",
            "this.apiKey = 'made4up'",
            "class A { clientSecret = 'made4up' }",
            f"let authToken = '{OPAQUE_TOKEN}'",
            "import jwt from 'jsonwebtoken'\njwt.sign(claims, 'notarealone')",
        ],
        "safe": [
            "const password = process.env.PASSWORD",
            "const password = `${prefix}4567ab`",
            "const apiKey = 'YOUR_KEY_123'",
            "const form = { password: 'required', secret: 'At least 8 characters' }",
            "const icon = isSecret ? secret : 'eye-24px'",
            "const token = 'utf8-word'",
        ],
    },
    "js-hardcoded-token": {
        "flawed": [f"const token = '{GITHUB_TOKEN}'", f"const pem = `{KEY_HEADER}\n{FILLER}`"],
        "safe": ["const shape = /ghp_[a-z]{36}/", f"text.startsWith('{KEY_HEADER}')"],
    },
    "js-weak-hash": {
        "flawed": [
            "crypto.createHash('md5').update(password).digest('hex')",
            "import { createHash } from 'node:crypto'\nfunction hashPassword(p) { h = createHash('sha1') }",
        ],
        "safe": [
            "crypto.createHash('sha256').update(secret)",
            "const cacheKey = crypto.createHash('md5').update(source).digest('hex')",
        ],
    },
    "js-weak-cipher": {
        "flawed": ["crypto.createCipher('aes192', key)", "crypto.createCipheriv('aes-128-ecb', key, null)"],
        "safe": ["crypto.createCipheriv('aes-256-gcm', key, iv)"],
    },
    "js-weak-random-secret": {
        "flawed": [
            "const token = Math.random().toString(36)",
            "function makePassword() { return Math.random().toString(36) }",
        ],
        "safe": ["const delay = Math.random() * 100", "const getToken = () => { wait(Math.random()) }"],
    },
}
