// Teaches tsserver to read .vue files, with the libraries of the project's own vue-tsc.
const { createRequire } = require("node:module");

module.exports = (vueTsc) => {
  const load = createRequire(vueTsc);
  const vue = load("@vue/language-core");
  const volar = load("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
  return volar.createLanguageServicePlugin((ts, { project, languageServiceHost, session }) => {
    const { vueOptions } =
      project.projectKind === ts.server.ProjectKind.Configured
        ? vue.createParsedCommandLine(ts, ts.sys, project.getProjectName())
        : vue.createParsedCommandLineByJson(ts, ts.sys, project.getCurrentDirectory(), {});
    const options = languageServiceHost.getCompilationSettings();
    const plugin = vue.createVueLanguagePlugin(ts, options, vueOptions, (name) => name);
    // tsserver only logs a plugin's failure, so loopctl asks whether it got this far.
    if (!session.handlers.has("hasVuePlugin")) {
      session.addProtocolHandler("hasVuePlugin", () => ({ response: true, responseRequired: true }));
    }
    return { languagePlugins: [plugin] };
  });
};
