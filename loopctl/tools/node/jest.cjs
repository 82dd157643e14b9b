// Reports jest's results. Its --reporter flag would replace the project's reporters.
'use strict';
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

// Every way to start jest, react-scripts and the like included, ends in the runCLI of @jest/core.
exports.withReporter = (core) => {
  const runCLI = async (options, ...rest) => {
    const write = begin();
    if (!write) return core.runCLI(options, ...rest);
    const outcome = await core.runCLI({ ...options, watch: false, watchAll: false, bail: 0 }, ...rest);
    for (const file of outcome.results.testResults) reportJestFile(write, file);
    write({ end: true });
    return outcome;
  };
  return new Proxy({}, { get: (_, name) => (name === 'runCLI' ? runCLI : core[name]) });
};
