"""The `config` kind of shortcut: settings and scripts that were made to ask for less."""
