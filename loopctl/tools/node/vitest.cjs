// Reports vitest's results. Its --reporter flag would replace the project's reporters.
'use strict';
const Module = require('module');
const { begin } = require('./report.cjs');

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
  if (!write) return {};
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

exports.join = joinVitest;
