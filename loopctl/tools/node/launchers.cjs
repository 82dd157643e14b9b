// Has the programs that start test runners run every package's tests, and pass the reporters on.
'use strict';
const fs = require('fs');
const path = require('path');

const { argv, env } = process;
const CARRIED = { LOOPCTL_REPORTS: '', PYTEST_PLUGINS: ',', PYTHONPATH: path.delimiter };

function ownWords() {
  return argv.slice(2, argv.includes('--') ? argv.indexOf('--') : argv.length);
}

function joinTurbo() {
  // Turborepo drops the variables that a task does not declare, but keeps NODE_OPTIONS and its own.
  const ours = (name) => (env[name] || '').split(CARRIED[name] || '\0').filter((part) => part.includes('loopctl'));
  env.TURBO_LOOPCTL = JSON.stringify(Object.keys(CARRIED).map((name) => [name, ours(name)]));
  const words = ownWords();
  // A replayed log is no run, and names no test.
  if (!words.some((word) => /^--(cache|force|remote-only)(=|$)/.test(word))) {
    delete env.TURBO_CACHE;
    env.TURBO_FORCE = 'true';
  }
  if (words.some((word) => /\btests?\b/.test(word)) && !words.some((word) => word.startsWith('--continue'))) {
    argv.splice(2 + words.length, 0, '--continue');
  }
}

function joinNx() {
  // A daemon would outlive the reporters that its environment names.
  Object.assign(env, { NX_SKIP_NX_CACHE: 'true', NX_DAEMON: 'false', NX_BAIL: 'false' });
  argv.push(...argv.splice(2).filter((word) => !/^--nx-?bail(=true)?$/i.test(word)));
}

function joinPnpm() {
  const words = ownWords().join(' ');
  if (/(^| )(-r|--recursive|-F|--filter)\b.* test\b/.test(words)) argv.splice(2, 0, '--no-bail');
}

// Gives a task of Turborepo the variables back.
exports.restore = () => {
  for (const [name, parts] of JSON.parse(env.TURBO_LOOPCTL || '[]')) {
    const theirs = CARRIED[name] && env[name] ? env[name].split(CARRIED[name]) : [];
    env[name] = [...new Set([...parts, ...theirs])].join(CARRIED[name]);
  }
  delete env.TURBO_LOOPCTL;
};

// A package manager puts node_modules/.bin first on PATH, where a bun would hide loopctl's stand-in.
function keepBunShimFirst() {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  const hasBun = (folder) => fs.existsSync(path.join(folder, 'bun'));
  const withShim = (pair) => pair.startsWith('PATH=') && pair.slice(5).split(path.delimiter).some(hasBun)
    ? `PATH=${path.join(__dirname, '..', 'bun')}${path.delimiter}${pair.slice(5)}`
    : pair;
  prototype.spawn = function (options) {
    return spawn.call(this, { ...options, envPairs: options.envPairs.map(withShim) });
  };
}

exports.join = (program) => {
  if (program === 'turbo') joinTurbo();
  if (program === 'nx' || program === 'lerna') joinNx();
  if (program === 'pnpm') joinPnpm();
  if (/^(np[mx](-cli)?|pnpm|yarn)$/.test(program)) keepBunShimFirst();
};
