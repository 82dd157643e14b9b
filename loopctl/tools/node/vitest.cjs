// Reports vitest's results. Its --reporter flag would replace the project's reporters.
'use strict';
const Module = require('module');
const fs = require('fs');
const path = require('path');
const coverage = require('./coverage.cjs');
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

function hasProvider(root, name) {
  const places = [path.join(root, 'package.json'), fs.realpathSync(process.argv[1])];
  const folders = places.flatMap((place) => Module.createRequire(place).resolve.paths('vitest'));
  return folders.some((folder) => fs.existsSync(path.join(folder, `@vitest/coverage-${name}`)));
}

// Turns coverage on, with no report and no threshold, unless the project has it on.
function turnCoverageOn({ root, coverage: settings }) {
  coverage.ignoreNode();
  if (settings.enabled) return;
  const provider = [settings.provider, 'v8', 'istanbul'].find((name) => name === 'custom' || hasProvider(root, name));
  if (!provider) {
    coverage.complain('Vitest has no coverage provider. Install one, as with `npm install -D @vitest/coverage-v8`.');
    return;
  }
  Object.assign(settings, { enabled: true, provider, reporter: [], reportsDirectory: coverage.spareFolder });
  for (const key of ['thresholds', 'htmlDir', 'changed']) delete settings[key];
  // Only the files that tests load. Before Vitest 4, that had a setting of its own.
  Object.assign(settings, 'all' in settings ? { all: false, include: ['**'] } : { include: undefined });
}

function readAlong(provider) {
  const { generateCoverage } = provider;
  provider.generateCoverage = async function (...given) {
    const map = await generateCoverage.apply(this, given);
    if (map && map.files) coverage.writeMap(map);
    return map;
  };
}

function vitestReporter(_, owner) {
  const write = begin();
  if (!write) return {};
  if (coverage.isWanted) turnCoverageOn(owner.config);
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
    if (coverage.isWanted && vitest.coverageProvider) readAlong(vitest.coverageProvider);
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
    createReporters = async (...given) => [...(await create(...given)), globalThis[Symbol.for('loopctl')](...given)];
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
