// Reports the results of node:test. A --test-reporter would replace the default one, and cannot be added to the
// project's own, so this reads the stream of events that all reporters are given.
'use strict';
const fs = require('fs');
const path = require('path');
const { Readable } = require('stream');
const { fileURLToPath } = require('url');
const { begin, explain } = require('./report.cjs');

function fileOf(data) {
  const file = data.entryFile || data.file || '';
  return file.startsWith('file:') ? fileURLToPath(file) : file && path.resolve(file);
}

// Node reports a file as one test if it declares none, as a helper or a plain script does.
function checksByItself(file) {
  const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  return /\bassert\b/.test(text) && !/node:test|\bexports?\b/.test(text);
}

function listener(write) {
  const titles = [];
  const complaints = new Map();
  let cancelled = [];

  function finish(data, hasFailed) {
    const { error = {}, type } = data.details || {};
    const file = fileOf(data);
    const detail = hasFailed ? explain(error.cause === undefined ? error : error.cause) : '';
    if (data.nesting === 0 && path.resolve(data.name) === file) {
      const result = { path: file, name: '(file)' };
      if (hasFailed) write({ ...result, status: 'broken', detail: complaints.get(file) || error.message });
      else if (checksByItself(file)) write({ ...result, status: 'passed' });
      return;
    }
    const name = [...titles.slice(0, data.nesting), data.name].join(' > ');
    const isSkipped = [data.skip, data.todo, data.expectFailure].some((mark) => mark || mark === '');
    // A failing subtest is one finding, and its parents are none.
    const isOwnFailure = hasFailed && error.failureType !== 'subtestsFailed';
    const status = isOwnFailure && !data.todo ? 'failed' : isSkipped ? 'skipped' : 'passed';
    const result = { path: file, name, status, detail, line: data.line || 0 };
    if (status === 'failed' && error.failureType === 'cancelledByParent') {
      cancelled.push(result);
    } else if (status === 'failed') {
      // Its own failure, as of a hook, is why they did not run.
      cancelled = cancelled.filter((inner) => !inner.name.startsWith(`${name} > `));
      write(result);
    } else if (type !== 'suite') {
      write(result);
    }
    if (data.nesting === 0) cancelled.splice(0).forEach(write);
  }

  return (event) => {
    if (!event) return write({ end: true });
    const { type, data } = event;
    if (type === 'test:start') titles[data.nesting] = data.name;
    if (type === 'test:pass' || type === 'test:fail') finish(data, type === 'test:fail');
    if (type === 'test:stderr') complaints.set(fileOf(data), (complaints.get(fileOf(data)) || '').slice(-20000) + data.message);
  };
}

exports.join = () => {
  const { push } = Readable.prototype;
  const listeners = new WeakMap();
  // `node --test` may start its first file before its first event.
  let early = process.execArgv.includes('--test') ? begin() : undefined;
  Readable.prototype.push = function (event) {
    if (this.constructor.name === 'TestsStream') {
      if (!listeners.has(this)) {
        const write = early || begin();
        early = undefined;
        listeners.set(this, write ? listener(write) : () => {});
      }
      listeners.get(this)(event);
    }
    return push.apply(this, arguments);
  };
};
