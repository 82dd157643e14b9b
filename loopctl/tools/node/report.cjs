// Writes results as the lines of JSON that loopctl reads.
'use strict';
const { appendFileSync } = require('fs');
const path = require('path');

const folder = process.env.LOOPCTL_REPORTS;
let isRunning = false;

// Returns a function that writes an event, or nothing for a runner that a test has started in this process.
// It hides the reporters from the processes that tests start.
exports.begin = () => {
  if (isRunning) return undefined;
  const file = path.join(folder, `${process.pid}-${process.hrtime().join('-')}.jsonl`);
  delete process.env.LOOPCTL_REPORTS;
  const plugins = (process.env.PYTEST_PLUGINS || '').split(',').filter((name) => !name.startsWith('loopctl_'));
  process.env.PYTEST_PLUGINS = plugins.join(',');
  const write = (event) => {
    if ('end' in event) isRunning = !event.end;
    appendFileSync(file, `${JSON.stringify(event)}\n`);
  };
  write({ end: false });
  return write;
};

// Anything can be thrown, and a stack need not hold the message.
exports.explain = (error) => {
  if (!error || typeof error.stack !== 'string') return require('util').inspect(error);
  return error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
};
