// Reports Mocha's results. It takes only one --reporter, which stays the project's.
'use strict';
const path = require('path');
const { begin, explain } = require('./report.cjs');

const LOAD_ERROR = Symbol('load error');

function listen(write, runner) {
  const report = (test, status, error) => {
    const titles = test.titlePath();
    const file = test.file || (error && error.file) || '';
    // A hook that fails keeps its group's tests from running, and is reported as that group.
    const name = (test.type === 'hook' ? titles.slice(0, -1) : titles).join(' > ');
    const isWholeFile = !name || test[LOAD_ERROR] || !test.type;
    const result = isWholeFile ? { name: '(file)', status: 'broken' } : { name, status };
    write({ ...result, path: file && path.resolve(file), detail: error ? explain(error) : '' });
  };
  runner.on('pass', (test) => report(test, 'passed'));
  runner.on('pending', (test) => test.type !== 'hook' && report(test, 'skipped'));
  runner.on('fail', (test, error) => report(test, 'failed', error));
  runner.on('end', () => write({ end: !runner._abort }));
}

// A file that cannot be loaded would end the run before any test. It becomes a failing test instead.
async function loadEach(Mocha, mocha, load, write) {
  const { files, suite } = mocha;
  try {
    for (const file of files) {
      const groups = suite.suites.length;
      mocha.files = [file];
      try {
        await load();
      } catch (error) {
        // After an error within a group, Mocha would put the next file's tests in that group.
        if (suite.suites.length > groups) {
          write({ path: path.resolve(file), name: '(file)', status: 'broken', detail: explain(error) });
          throw error;
        }
        const test = new Mocha.Test(path.relative('', file), () => Promise.reject(error));
        suite.addTest(Object.assign(test, { file, [LOAD_ERROR]: true }));
      }
    }
  } finally {
    mocha.files = files;
  }
}

function withoutBail(suite) {
  suite.bail(false);
  suite.suites.forEach(withoutBail);
}

exports.join = (Mocha) => {
  const { run, loadFilesAsync } = Mocha.prototype;
  const writers = new WeakMap();
  Mocha.prototype.loadFilesAsync = function (...given) {
    const write = writers.get(this) || begin();
    const load = () => loadFilesAsync.apply(this, given);
    writers.set(this, write);
    return write && this.files.length ? loadEach(Mocha, this, load, write) : load();
  };
  Mocha.prototype.run = function (...given) {
    const write = writers.get(this) || begin();
    writers.delete(this);
    if (!write) return run.apply(this, given);
    this.options.bail = false;
    withoutBail(this.suite);
    const runner = run.apply(this, given);
    listen(write, runner);
    return runner;
  };
};
