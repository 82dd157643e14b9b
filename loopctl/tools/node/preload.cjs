// Loaded into every Node process that the test command starts. It adds a reporter to the runner that it finds there.
'use strict';
const Module = require('module');
const path = require('path');
const coverage = require('./coverage.cjs');
const launchers = require('./launchers.cjs');

function watchForJestAndMocha() {
  const load = Module._load;
  const joined = new WeakSet();
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (request === '@jest/core') return require('./jest.cjs').withReporter(loaded, parent);
    const isMocha = /(^|\/)mocha(\.c?js)?$/.test(request) && typeof loaded === 'function' && loaded.Runner;
    if (isMocha && loaded.prototype.run && !joined.has(loaded)) {
      joined.add(loaded);
      require('./mocha.cjs').join(loaded);
    }
    return loaded;
  };
}

launchers.restore();
if (process.env.LOOPCTL_REPORTS && require('worker_threads').isMainThread) {
  const program = path.basename(process.argv[1] || '').replace(/\.[cm]?js$/, '');
  launchers.join(program);
  if (coverage.isWanted) coverage.followNode(program);
  if (program === 'vitest') {
    require('./vitest.cjs').join();
  } else {
    require('./node_test.cjs').join();
    watchForJestAndMocha();
  }
}
