// Reports jest's results. Its --reporter flag would replace the project's reporters.
'use strict';
const { createRequire } = require('module');
const coverage = require('./coverage.cjs');
const { begin } = require('./report.cjs');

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

// Returns the options that turn coverage on, with no report and no threshold, unless the project has it on.
async function coverageOptions(parent, options, projects) {
  coverage.ignoreNode();
  const fromCore = createRequire(createRequire(parent.filename).resolve('@jest/core'));
  const { globalConfig } = await fromCore('jest-config').readConfigs({ ...options }, projects);
  if (globalConfig.collectCoverage) return {};
  return {
    coverage: true,
    collectCoverage: true,
    collectCoverageFrom: [],
    coverageDirectory: coverage.spareFolder,
    coveragePathIgnorePatterns: ['/node_modules/'],
    coverageReporters: ['none'],
    coverageThreshold: '{}',
  };
}

// Every way to start jest, react-scripts and the like included, ends in the runCLI of @jest/core.
exports.withReporter = (core, parent) => {
  const runCLI = async (options, ...rest) => {
    const write = begin();
    if (!write) return core.runCLI(options, ...rest);
    const measuring = coverage.isWanted ? await coverageOptions(parent, options, ...rest) : {};
    const outcome = await core.runCLI({ ...options, ...measuring, watch: false, watchAll: false, bail: 0 }, ...rest);
    if (coverage.isWanted && outcome.results.coverageMap) coverage.writeMap(outcome.results.coverageMap);
    for (const file of outcome.results.testResults) reportJestFile(write, file);
    write({ end: true });
    return outcome;
  };
  return new Proxy({}, { get: (_, name) => (name === 'runCLI' ? runCLI : core[name]) });
};
