// Gathers which lines ran, if loopctl has made a folder for that. A project's own measurement is left as it is.
'use strict';
const fs = require('fs');
const path = require('path');

const folder = path.join(__dirname, '..', 'coverage');
const rawFolder = path.join(folder, 'v8');

exports.isWanted = fs.existsSync(rawFolder);
exports.spareFolder = path.join(folder, `spare-${process.pid}`);

exports.complain = (problem) => fs.writeFileSync(path.join(folder, 'javascript.problem'), problem);

// Writes one of istanbul's coverage maps, which Jest and Vitest both make, as LCOV.
exports.writeMap = (map) => {
  const record = (file) => {
    const lines = Object.entries(map.fileCoverageFor(file).getLineCoverage());
    return `SF:${file}\n${lines.map(([line, hits]) => `DA:${line},${hits}\n`).join('')}end_of_record\n`;
  };
  fs.appendFileSync(path.join(folder, `javascript-${process.pid}.lcov`), map.files().map(record).join(''));
};

function leaveNodeAlone() {
  if (process.env.NODE_V8_COVERAGE === rawFolder) delete process.env.NODE_V8_COVERAGE;
}

// Node's own coverage serves every runner that loads files as Node does. c8 sends it to a folder of its own.
exports.followNode = (program) => {
  const given = process.env.NODE_V8_COVERAGE;
  // c8 would take this folder for its own, and empty it.
  if (program === 'c8') leaveNodeAlone();
  else if (!given) process.env.NODE_V8_COVERAGE = rawFolder;
  else if (given !== rawFolder) fs.writeFileSync(path.join(folder, `${process.pid}.elsewhere`), path.resolve(given));
};

// Jest and Vitest rewrite the files that they load, so Node's offsets would point at the wrong lines.
exports.ignoreNode = () => {
  leaveNodeAlone();
  fs.writeFileSync(path.join(folder, `${process.pid}.rewrites`), '');
};
