// Loaded into every Node process that the test command starts. In jest and vitest it writes each result
// as a line of JSON. Their --reporter flags would replace the project's reporters, so it uses neither.
'use strict';
const fs = require('fs');
const Module = require('module');
const path = require('path');

const folder = process.env.LOOPCTL_REPORTS;

// Returns a function that writes an event, and hides the reporters from any runner that a test starts.
function begin() {
  const file = path.join(folder, `${process.pid}-${process.hrtime().join('-')}.jsonl`);
  delete process.env.LOOPCTL_REPORTS;
  const plugins = (process.env.PYTEST_PLUGINS || '').split(',').filter((name) => !name.startsWith('loopctl_'));
  process.env.PYTEST_PLUGINS = plugins.join(',');
  const write = (event) => fs.appendFileSync(file, `${JSON.stringify(event)}\n`);
  write({ end: false });
  return write;
}

function reportJestFile(write, file) {
  const place = { path: file.testFilePath };
  if (file.testExecError || (file.failureMessage && !file.testResults.length)) {
    const detail = (file.failureMessage || '').replace(/.*Test suite failed to run.*/, '');
    write({ ...place, name: '(file)', status: 'broken', detail });
  }
  for (const test of file.testResults) {
    const ran = test.status === 'passed' && !test.failing;
    write({
      ...place,
      name: [...test.ancestorTitles, test.title].join(' > '),
      status: test.status === 'failed' ? 'failed' : ran ? 'passed' : 'skipped',
      detail: (test.failureMessages || []).join('\n'),
    });
  }
}

// Every way to start jest, react-scripts and the like included, ends in runCLI.
function watchForJest() {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request !== '@jest/core') return loaded;
    const runCLI = async (options, ...rest) => {
      const write = begin();
      const outcome = await loaded.runCLI({ ...options, watch: false, watchAll: false, bail: 0 }, ...rest);
      for (const file of outcome.results.testResults) reportJestFile(write, file);
      write({ end: true });
      return outcome;
    };
    return new Proxy({}, { get: (_, name) => (name === 'runCLI' ? runCLI : loaded[name]) });
  };
}

function explainVitestErrors(errors) {
  const describe = (error) => {
    const frames = error.stacks && error.stacks.length
      ? error.stacks.map((frame) => `    at ${frame.file}:${frame.line}:${frame.column}`)
      : String(error.stack || '').split('\n').filter((line) => /^\s+at /.test(line));
    return [`${error.name || 'Error'}: ${error.message}`, error.diff || '', ...frames].join('\n');
  };
  return errors.map(describe).join('\n');
}

function reportVitestTask(write, file, task, titles) {
  const { state, errors = [] } = task.result || {};
  const result = { path: file.filepath, name: titles.join(' > ') || '(file)', detail: explainVitestErrors(errors) };
  if (!task.tasks) {
    const ran = state === 'pass' && !task.fails;
    write({ ...result, status: state === 'fail' ? 'failed' : ran ? 'passed' : 'skipped' });
    return;
  }
  if (errors.length) write({ ...result, status: task === file ? 'broken' : 'failed' });
  for (const child of task.tasks) reportVitestTask(write, file, child, [...titles, child.name]);
}

function vitestReporter() {
  const write = begin();
  let vitest;
  let reported = false;
  const finish = () => {
    if (reported) return;
    reported = true;
    for (const file of vitest.state.getFiles()) reportVitestTask(write, file, file, []);
    write({ end: true });
  };
  const onInit = (context) => {
    vitest = context;
    for (const { config } of [vitest, ...(vitest.projects || [])]) config.bail = 0;
  };
  // Vitest 3 calls both; earlier and later versions call one each.
  return { onInit, onFinished: finish, onTestRunEnd: finish };
}

// Vitest has no way to add a reporter from outside, so the function that builds its list is wrapped as it loads.
function withReporter(url, loaded) {
  if (!url.includes('/vitest/dist/') || !/function createReporters\(/.test(loaded.source)) return loaded;
  const wrapper = `{
    const create = createReporters;
    createReporters = async (...given) => [...(await create(...given)), globalThis[Symbol.for('loopctl')]()];
  }`;
  return { ...loaded, source: `${loaded.source}\n${wrapper}` };
}

function joinVitest() {
  globalThis[Symbol.for('loopctl')] = vitestReporter;
  if (Module.registerHooks) {
    const hooks = Module.registerHooks({
      load(url, context, next) {
        const loaded = next(url, context);
        const changed = withReporter(url, loaded);
        if (changed !== loaded) hooks.deregister();
        return changed;
      },
    });
  } else if (Module.register) {
    const hooks = `${withReporter}
      export const load = async (url, context, next) => withReporter(url, await next(url, context));`;
    Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
  }
  const given = process.argv.splice(2).filter((word) => !/^(-w|--watch(=true)?|--run)$/.test(word));
  if (['watch', 'dev'].includes(given[0])) given[0] = 'run';
  given.splice(given.includes('--') ? given.indexOf('--') : given.length, 0, '--run');
  process.argv.push(...given);
}

if (folder && require('worker_threads').isMainThread) {
  if (/^vitest(\.m?js)?$/.test(path.basename(process.argv[1] || ''))) joinVitest();
  else watchForJest();
}
