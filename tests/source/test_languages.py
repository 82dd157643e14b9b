from loopctl.shortcuts.suppressions.forms import languages
from loopctl.source.config.reading import script_names
from loopctl.source.languages import MODULE_SUFFIXES, SCRIPTS


def test_the_tables_that_spell_out_the_suffixes_of_scripts_lack_none():
    assert set(SCRIPTS) <= set(MODULE_SUFFIXES)
    assert set(SCRIPTS) <= {f".{suffix}" for suffix in languages({"ts"})}


def test_settings_files_are_looked_for_in_the_tools_own_order():
    assert script_names("a") == ("a.js", "a.mjs", "a.cjs", "a.ts", "a.mts", "a.cts")
